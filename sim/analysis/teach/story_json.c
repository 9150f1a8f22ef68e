/* A story as JSON: step by step for a terminal, or as a film in order of time for a web page. */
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
    json_t *document = begin(story, grid), *steps = json_array(), *messages = NULL;
    json_object_set_new(document, "steps", steps);
    for (guint i = 0; i < story->messages->len; i++) {
        const fc_story_message *message = &g_array_index(story->messages, fc_story_message, i);
        json_t *entry = fc_grid_describe(grid, message);
        if (has_sizes)
            json_object_set_new(entry, "bytes", fc_json_count((double)message->received.bytes));
        messages = messages ? messages : json_array();
        json_array_append_new(messages, entry);
        fc_grid_deliver(grid, message);
        if (i + 1 == story->messages->len || message[1].step != message->step)
            json_array_append_new(steps, json_pack("{soso}", "messages", g_steal_pointer(&messages),
                                                   "grid", all_rows(story, grid)));
    }
    return document;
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

static int compare_receive_times(const void *left, const void *right)
{
    const fc_story_message *a = left, *b = right;
    return (a->received_s > b->received_s) - (a->received_s < b->received_s);
}

json_t *fc_story_film(const fc_story *story)
{
    g_autoptr(fc_grid) grid = fc_grid_new(story);
    g_autoptr(GArray) sorted = g_array_copy(story->messages);
    /* The sort is stable, so messages that are received at one instant keep the order of steps. */
    g_array_sort(sorted, compare_receive_times);
    json_t *film = begin(story, grid), *messages = json_array();
    g_autoptr(json_t) rows = json_copy(json_object_get(film, "start"));
    json_object_set_new(film, "messages", messages);
    for (guint i = 0; i < sorted->len; i++) {
        const fc_story_message *message = &g_array_index(sorted, fc_story_message, i);
        json_t *entry = fc_grid_describe(grid, message), *changes = json_array();
        fc_grid_deliver(grid, message);
        note_changes(changes, rows, grid, message->received.peer);
        note_changes(changes, rows, grid, message->to);
        json_object_update_new(entry, json_pack("{sisfsfsfsfso}", "step", message->step, "start_s",
                                                message->start_s, "left_s", message->left_s,
                                                "arrival_s", message->arrival_s, "received_s",
                                                message->received_s, "changes", changes));
        json_array_append_new(messages, entry);
    }
    return film;
}
