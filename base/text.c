/* Reads and writes the text files that users bring and ask for. */
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/units.h"

GString *fc_text_bytes(const char *path, size_t limit_bytes, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    /* A pipe has no size, so the limit is checked while reading as well. */
    struct stat status;
    bool large = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit_bytes;
    g_autoptr(GString) bytes = g_string_new(NULL);
    char chunk[1 << 16];
    for (size_t count; !large && (count = fread(chunk, 1, sizeof chunk, file)) > 0;)
        large = g_string_append_len(bytes, chunk, (gssize)count)->len > limit_bytes;
    int failure = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (failure)
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "%s: %s", path, g_strerror(failure));
    else if (large)
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "%s: the file is above the limit of %s", path,
                    fc_format_size(limit_bytes).text);
    return failure || large ? NULL : g_steal_pointer(&bytes);
}

static gboolean append_spaces(const GMatchInfo *match, GString *result, void *unused G_GNUC_UNUSED)
{
    g_autofree char *mark = g_match_info_fetch(match, 0);
    g_string_append_printf(result, "%*s", (int)g_utf8_strlen(mark, -1), "");
    return FALSE;
}

bool fc_text_unpaste(GString *text)
{
    if (strlen(text->str) < text->len ||
        (!strstr(text->str, FC_NO_BREAK_SPACE) && !strstr(text->str, "```")))
        return false;
    g_autoptr(GRegex) marks = g_regex_new("\\xC2\\xA0|^```[A-Za-z0-9_]*(?=\\r?$)",
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_eval(marks, text->str, (gssize)text->len, 0, 0, append_spaces, NULL, NULL);
    if (plain)
        g_string_assign(text, plain);
    return plain;
}

char *fc_text_read(const char *path, size_t limit_bytes, GError **error)
{
    g_autoptr(GString) bytes = fc_text_bytes(path, limit_bytes, error);
    if (!bytes)
        return NULL;
    if (strlen(bytes->str) < bytes->len) {
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT,
                    "%s: the file has NUL bytes, so it is binary or UTF-16; save it as UTF-8 text",
                    path);
        return NULL;
    }
    if (bytes->len == 0) {
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "%s: the file is empty", path);
        return NULL;
    }
    fc_text_unpaste(bytes);
    char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    char *to = text;
    for (const char *from = text + (g_str_has_prefix(text, FC_BYTE_ORDER_MARK) ? 3 : 0); *from;
         from++)
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    *to = '\0';
    return text;
}

char *fc_text_line(char **cursor)
{
    char *line = *cursor;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\n");
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return g_strchomp(line + strspn(line, " \t"));
}

GStrv fc_text_words(const char *text, const char *separators)
{
    GPtrArray *words = g_ptr_array_new();
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        g_ptr_array_add(words, g_strndup(text, length));
        text += length;
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

bool fc_text_write(const char *path, const GString *text, GError **error)
{
    /* An atomic write renames a file over the path, which would replace a device or a pipe. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fc_refuse(error, "%s is not a regular file; name a file to write", path);
    g_autoptr(GError) cause = NULL;
    /* Write through a symbolic link, and keep the permissions of an existing file. */
    g_autofree char *target = realpath(path, NULL);
    struct stat old;
    if (g_file_set_contents_full(target ? target : path, text->str, (gssize)text->len,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 stat(path, &old) ? 0666 : (int)(old.st_mode & 0777), &cause))
        return true;
    g_set_error(error, FC_ERROR,
                cause->code == G_FILE_ERROR_NOENT ? FC_ERROR_INPUT : FC_ERROR_SYSTEM,
                "cannot write %s: %s", path, cause->message);
    return false;
}
