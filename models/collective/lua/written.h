/* An algorithm that a user has written in Lua. It is recorded and proved for each number of ranks
 * and each root on which it is used, and from then on runs like any other. */
#pragma once

#include "models/collective/check/fault.h"
#include "models/library/plan.h"

bool fc_is_lua_file(const fc_value *name);

/* NULL after an error, which a file for another than the `wanted` collective is. That may be NULL.
 */
fc_algorithm *fc_written_load(fc_diagnostics *diagnostics, const fc_value *name,
                              const fc_collective *wanted);
void fc_written_free(void *algorithm);
typedef fc_algorithm fc_written;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_written, fc_written_free)

/* What a file is for; NULL after an error. */
const fc_collective *fc_written_collective(fc_diagnostics *diagnostics, const fc_value *name);

static inline bool fc_algorithm_is_written(const fc_algorithm *algorithm)
{
    return algorithm->line_of;
}

/* The call on which it is proved, with one element in each block. It needs no freeing. */
void fc_written_sketch(const fc_algorithm *algorithm, int ranks, int root, fc_plan *plan);

/* The first fault that it has shown, in this case or an earlier one, or NULL. */
const fc_fault *fc_written_prove(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                                 int ranks, int root);

/* Fails unless the plan's written algorithms are right wherever it uses them. */
void fc_plan_prove_written(fc_diagnostics *diagnostics, const fc_plan *plan);
