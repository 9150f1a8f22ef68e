/* Reads the bytes of a trace's file through zlib, which passes a plain file on as it is. */
#include "models/workload/replay/gpu/trace/input.h"

#include <errno.h>

#include "base/limits.h"

fc_trace_input fc_trace_input_open(fc_diagnostics *diagnostics, const char *path)
{
    enum { BUFFER_BYTES = 1 << 16 };
    fc_trace_input self = {diagnostics, {g_intern_string(path), 0, 0}, gzopen(path, "rbe"), 0};
    if (self.file)
        gzbuffer(self.file, BUFFER_BYTES);
    else
        fc_fail(diagnostics, self.at, "cannot read this file: %s", g_strerror(errno));
    return self;
}

void fc_trace_input_close(fc_trace_input *self)
{
    g_clear_pointer(&self->file, gzclose);
}

/* Real traces expand 10 to 25 times, and a gzip bomb about 1,000 times. */
static void check_limits(const fc_trace_input *self)
{
    enum { HARMLESS_BYTES = 32 << 20 };
    if (self->bytes > FC_MAX_TRACE_BYTES)
        fc_fail(self->diagnostics, self->at,
                "this trace is above the limit of 16 GiB; profile fewer steps");
    if (self->bytes > HARMLESS_BYTES &&
        self->bytes / FC_MAX_TRACE_EXPANSION > (uint64_t)gzoffset(self->file))
        fc_fail(self->diagnostics, self->at,
                "this file expands to more than the limit of %d times its size, which no "
                "profiler's trace does; if it is one, decompress it first",
                FC_MAX_TRACE_EXPANSION);
}

size_t fc_trace_input_read(fc_trace_input *self, void *buffer, size_t count)
{
    if (!fc_is_ok(self->diagnostics))
        return 0;
    size_t taken = gzfread(buffer, 1, count, self->file);
    int status = Z_OK;
    if (taken < count)
        gzerror(self->file, &status);
    if (status != Z_OK)
        fc_fail(self->diagnostics, self->at, "%s",
                status == Z_ERRNO       ? g_strerror(errno)
                : status == Z_BUF_ERROR ? "this gzip file is cut short; copy it again"
                                        : "this gzip file is damaged; copy it again");
    /* Finding the offset is a system call, so it is done once for each MiB. */
    bool has_passed_mark = (self->bytes + taken) >> 20 != self->bytes >> 20;
    self->bytes += taken;
    if (has_passed_mark)
        check_limits(self);
    return taken;
}

char *fc_trace_printable(const char *name, size_t length)
{
    enum { MOST_BYTES = 80 };
    g_autofree char *valid = g_utf8_make_valid(name ? name : "", (gssize)MIN(length, MOST_BYTES));
    GString *text = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at))
        g_string_append_unichar(text,
                                g_unichar_isprint(g_utf8_get_char(at)) ? g_utf8_get_char(at) : '?');
    return g_string_free(text, FALSE);
}
