/* What an algorithm does in one call, step by step, as the checker sees it. A step here is a round:
 * a message is in the step after the last that its two ranks had to finish first. */
#pragma once

#include "models/collective/check/checker.h"

/* A larger story is only counted. */
enum { FC_MOST_TOLD_RANKS = 32, FC_MOST_TOLD_MESSAGES = 5000 };

/* What a message carries of one of the ledger's cells. */
typedef struct {
    size_t cell;
    uint64_t value;
} fc_cargo;

typedef struct {
    int to, step;
    fc_message received; /* whose peer is the sender */
    guint first_cargo, cargo_count;
    fc_lane_step send, receive;
    double start_s, left_s, arrival_s; /* once it is timed */
    double received_s; /* later than its arrival if its receive had not been posted by then */
} fc_move;

typedef struct {
    uint64_t sent, received, added;
} fc_traffic;

typedef struct {
    const fc_collective *collective;
    int ranks, endpoints;
    uint64_t messages, smallest_bytes;
    uint64_t busiest_bytes; /* the most that a rank sends, or receives */
    GArray *steps;          /* of fc_traffic: the most of any rank in each */
    GArray *moves, *cargo;  /* NULL when it is only counted */
    size_t cells;
    fc_cell *start; /* by endpoint, and then by cell */
} fc_story;

/* Of a wrong algorithm, it goes as far as the checker does. NULL after an error. */
fc_story *fc_story_new(fc_diagnostics *diagnostics, const fc_plan *plan, bool is_told);
void fc_story_free(fc_story *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_story, fc_story_free)

/* Gives the moves their times from the run's timeline, and returns the work of the ranks' CPUs. */
json_t *fc_story_time(fc_story *story, const json_t *timeline);

/* {"rows", "columns", "start", "steps": [{"messages", "grid"}]}, as docs/lessons.md describes. */
json_t *fc_story_steps(const fc_story *story, bool has_sizes);

/* The same with "messages" in the order in which they are received in place of the steps, each with
 * its times and the "changes" that it makes to the grid. */
json_t *fc_story_film(const fc_story *story);
