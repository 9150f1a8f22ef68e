/* A lesson while it is being given. One study holds its runs: each algorithm at the lesson's size,
 * then the ping-pongs that give alpha and beta, then each algorithm at the sizes that are compared.
 */
#pragma once

#include "sim/analysis/teach/lesson.h"
#include "sim/analysis/teach/story.h"

enum { FC_PINGPONGS = 3 };

typedef struct {
    fc_plan *plan;
    fc_story *story;
    bool is_named;
    /* A fallback replaces it at the lesson's size, so its plan is for one of the compared sizes.
     * Such entrants come last. */
    bool is_replaced;
} fc_entrant;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_lesson_request request;
    fc_value *stage, *sizes;
    fc_study *study;
    fc_platform *platform;
    fc_placement *placement;
    GArray *entrants;  /* for the study's first points */
    json_t *fallbacks; /* at the lesson's size */
    bool is_compared;
} fc_class;

static inline fc_entrant *fc_class_entrant(const fc_class *self, guint index)
{
    return &g_array_index(self->entrants, fc_entrant, index);
}

/* Admits the named algorithms and, if wanted, all the others. */
void fc_class_find_entrants(fc_class *self, const fc_value *size, bool has_rivals);

/* Admits those that a fallback replaced, if they run at one of the sizes that are compared. */
void fc_class_admit_replaced(fc_class *self, const fc_value *sizes);

/* Adds a run of each entrant at each size, size by size. */
void fc_class_add_compared_sizes(fc_class *self, const fc_value *sizes);

/* The plan of one of the lesson's points; NULL after an error. */
fc_plan *fc_class_plan(const fc_class *self, const fc_point *point);

/* The lesson's document, from its finished study. */
json_t *fc_class_conclude(const fc_class *self);
