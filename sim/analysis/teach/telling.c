/* Tells a story as JSON: step by step for a terminal, or by the clock for a page. */
#include "sim/analysis/teach/grid.h"

static json_t *all_rows(const fc_story *story, const fc_grid *grid)
{
    json_t *rows = json_array();
    for (int rank = 0; rank < story->endpoints; rank++)
        json_array_append_new(rows, fc_grid_row(grid, rank));
    return rows;
}

static json_t *begin(const fc_story *story, const fc_grid *grid)
{
    const fc_collective *collective = story->collective;
    json_t *names = json_array();
    for (int rank = 0; rank < story->endpoints; rank++)
        json_array_append_new(names,
                              json_sprintf("%s %d", rank < story->ranks ? "rank" : "switch", rank));
    return json_pack("{sossso}", "rows", names, "columns",
                     story->cells == 0                   ? "none"
                     : collective->personal              ? "parcels"
                     : collective->size == FC_SIZE_NONE  ? "arrivals"
                     : collective->before == FC_EVERYONE ? "sums"
                                                         : "blocks",
                     "start", all_rows(story, grid));
}

json_t *fc_story_steps(const fc_story *story, bool has_sizes)
{
    g_autoptr(fc_grid) grid = fc_grid_new(story);
    json_t *told = begin(story, grid), *steps = json_array(), *messages = NULL;
    json_object_set_new(told, "steps", steps);
    for (guint i = 0; i < story->moves->len; i++) {
        const fc_move *move = &g_array_index(story->moves, fc_move, i);
        json_t *message = fc_grid_describe(grid, move);
        if (has_sizes)
            json_object_set_new(message, "bytes", fc_json_count((double)move->received.bytes));
        messages = messages ? messages : json_array();
        json_array_append_new(messages, message);
        fc_grid_deliver(grid, move);
        if (i + 1 == story->moves->len || move[1].step != move->step)
            json_array_append_new(steps, json_pack("{soso}", "messages", g_steal_pointer(&messages),
                                                   "grid", all_rows(story, grid)));
    }
    return told;
}

/* Each change is [row, column, what is there now or null]. */
static void note_changes(json_t *changes, json_t *rows, const fc_grid *grid, int rank)
{
    json_t *old = json_array_get(rows, rank), *new = fc_grid_row(grid, rank);
    for (size_t i = 0; i < MAX(json_array_size(old), json_array_size(new)); i++)
        if (!json_equal(json_array_get(old, i), json_array_get(new, i)))
            json_array_append_new(changes,
                                  json_pack("[iiO?]", rank, (int)i, json_array_get(new, i)));
    json_array_set_new(rows, rank, new);
}

static int compare_receipts(const void *left, const void *right)
{
    const fc_move *a = left, *b = right;
    return (a->received_s > b->received_s) - (a->received_s < b->received_s);
}

json_t *fc_story_film(const fc_story *story)
{
    g_autoptr(fc_grid) grid = fc_grid_new(story);
    g_autoptr(GArray) moves = g_array_copy(story->moves);
    /* The sort is stable, so messages that are received at one instant keep the order of steps. */
    g_array_sort(moves, compare_receipts);
    json_t *film = begin(story, grid), *messages = json_array();
    g_autoptr(json_t) rows = json_copy(json_object_get(film, "start"));
    json_object_set_new(film, "messages", messages);
    for (guint i = 0; i < moves->len; i++) {
        const fc_move *move = &g_array_index(moves, fc_move, i);
        json_t *message = fc_grid_describe(grid, move), *changes = json_array();
        fc_grid_deliver(grid, move);
        note_changes(changes, rows, grid, move->received.peer);
        note_changes(changes, rows, grid, move->to);
        json_object_update_new(message, json_pack("{sisfsfsfsfso}", "step", move->step, "start_s",
                                                  move->start_s, "left_s", move->left_s,
                                                  "arrival_s", move->arrival_s, "received_s",
                                                  move->received_s, "changes", changes));
        json_array_append_new(messages, message);
    }
    return film;
}
