/* Gives a story's messages their times from the timeline of the simulated run. The nth message on a
 * connection in the story is the nth on that connection in the timeline. */
#include <math.h>

#include "base/ticks.h"
#include "sim/analysis/teach/story.h"

typedef struct {
    int from, to, channel, tag;
    double start_s, left_s, arrival_s;
    bool is_taken;
} timed_message;

/* Rounds to the simulator's picoseconds, so that times that were equal there are equal here. */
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
static void note_slice(GArray *timed, const json_t *event, int rank)
{
    guint number = (guint)g_ascii_strtoull(fc_json_get_text(event, "bind_id"), NULL, 16);
    g_array_set_size(timed, MAX(timed->len, number));
    timed_message *one = &g_array_index(timed, timed_message, number - 1);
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

static void time_message(fc_story_message *message, const GArray *timed)
{
    for (guint i = 0; i < timed->len; i++) {
        timed_message *one = &g_array_index(timed, timed_message, i);
        if (one->is_taken || one->from != message->received.peer || one->to != message->to ||
            one->channel != message->received.channel || one->tag != message->received.tag)
            continue;
        one->is_taken = true;
        message->start_s = one->start_s;
        message->left_s = one->left_s;
        message->arrival_s = one->arrival_s;
        return;
    }
}

/* Estimates when a message's receive was posted, which the timeline does not record. That was after
 * the lane's earlier steps had received their messages and sent theirs. But an eager send may end
 * before its bytes have left, so the start of the lane's next send is an upper limit for the sends.
 * The messages are sorted by step, so those of earlier steps already have `received_s`. */
static double posted_s(const fc_story *story, const fc_story_message *message)
{
    double received_s = 0, sent_s = 0, went_on_s = INFINITY;
    for (guint i = 0; i < story->messages->len; i++) {
        const fc_story_message *other = &g_array_index(story->messages, fc_story_message, i);
        if (other->to == message->to && other->receive.lane == message->receive.lane &&
            other->receive.step < message->receive.step)
            received_s = MAX(received_s, other->received_s);
        if (other->received.peer != message->to || other->send.lane != message->receive.lane)
            continue;
        if (other->send.step < message->receive.step)
            sent_s = MAX(sent_s, other->left_s);
        else
            went_on_s = MIN(went_on_s, other->start_s);
    }
    return MAX(received_s, MIN(sent_s, went_on_s));
}

json_t *fc_story_time(fc_story *story, const json_t *timeline)
{
    g_autoptr(GArray) timed = g_array_new(FALSE, TRUE, sizeof(timed_message));
    json_t *work = json_array();
    for (size_t i = 0; i < json_array_size(timeline); i++) {
        const json_t *event = json_array_get(timeline, i);
        const char *category = fc_json_get_text(event, "cat");
        int rank = (int)fc_json_get_number(event, "pid") - 1;
        if (g_strcmp0(category, "message") == 0)
            note_slice(timed, event, rank);
        else if (category && end_of(event) > start_of(event))
            json_array_append_new(work, json_pack("{sisssfsf}", "rank", rank, "kind",
                                                  fc_json_get_text(event, "name"), "start_s",
                                                  start_of(event), "end_s", end_of(event)));
    }
    for (guint i = 0; i < story->messages->len; i++)
        time_message(&g_array_index(story->messages, fc_story_message, i), timed);
    for (guint i = 0; i < story->messages->len; i++) {
        fc_story_message *message = &g_array_index(story->messages, fc_story_message, i);
        message->received_s = fmax(message->arrival_s, posted_s(story, message));
    }
    return work;
}
