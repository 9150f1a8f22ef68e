/* Who holds which block, as a story's messages arrive. */
#include "sim/analysis/teach/grid.h"

#include <string.h>

/* A longer list of contributions is given as a count. */
enum { LONGEST_SUM = 12, MOST_NAMED_PARCELS = 8 };

struct fc_grid {
    const fc_story *story;
    fc_cell *cells;
    int *last_sent; /* for each of the cells, the last step in which it is sent */
    bool reduces;
};

static const fc_cell_value *carried_by(const fc_story *story, const fc_story_message *message,
                                       guint index)
{
    return &g_array_index(story->carried, fc_cell_value, message->first_carried + index);
}

fc_grid *fc_grid_new(const fc_story *story)
{
    size_t count = story->endpoints * story->cells + 1;
    fc_grid *grid = g_new(fc_grid, 1);
    *grid = (fc_grid){story, g_memdup2(story->start, count * sizeof(fc_cell)), g_new0(int, count),
                      story->collective->before == FC_EVERYONE};
    for (guint i = 0; i < story->messages->len; i++) {
        const fc_story_message *message = &g_array_index(story->messages, fc_story_message, i);
        for (guint j = 0; j < message->carried_count; j++)
            grid->last_sent[message->received.peer * story->cells +
                            carried_by(story, message, j)->cell] = message->step;
    }
    return grid;
}

void fc_grid_free(fc_grid *grid)
{
    g_free(grid->cells);
    g_free(grid->last_sent);
    g_free(grid);
}

void fc_grid_deliver(fc_grid *grid, const fc_story_message *message)
{
    const fc_story *story = grid->story;
    bool replaces = message->received.action == FC_RECV && story->collective->size != FC_SIZE_NONE;
    for (guint i = 0; i < message->carried_count; i++) {
        const fc_cell_value *carried = carried_by(story, message, i);
        size_t source = message->received.peer * story->cells + carried->cell;
        if (story->collective->personal && grid->last_sent[source] == message->step &&
            !grid->cells[source].wanted)
            grid->cells[source].held = 0;
        fc_cell *cell = &grid->cells[message->to * story->cells + carried->cell];
        if (message->received.action != FC_RECV_TO_PASS_ON)
            cell->held = (replaces ? 0 : cell->held) | carried->value;
    }
}

/* Appends the members of a bit set. A run of at least `range` of them is written as "2..5". */
static void list_members(GString *text, uint64_t set, const char *separator, int range)
{
    for (int first = 0, last; set >> first; first = last + 1) {
        last = first += __builtin_ctzll(set >> first);
        if (__builtin_ctzll(~(set >> first)) >= range)
            last += __builtin_ctzll(~(set >> first)) - 1;
        g_string_append_printf(text, "%s%d", set & ((UINT64_C(1) << first) - 1) ? separator : "",
                               first);
        if (last > first)
            g_string_append_printf(text, "..%d", last);
    }
}

static void name_block(const fc_story *story, uint64_t block, GString *text)
{
    if (story->collective->personal)
        g_string_append_printf(text, "%d>", (int)(block / story->ranks));
    g_string_append_printf(text, "%d", (int)(block % story->ranks));
}

/* The label of a block in the grid. `common` has the contributions that all its cells hold, and
 * `share` is how complete it is on average. "0+1~" is a sum of two ranks, of which some part has
 * more. */
static json_t *name_holding(const fc_grid *grid, uint64_t block, uint64_t common, double share)
{
    int ranks = grid->story->ranks, count = __builtin_popcountll(common);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!grid->reduces && common)
        name_block(grid->story, block, text);
    else if (!grid->reduces && share > 0)
        g_string_printf(text, "%.0f%%", CLAMP(100 * share, 1, 99));
    else if (count == ranks)
        g_string_append(text, "all");
    else
        list_members(text, common, "+", ranks > 4 ? 3 : 4);
    if (text->len > LONGEST_SUM)
        g_string_printf(text, "%d of %d", count, ranks);
    if (grid->reduces && share > (double)count / ranks + 1e-12)
        g_string_append_c(text, '~');
    return json_string(text->str);
}

/* Describes the block whose cells start at `*cell`, and moves `*cell` past them. */
static json_t *describe_block(const fc_grid *grid, uint64_t block, const fc_cell **cell,
                              const fc_cell *end)
{
    uint64_t common = UINT64_MAX;
    double bytes = 0, held = 0;
    bool is_finished = true;
    for (; *cell < end && (*cell)->block == block; ++*cell) {
        common &= (*cell)->held;
        bytes += (double)(*cell)->bytes;
        held += (double)(*cell)->bytes * __builtin_popcountll((*cell)->held);
        is_finished &= (*cell)->wanted && (*cell)->held == (*cell)->wanted;
    }
    double share = bytes > 0 ? held / bytes / (grid->reduces ? grid->story->ranks : 1) : 0;
    return json_pack("{sosfsb}", "holds", name_holding(grid, block, bytes > 0 ? common : 0, share),
                     "share", share, "finished", is_finished && bytes > 0);
}

json_t *fc_grid_row(const fc_grid *grid, int rank)
{
    const fc_story *story = grid->story;
    const fc_cell *cell = grid->cells + rank * story->cells, *end = cell + story->cells;
    json_t *row = json_array();
    if (story->collective->personal) {
        while (cell < end) {
            g_autoptr(json_t) parcel = describe_block(grid, cell->block, &cell, end);
            if (fc_json_get_number(parcel, "share") > 0)
                json_array_append(row, parcel);
        }
        return row;
    }
    int blocks = story->cells == 0 ? 0 : story->collective->size == FC_SIZE_NONE ? 1 : story->ranks;
    for (int block = 0; block < blocks; block++)
        json_array_append_new(row, describe_block(grid, block, &cell, end));
    return row;
}

static void name_parcels(const fc_story *story, const fc_story_message *message, GString *text)
{
    for (guint i = 0; i < MIN(message->carried_count, MOST_NAMED_PARCELS); i++)
        name_block(story, story->start[carried_by(story, message, i)->cell].block,
                   g_string_append(text, i ? ", " : ""));
    if (message->carried_count > MOST_NAMED_PARCELS)
        g_string_append_printf(text, " and %u more", message->carried_count - MOST_NAMED_PARCELS);
}

static uint64_t name_blocks(const fc_story *story, const fc_story_message *message, GString *text)
{
    uint64_t blocks = 0;
    guint cells = 0;
    for (guint i = 0; i < message->carried_count; i++)
        blocks |= UINT64_C(1) << story->start[carried_by(story, message, i)->cell].block;
    for (size_t cell = 0; cell < story->cells; cell++)
        cells += blocks >> story->start[cell].block & 1;
    g_string_append_printf(text, "%sblock%s ", cells > message->carried_count ? "part of " : "",
                           blocks & (blocks - 1) ? "s" : "");
    list_members(text, blocks, ", ", 3);
    return blocks;
}

json_t *fc_grid_describe(const fc_grid *grid, const fc_story_message *message)
{
    const fc_story *story = grid->story;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_signal = message->received.bytes == 0;
    uint64_t blocks = is_signal && message->carried_count;
    if (is_signal || message->carried_count == 0)
        g_string_append(text, is_signal ? "a signal" : "a message");
    else if (story->collective->personal)
        name_parcels(story, message, text);
    else
        blocks = name_blocks(story, message, text);
    json_t *columns = json_array();
    for (int block = 0; block < story->ranks; block++)
        if (blocks >> block & 1)
            json_array_append_new(columns, json_integer(block));
    return json_pack("{sisisbssso}", "from", message->received.peer, "to", message->to, "adds",
                     message->received.action != FC_RECV && !is_signal, "carries", text->str,
                     "blocks", columns);
}
