/* Times a story's messages from the timeline of the simulated run. Both keep the order of the
 * messages on a connection, which is how they are paired. */
#include <math.h>

#include "base/ticks.h"
#include "sim/analysis/teach/story.h"

typedef struct {
    int from, to, channel, tag;
    double start_s, left_s, arrival_s;
    bool is_taken;
} passage;

/* Back to the simulator's whole picoseconds, so that what coincided there coincides here. */
static double seconds_of(double microseconds)
{
    return fc_to_seconds(fc_to_ticks(microseconds / 1e6));
}

static double start_of(const json_t *event)
{
    return seconds_of(fc_json_get_number(event, "ts"));
}

static double end_of(const json_t *event)
{
    return seconds_of(fc_json_get_number(event, "ts") + fc_json_get_number(event, "dur"));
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

/* When a message's receive was posted, as far as the other messages show it: after the lane's
 * earlier steps had received and sent theirs. An eager send may end before its bytes have left, but
 * then a later send shows that the lane went on. The moves are in the order of their steps, so
 * those of earlier steps have been timed. */
static double posted_s(const fc_story *story, const fc_move *move)
{
    double received_s = 0, sent_s = 0, went_on_s = INFINITY;
    for (guint i = 0; i < story->moves->len; i++) {
        const fc_move *other = &g_array_index(story->moves, fc_move, i);
        if (other->to == move->to && other->receive.lane == move->receive.lane &&
            other->receive.step < move->receive.step)
            received_s = MAX(received_s, other->received_s);
        if (other->received.peer != move->to || other->send.lane != move->receive.lane)
            continue;
        if (other->send.step < move->receive.step)
            sent_s = MAX(sent_s, other->left_s);
        else
            went_on_s = MIN(went_on_s, other->start_s);
    }
    return MAX(received_s, MIN(sent_s, went_on_s));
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
    for (guint i = 0; i < story->moves->len; i++) {
        fc_move *move = &g_array_index(story->moves, fc_move, i);
        move->received_s = fmax(move->arrival_s, posted_s(story, move));
    }
    return work;
}
