/* Works out how much data a call has: one size, or uneven blocks from a list, a file or a skew. */
#include <csv.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/limits.h"
#include "base/text.h"
#include "models/library/planning.h"

/* The greatest that a call's blocks may add up to. */
#define MOST_BYTES (UINT64_C(1) << 62)

/* Without a datatype, elements are float32. Sizes that 4 does not divide get smaller elements, as
 * in benchmarks that start from one byte. `bytes` may be several sizes, OR-ed together. */
static uint64_t element_bytes_for(fc_diagnostics *diagnostics, const fc_call_request *request,
                                  uint64_t bytes)
{
    uint64_t element = request->element_bytes;
    if (element && bytes % element)
        fc_fail(diagnostics, fc_call_request_at(request, "datatype"),
                "a size is no whole number of %d-byte elements; change one of them", (int)element);
    return element ? element : bytes % 4 == 0 ? 4 : 2 - bytes % 2;
}

/* The size as MPI counts it: the vector, or one block. */
static uint64_t mpi_bytes(fc_diagnostics *diagnostics, const fc_call_request *request,
                          const fc_collective *collective, int ranks)
{
    if (collective->size == FC_SIZE_NONE) {
        fc_read_unused(diagnostics, request->source, "size total_size datatype", "on a barrier");
        return 0;
    }
    uint64_t bytes = request->bytes, element = request->element_bytes;
    if (!request->bytes_are_total || collective->size != FC_SIZE_BLOCK)
        return bytes;
    return element ? bytes / ranks / element * element : bytes / ranks;
}

static void end_cell(void *bytes, size_t length, void *cells)
{
    g_ptr_array_add(cells, g_strstrip(g_strndup(length ? bytes : "", length)));
}

/* Appends the sizes of one line. An empty cell before a size is an error, since skipping it would
 * give the later sizes to the wrong ranks. */
static void read_size_line(fc_diagnostics *diagnostics, const char *line, fc_position at,
                           GArray *sizes, guint most)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    const char *separator = strpbrk(line, strpbrk(line, ";\t") ? ";\t" : ",");
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator ? (unsigned char)*separator : ' ');
    csv_parse(&parser, line, strlen(line), end_cell, NULL, cells);
    csv_fini(&parser, end_cell, NULL, cells);
    csv_free(&parser);
    bool has_gap = false;
    for (guint i = 0; i < cells->len && sizes->len <= most; i++) {
        g_autoptr(fc_value) value = fc_value_scalar(cells->pdata[i], at);
        has_gap |= separator && !*value->text;
        if (!*value->text)
            continue;
        if (has_gap)
            fc_fail(diagnostics, at,
                    "a cell of this line is empty; write 0 for a block without data");
        uint64_t bytes = fc_read_size(diagnostics, value, NULL, 0);
        g_array_append_val(sizes, bytes);
    }
}

/* Lines above the first that starts with a number are a title or a header. Returns the number of
 * the last such line, or 0. */
static int read_size_file(fc_diagnostics *diagnostics, const fc_value *name, GArray *sizes,
                          guint most)
{
    g_autofree char *path = fc_value_path(name);
    g_autofree char *text = fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error);
    fc_position at = {g_intern_string(path), 1, 1};
    int title_lines = 0;
    for (char *cursor = text, *line;
         text && fc_is_ok(diagnostics) && (line = fc_text_line(&cursor)); at.line++) {
        line[strcspn(line, "#")] = '\0';
        if (sizes->len || g_ascii_isdigit(line[strspn(line, "\"-,;")]))
            read_size_line(diagnostics, line, at, sizes, most);
        else if (*line)
            title_lines = (int)at.line;
    }
    return title_lines;
}

static void read_sizes(fc_diagnostics *diagnostics, const fc_value *given, GArray *sizes,
                       guint wanted)
{
    int title_lines = given->text ? read_size_file(diagnostics, given, sizes, wanted) : 0;
    for (guint row = 0; !given->text && row < fc_value_count(given); row++) {
        const fc_value *items = fc_value_item(given, row);
        for (guint i = 0; i < fc_value_count(items); i++) {
            uint64_t bytes = fc_read_size(diagnostics, fc_value_item(items, i), NULL, 0);
            g_array_append_val(sizes, bytes);
        }
    }
    if (sizes->len == wanted)
        return;
    g_autofree char *title = g_strdup_printf(
        "; line %d starts with no figure, so it was taken for a header", title_lines);
    fc_fail(diagnostics, given->at,
            "%s%u sizes are given and %u are needed: one for each rank or, for "
            "alltoallv, a row of them for each sender%s",
            sizes->len > wanted ? "at least " : "", sizes->len, wanted,
            title_lines && sizes->len < wanted ? title : "");
}

static int compare_shuffled(const void *left, const void *right, void *seed)
{
    uint64_t a = fc_hash(*(uint64_t *)seed, *(const int *)left),
             b = fc_hash(*(uint64_t *)seed, *(const int *)right);
    return (a > b) - (a < b);
}

/* Zipf's law: the block of the rank that the seed puts in place i has a share of 1/i^skew. Every
 * sender of an all-to-all favours the same receivers, as the experts of a model are favoured. */
static void skew_sizes(double skew, int ranks, const fc_call *even, uint64_t seed, GArray *sizes,
                       guint wanted)
{
    g_autofree int *order = g_new(int, ranks);
    double sum = 0, partial_sum = 0;
    for (int i = 0; i < ranks; i++) {
        order[i] = i;
        sum += pow(i + 1, -skew);
    }
    g_qsort_with_data(order, ranks, sizeof *order, compare_shuffled, &seed);
    uint64_t *bytes = (uint64_t *)(void *)g_array_set_size(sizes, wanted)->data, assigned = 0;
    for (int i = 0; i < ranks; i++) {
        partial_sum += pow(i + 1, -skew);
        uint64_t end = MAX((uint64_t)round(partial_sum / sum * (double)even->count), assigned);
        bytes[order[i]] = (end - assigned) * even->element_bytes;
        assigned = end;
    }
    for (guint i = ranks; i < wanted; i++)
        bytes[i] = bytes[i - ranks];
}

static void set_block_starts(fc_diagnostics *diagnostics, const fc_call_request *request,
                             const GArray *sizes, fc_plan *plan)
{
    uint64_t all_bits = 0;
    plan->call.starts = plan->starts = g_new0(uint64_t, sizes->len + 1);
    for (guint i = 0; i < sizes->len && plan->starts[i] <= MOST_BYTES; i++) {
        all_bits |= g_array_index(sizes, uint64_t, i);
        plan->starts[i + 1] = plan->starts[i] + g_array_index(sizes, uint64_t, i);
        if (plan->starts[i + 1] > MOST_BYTES)
            fc_fail(diagnostics, fc_call_request_at(request, NULL),
                    "the blocks add up to more than the limit of 2^62 bytes");
    }
    uint64_t element = plan->call.element_bytes = element_bytes_for(diagnostics, request, all_bits),
             bytes = plan->starts[sizes->len];
    for (guint i = 0; i <= sizes->len; i++)
        plan->starts[i] /= element;
    plan->call.unit = 1;
    plan->call.count = bytes / element * plan->call.ranks / MAX(sizes->len, 1);
    plan->bytes = bytes / MAX(sizes->len, 1);
}

static void set_uneven_blocks(fc_diagnostics *diagnostics, const fc_call_request *request,
                              const fc_collective *collective, uint64_t seed, fc_plan *plan)
{
    int ranks = plan->call.ranks;
    const fc_value *given = request->sizes;
    if (collective->personal && ranks > FC_MAX_UNEVEN_RANKS)
        fc_fail(diagnostics, fc_call_request_at(request, NULL),
                "an uneven all-to-all is above the limit of %d ranks", FC_MAX_UNEVEN_RANKS);

    if (!fc_is_ok(diagnostics))
        return;
    guint wanted = collective->personal ? ranks * ranks : ranks;
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (request->blocks) {
        g_assert(g_bytes_get_size(request->blocks) == wanted * sizeof(uint64_t));
        g_array_append_vals(sizes, g_bytes_get_data(request->blocks, NULL), wanted);
    } else if (given) {
        fc_read_unused(diagnostics, request->source, "size total_size skew", "beside 'sizes'");
        read_sizes(diagnostics, given, sizes, wanted);
    } else {
        skew_sizes(request->skew, ranks, &plan->call, seed, sizes, wanted);
    }
    if (fc_is_ok(diagnostics))
        set_block_starts(diagnostics, request, sizes, plan);
}

void fc_plan_set_data(fc_diagnostics *diagnostics, const fc_call_request *request, uint64_t seed,
                      fc_plan *plan)
{
    const fc_collective *collective = &fc_collectives[request->collective];
    if (!collective->uneven)
        fc_read_unused(diagnostics, request->source, "sizes skew",
                       "on even blocks; use allgatherv or alltoallv");
    if (!collective->uneven || !request->sizes) {
        plan->bytes = mpi_bytes(diagnostics, request, collective, plan->call.ranks);
        uint64_t blocks = collective->size == FC_SIZE_BLOCK ? plan->call.ranks : 1;
        if (plan->bytes > MOST_BYTES / blocks)
            fc_fail(diagnostics, fc_call_request_at(request, NULL),
                    "the blocks add up to more than the limit of 2^62 bytes");
        plan->call.element_bytes = element_bytes_for(diagnostics, request, plan->bytes);
        plan->call.count = plan->bytes / plan->call.element_bytes * blocks;
    }
    if (collective->uneven && (request->sizes || request->blocks || request->has_skew))
        set_uneven_blocks(diagnostics, request, collective, seed, plan);
}
