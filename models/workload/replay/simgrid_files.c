/* Finds and streams the files of a time-independent trace. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "models/workload/replay/simgrid_lines.h"
#include "models/workload/replay/trace.h"

enum { LONGEST_LINE = 1 << 20 };
static const double USUAL_FLOPS_PER_S = 1e9;

typedef struct {
    FILE *file;
    char *buffer;
    fc_position at;
} lines;

static lines open_lines(fc_diagnostics *diagnostics, const char *path)
{
    lines self = {fopen(path, "re"), g_malloc(LONGEST_LINE), {g_intern_string(path), 0, 1}};
    if (!self.file)
        fc_fail(diagnostics, FC_NOWHERE, "%s: %s", path, g_strerror(errno));
    return self;
}

static void close_lines(lines *self)
{
    if (self->file)
        (void)fclose(self->file);
    g_free(self->buffer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lines, close_lines)

/* The next that is neither blank nor a comment, or NULL. */
static char *next_line(fc_diagnostics *diagnostics, lines *self)
{
    while (self->file && fc_is_ok(diagnostics) && fgets(self->buffer, LONGEST_LINE, self->file)) {
        char *line =
            self->buffer +
            (self->at.line++ == 0 && g_str_has_prefix(self->buffer, "\xEF\xBB\xBF") ? 3 : 0);
        if (!strchr(line, '\n') && !feof(self->file))
            fc_fail(diagnostics, self->at,
                    "this line has NUL bytes or is above the limit of 1 MiB; save the trace "
                    "as UTF-8 text");
        else if (strchr(g_strchomp(line), '\r'))
            fc_fail(diagnostics, self->at,
                    "the lines end in CR alone; save the trace with LF or CRLF");
        /* Even with an error, a line can show what kind of file this is. */
        if (*g_strstrip(line) && *line != '#')
            return line;
    }
    return NULL;
}

static bool is_action(const char *line)
{
    size_t digits = strspn(line, "0123456789"), spaces = strspn(line + digits, " \t");
    return digits && spaces && g_ascii_isalpha(line[digits + spaces]);
}

/* SimGrid writes the paths as they were from its working folder, which the trace may have left. */
static char *find_listed(const char *list, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(list);
    for (const char *tail = name; tail; tail = strchr(tail + 1, '/')) {
        g_autofree char *path = g_build_filename(folder, tail, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_file_test(name, G_FILE_TEST_IS_REGULAR) ? g_strdup(name) : NULL;
}

bool fc_simgrid_trace_recognise(const char *path)
{
    g_auto(fc_diagnostics) quiet = {0};
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_auto(lines) own = open_lines(&quiet, path);
    const char *line = next_line(&quiet, &own);
    g_autofree char *listed = line ? find_listed(path, line) : NULL;
    return line && (is_action(line) || listed || strstr(line, "_files/"));
}

GStrv fc_simgrid_trace_files(fc_diagnostics *diagnostics, const char *path)
{
    g_auto(lines) own = open_lines(diagnostics, path);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    const char *line = next_line(diagnostics, &own);
    if (!line || is_action(line))
        g_strv_builder_add(files, path);
    else
        for (; line; line = next_line(diagnostics, &own)) {
            g_autofree char *found = find_listed(path, line);
            if (!found)
                fc_fail(diagnostics, own.at,
                        "there is no trace file '%s'; keep the list beside the folder of its files",
                        line);
            g_strv_builder_add(files, found ? found : line);
        }
    return g_strv_builder_end(files);
}

static int rank_of(fc_diagnostics *diagnostics, const lines *own, const char *line, int ranks)
{
    guint64 rank = is_action(line) ? g_ascii_strtoull(line, NULL, 10) : G_MAXUINT64;
    if (rank < (guint64)ranks)
        return (int)rank;
    fc_fail(diagnostics, own->at,
            "a line starts with a rank below %d and an action, as in '0 send 1 0 1024'", ranks);
    return 0;
}

int fc_simgrid_trace_ranks(fc_diagnostics *diagnostics, const char *path)
{
    g_auto(GStrv) files = fc_simgrid_trace_files(diagnostics, path);
    if (!fc_is_ok(diagnostics) || files[1])
        return fc_is_ok(diagnostics) ? (int)g_strv_length(files) : 0;
    g_auto(lines) own = open_lines(diagnostics, files[0]);
    int ranks = 0;
    for (const char *line; (line = next_line(diagnostics, &own));) {
        int rank = rank_of(diagnostics, &own, line, FC_MAX_SCRIPT_RANKS);
        ranks = MAX(ranks, rank + 1);
    }
    if (ranks == 0)
        fc_fail(diagnostics, FC_NOWHERE, "%s: the trace has no action", files[0]);
    return fc_is_ok(diagnostics) ? ranks : 0;
}

static void read_file(fc_action_reader *self, const char *path)
{
    g_auto(lines) own = open_lines(self->diagnostics, path);
    for (char *line, *rest = NULL;
         (line = next_line(self->diagnostics, &own)) && fc_is_ok(self->diagnostics);) {
        self->at = own.at;
        self->rank = rank_of(self->diagnostics, &own, line, self->ranks);
        self->words->len = 0;
        for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
            g_ptr_array_add(self->words, word);
        if (fc_is_ok(self->diagnostics))
            fc_actions_read(self);
    }
}

fc_source *fc_simgrid_trace_read(fc_diagnostics *diagnostics, const char *path, int ranks,
                                 double flops_per_s)
{
    g_auto(GStrv) files = fc_simgrid_trace_files(diagnostics, path);
    if (files[0] && files[1] && (int)g_strv_length(files) != ranks)
        fc_fail(diagnostics, FC_NOWHERE, "%s changed during the run", path);
    fc_trace_buffer *buffer = fc_is_ok(diagnostics)
                                  ? fc_trace_buffer_new(diagnostics, ranks, g_strdupv(files), NULL)
                                  : NULL;
    if (!buffer)
        return NULL;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    fc_action_reader self = {.diagnostics = diagnostics,
                             .buffer = buffer,
                             .ranks = ranks,
                             .flops_per_s = flops_per_s > 0 ? flops_per_s : USUAL_FLOPS_PER_S,
                             .words = words};
    fc_actions_begin(&self);
    for (char **file = files; *file; file++)
        read_file(&self, *file);
    fc_actions_end(&self);
    if (self.has_computed && flops_per_s <= 0)
        fc_warn(diagnostics, FC_NOWHERE,
                "%s counts its computation in flops, and a host is taken to do 1e9 a "
                "second; set host_speed to that of the SimGrid platform",
                path);
    return fc_trace_buffer_rewind(buffer);
}
