/* Reads and writes the text files that users bring and ask for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The bytes of a file, with a NUL after them; a file above `limit_bytes` is refused. */
GString *fc_text_bytes(const char *path, size_t limit_bytes, GError **error);

/* Turns into spaces what comes along when text is copied from a page: no-break spaces, and the
 * fences of a block of code. */
void fc_text_unpaste(GString *text);

/* The text of a file as UTF-8 without those or a byte-order mark, every line ending in LF. An empty
 * file is refused. */
char *fc_text_read(const char *path, size_t limit_bytes, GError **error);

/* Cuts the next line out of the text at `*cursor`, in place, without the space around it.
 * NULL at the end. */
char *fc_text_line(char **cursor);

/* Splits at any of `separators` and drops the empty pieces. */
GStrv fc_text_words(const char *text, const char *separators);

/* Writes the file whole or not at all. */
bool fc_text_write(const char *path, const GString *text, GError **error);
