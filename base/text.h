/* Reads and writes the text files that users bring and ask for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FC_NO_BREAK_SPACE "\xC2\xA0"
#define FC_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The bytes of a file, with a NUL after them; a file above `limit_bytes` is refused. */
GString *fc_text_bytes(const char *path, size_t limit_bytes, GError **error);

/* Blanks out what comes along when text is copied from a web page: no-break spaces, and the ```
 * fences of a code block. Each character becomes one space, so positions do not move. Returns false
 * if the text plainly has neither. */
bool fc_text_unpaste(GString *text);

/* The text of a file as valid UTF-8, cleaned by fc_text_unpaste, with no byte-order mark and with
 * every line ending in LF. An empty file is refused. */
char *fc_text_read(const char *path, size_t limit_bytes, GError **error);

/* Cuts the next line out of the text at `*cursor`, in place, without the space around it.
 * NULL at the end. */
char *fc_text_line(char **cursor);

/* Splits at any of `separators` and drops the empty pieces. */
GStrv fc_text_words(const char *text, const char *separators);

/* Writes the file atomically: whole or not at all. */
bool fc_text_write(const char *path, const GString *text, GError **error);
