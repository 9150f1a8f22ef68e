/* Times a story's messages from the timeline of the simulated run. Both keep the order of the
 * messages on a connection, which is how they are paired. */
#include "sim/teach/story.h"

typedef struct {
    int from, to, channel, tag;
    double start_s, left_s, arrival_s;
    bool is_taken;
} passage;

static double start_of(const json_t *event)
{
    return fc_json_get_number(event, "ts") / 1e6;
}

static double end_of(const json_t *event)
{
    return start_of(event) + fc_json_get_number(event, "dur") / 1e6;
}

/* A message has a slice at each end. Messages are numbered from 1, in the order of their sends. */
static void note_slice(GArray *passages, const json_t *event, int rank)
{
    guint number = (guint)g_ascii_strtoull(fc_json_get_text(event, "bind_id"), NULL, 16);
    g_array_set_size(passages, MAX(passages->len, number));
    passage *one = &g_array_index(passages, passage, number - 1);
    const json_t *arguments = json_object_get(event, "args");
    one->channel = (int)fc_json_get_number(arguments, "channel");
    one->tag = (int)fc_json_get_number(arguments, "tag");
    if (json_object_get(event, "flow_out")) {
        one->from = rank;
        one->start_s = start_of(event);
        one->left_s = end_of(event);
    } else {
        one->to = rank;
        one->arrival_s = end_of(event);
    }
}

static void time_move(fc_move *move, const GArray *passages)
{
    for (guint i = 0; i < passages->len; i++) {
        passage *one = &g_array_index(passages, passage, i);
        if (one->is_taken || one->from != move->received.peer || one->to != move->to ||
            one->channel != move->received.channel || one->tag != move->received.tag)
            continue;
        one->is_taken = true;
        move->start_s = one->start_s;
        move->left_s = one->left_s;
        move->arrival_s = one->arrival_s;
        return;
    }
}

json_t *fc_story_time(fc_story *story, const json_t *timeline)
{
    g_autoptr(GArray) passages = g_array_new(FALSE, TRUE, sizeof(passage));
    json_t *work = json_array();
    for (size_t i = 0; i < json_array_size(timeline); i++) {
        const json_t *event = json_array_get(timeline, i);
        const char *category = fc_json_get_text(event, "cat");
        int rank = (int)fc_json_get_number(event, "pid") - 1;
        if (g_strcmp0(category, "message") == 0)
            note_slice(passages, event, rank);
        else if (category && end_of(event) > start_of(event))
            json_array_append_new(work, json_pack("{sisssfsf}", "rank", rank, "kind",
                                                  fc_json_get_text(event, "name"), "start_s",
                                                  start_of(event), "end_s", end_of(event)));
    }
    for (guint i = 0; i < story->moves->len; i++)
        time_move(&g_array_index(story->moves, fc_move, i), passages);
    return work;
}
