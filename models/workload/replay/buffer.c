/* Keeps the tasks of a trace in a temporary file. Each rank's tasks form a chain of pages, and only
 * its current page is in memory. */
#include "models/workload/replay/buffer.h"

#include <errno.h>
#include <unistd.h>

enum { PAGE_TASKS = 63 };

typedef struct {
    fc_task tasks[PAGE_TASKS];
    uint64_t next; /* the file offset of the rank's next page */
} page;

typedef struct {
    page page;
    uint64_t at;   /* that page's file offset */
    uint64_t left; /* the tasks that were added and not yet given out */
    int used;
} chain;

struct fc_trace_buffer {
    fc_source source;
    fc_diagnostics *diagnostics;
    int fd, ranks;
    GStrv files;
    bool has_one_file;
    const char *places;
    chain *chains;
    uint64_t end, added, given;
    GArray *blocks;
};

static void check(fc_trace_buffer *self, ssize_t done, size_t wanted)
{
    if (done != (ssize_t)wanted && fc_is_ok(self->diagnostics))
        g_set_error(&self->diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM,
                    "cannot keep the trace in %s: %s; set TMPDIR to a folder with room",
                    g_get_tmp_dir(), g_strerror(done < 0 ? errno : ENOSPC));
}

static void write_page(fc_trace_buffer *self, const chain *own)
{
    check(self, pwrite(self->fd, &own->page, sizeof(page), (off_t)own->at), sizeof(page));
}

static void read_page(fc_trace_buffer *self, chain *own, uint64_t at)
{
    check(self, pread(self->fd, &own->page, sizeof(page), (off_t)at), sizeof(page));
    own->used = 0;
}

uint64_t fc_trace_buffer_add(fc_trace_buffer *self, int rank, fc_task task)
{
    chain *own = &self->chains[rank];
    if (own->used == PAGE_TASKS) {
        own->page.next = self->end;
        write_page(self, own);
        own->at = self->end;
        own->used = 0;
        self->end += sizeof(page);
    }
    own->page.tasks[own->used] = task;
    own->left++;
    self->added++;
    self->source.any_source |= task.kind == FC_TASK_RECV && task.peer == FC_ANY_SOURCE;
    return own->at + own->used++ * sizeof task;
}

void fc_trace_buffer_replace(fc_trace_buffer *self, int rank, uint64_t where, fc_task task)
{
    chain *own = &self->chains[rank];
    if (where >= own->at)
        own->page.tasks[(where - own->at) / sizeof task] = task;
    else
        check(self, pwrite(self->fd, &task, sizeof task, (off_t)where), sizeof task);
}

static void next(fc_source *source, int rank, fc_ticks now G_GNUC_UNUSED, fc_task *task,
                 fc_task_details *details)
{
    fc_trace_buffer *self = (fc_trace_buffer *)source;
    chain *own = &self->chains[rank];
    for (self->blocks->len = 0;; g_array_append_val(self->blocks, task->bytes)) {
        if (own->left && own->used == PAGE_TASKS)
            read_page(self, own, own->page.next);
        if (own->left == 0 || !fc_is_ok(self->diagnostics)) {
            *task = (fc_task){.kind = FC_TASK_END};
            return;
        }
        *task = own->page.tasks[own->used++];
        own->left--;
        self->given++;
        if (task->kind != FC_TASK_BLOCK)
            break;
    }
    details->blocks = self->blocks->len ? (const uint64_t *)(void *)self->blocks->data : NULL;
}

static void preview(fc_source *source, int rank, fc_task_visitor *visit, void *context)
{
    fc_trace_buffer *self = (fc_trace_buffer *)source;
    chain at_start = self->chains[rank];
    uint64_t given = self->given;
    for (;;) {
        fc_task task;
        fc_task_details details = {0};
        next(source, rank, 0, &task, &details);
        if (task.kind == FC_TASK_END)
            break;
        visit(context, &task, &details, fc_source_communicator(source, task.communicator));
    }
    self->chains[rank] = at_start;
    self->given = given;
}

static char *locate(const fc_source *source, int rank, uint32_t place)
{
    const fc_trace_buffer *self = (const fc_trace_buffer *)source;
    const char *file = self->files[self->has_one_file ? 0 : rank];
    return self->places ? g_strdup_printf("%s, %s %u of rank %d", file, self->places, place, rank)
                        : g_strdup_printf("%s:%u", file, place);
}

static double progress(const fc_source *source, double of_calls G_GNUC_UNUSED)
{
    return (double)((const fc_trace_buffer *)source)->given /
           (double)MAX(((const fc_trace_buffer *)source)->added, 1);
}

static void free_buffer(fc_source *source)
{
    fc_trace_buffer *self = (fc_trace_buffer *)source;
    close(self->fd);
    g_ptr_array_unref(source->communicators);
    g_array_unref(self->blocks);
    g_strfreev(self->files);
    g_free(self->chains);
    g_free(self);
}

fc_trace_buffer *fc_trace_buffer_new(fc_diagnostics *diagnostics, int ranks, GStrv files,
                                     const char *places)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) cause = NULL;
    int fd = g_file_open_tmp("fabricast-XXXXXX", &path, &cause);
    if (fd < 0) {
        g_set_error(&diagnostics->error, FC_ERROR, FC_ERROR_SYSTEM,
                    "%s; set TMPDIR to a folder that can be written", cause->message);
        g_strfreev(files);
        return NULL;
    }
    unlink(path);
    fc_trace_buffer *self = g_new(fc_trace_buffer, 1);
    *self = (fc_trace_buffer){.source = {.communicators = fc_communicators_new(ranks),
                                         .sizes_may_differ = true,
                                         .rank_bytes = sizeof(chain),
                                         .preview = preview,
                                         .next = next,
                                         .locate = locate,
                                         .progress = progress,
                                         .free = free_buffer},
                              .diagnostics = diagnostics,
                              .fd = fd,
                              .ranks = ranks,
                              .files = files,
                              .has_one_file = !files[1],
                              .places = places,
                              .chains = g_new0(chain, ranks),
                              .end = ranks * sizeof(page),
                              .blocks = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    for (int rank = 0; rank < ranks; rank++)
        self->chains[rank].at = rank * sizeof(page);
    return self;
}

fc_source *fc_trace_buffer_source(fc_trace_buffer *self)
{
    return &self->source;
}

fc_source *fc_trace_buffer_rewind(fc_trace_buffer *self)
{
    for (int rank = 0; rank < self->ranks && fc_is_ok(self->diagnostics); rank++) {
        chain *own = &self->chains[rank];
        own->used = 0;
        if (own->left <= PAGE_TASKS)
            continue;
        write_page(self, own);
        read_page(self, own, rank * sizeof(page));
    }
    if (fc_is_ok(self->diagnostics))
        return &self->source;
    free_buffer(&self->source);
    return NULL;
}
