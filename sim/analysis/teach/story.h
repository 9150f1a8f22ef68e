/* A story lists what an algorithm does in one call, as the checker sees it. A lesson shows it step
 * by step, or as a film: the same messages with their simulated times.
 *
 * A step here is the checker's round, and the same for all ranks. A message is in step 1 if neither
 * of its ranks had to finish anything first, in step 2 if one had to finish a message of step 1,
 * and so on. */
#pragma once

#include "models/collective/check/checker.h"

/* A larger story keeps only its counts, and no list of messages. */
enum { FC_MOST_TOLD_RANKS = 32, FC_MOST_TOLD_MESSAGES = 5000 };

/* What a message carries of one of the ledger's cells. */
typedef struct {
    size_t cell;
    uint64_t value;
} fc_cell_value;

typedef struct {
    int to, step;
    fc_message received;                /* whose peer is the sender */
    guint first_carried, carried_count; /* in the story's `carried` */
    fc_lane_step send, receive;
    double start_s, left_s, arrival_s; /* set by fc_story_time */
    double received_s; /* later than its arrival if its receive had not been posted by then */
} fc_story_message;

/* In bytes. */
typedef struct {
    uint64_t sent, received, added;
} fc_traffic;

typedef struct {
    const fc_collective *collective;
    int ranks, endpoints; /* the endpoints are the ranks and then the switches */
    uint64_t message_count, smallest_bytes;
    uint64_t busiest_bytes; /* the most that a rank sends, or receives */
    GArray *steps;          /* of fc_traffic: for each step, the most of any rank */
    GArray *messages;       /* of fc_story_message, by step; NULL if only the counts are kept */
    GArray *carried;        /* of fc_cell_value */
    size_t cells;
    fc_cell *start; /* the data before the call, by endpoint and then by cell */
} fc_story;

/* The story of a wrong algorithm ends at its fault. NULL after an error. */
fc_story *fc_story_new(fc_diagnostics *diagnostics, const fc_call *call, bool with_messages);
void fc_story_free(fc_story *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_story, fc_story_free)

/* Gives the messages their times from the run's timeline. Returns the work of the ranks' CPUs. */
json_t *fc_story_time(fc_story *story, const json_t *timeline);

/* {"rows", "columns", "start", "steps": [{"messages", "grid"}]}, as docs/lessons.md describes. */
json_t *fc_story_steps(const fc_story *story, bool has_sizes);

/* The same with "messages" in place of "steps". They are in the order in which they are received,
 * and each has its times and the "changes" that it makes to the grid. */
json_t *fc_story_film(const fc_story *story);
