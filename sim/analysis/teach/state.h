/* The state of a lesson, which the files of this folder share.
 *
 * One study holds all its runs, in this order: each algorithm at the lesson's size, the ping-pongs
 * that give alpha and beta, and then all algorithms at each of the sizes that are compared. */
#pragma once

#include "models/library/plan.h"
#include "sim/analysis/teach/lesson.h"
#include "sim/analysis/teach/story.h"

enum { FC_PINGPONGS = 3 };

typedef struct {
    fc_plan *plan;
    fc_story *story;
    bool is_named; /* by the user, so the lesson walks through it */
    /* At the lesson's size the library runs another algorithm in its place, so its plan is for one
     * of the compared sizes. Such algorithms come last. */
    bool is_replaced;
} fc_lesson_algorithm;

typedef struct {
    fc_diagnostics *diagnostics;
    fc_lesson_request request;
    fc_value *scenario, *sizes;
    fc_study *study;
    fc_platform *platform;
    fc_placement *placement;
    GArray *algorithms; /* of fc_lesson_algorithm, one for each of the study's first points */
    json_t *fallbacks;  /* at the lesson's size */
    bool is_compared;
} fc_lesson;

static inline fc_lesson_algorithm *fc_lesson_algorithm_at(const fc_lesson *self, guint index)
{
    return &g_array_index(self->algorithms, fc_lesson_algorithm, index);
}

/* Adds the named algorithms and, if `with_others`, all the others of the collective. */
void fc_lesson_add_algorithms(fc_lesson *self, const fc_value *size, bool with_others);

/* Adds the algorithms that a fallback replaced, if they do run at one of the compared sizes. */
void fc_lesson_add_replaced(fc_lesson *self, const fc_value *sizes);

/* Adds a run of each algorithm at each size, size by size. */
void fc_lesson_add_compared_sizes(fc_lesson *self, const fc_value *sizes);

/* The plan of one of the lesson's points; NULL after an error. */
fc_plan *fc_lesson_plan_point(const fc_lesson *self, const fc_point *point);

/* The lesson's document, from its finished study. */
json_t *fc_lesson_document(const fc_lesson *self);
