/* A lesson while it is being given. One study holds its runs: each algorithm at the lesson's size,
 * then the ping-pongs that give alpha and beta, then each algorithm at the sizes that are compared.
 */
#pragma once

#include "sim/teach/lesson.h"
#include "sim/teach/story.h"

enum { FC_PINGPONGS = 3 };

typedef struct {
    fc_plan *plan;
    fc_story *story;
    bool is_named;
} fc_entrant;

typedef struct {
    fc_reader *reader;
    fc_lesson_request request;
    fc_value *stage, *sizes;
    fc_study *study;
    fc_platform *platform;
    fc_placement *placement;
    GArray *entrants; /* for the study's first points */
    bool is_compared;
} fc_class;

static inline fc_entrant *fc_class_entrant(const fc_class *self, guint index)
{
    return &g_array_index(self->entrants, fc_entrant, index);
}

/* The lesson's document, from its finished study. */
json_t *fc_class_conclude(const fc_class *self);
