/* A Lua algorithm: one that a user gives as a file. The first time that it is used on a number of
 * ranks and a root, its messages are recorded and checked. It then runs like a built-in one. */
#pragma once

#include "models/collective/algorithm.h"
#include "models/collective/check/fault.h"

/* Whether the name, which may be NULL, ends in ".lua". */
bool fc_is_lua_file(const fc_value *name);

typedef fc_algorithm fc_lua_algorithm;

/* NULL after an error. Unless `wanted` is NULL, a file for another collective is an error. */
fc_lua_algorithm *fc_lua_algorithm_load(fc_diagnostics *diagnostics, const fc_value *name,
                                        const fc_collective *wanted);
void fc_lua_algorithm_free(void *algorithm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_lua_algorithm, fc_lua_algorithm_free)

/* The collective that a file declares; NULL after an error. */
const fc_collective *fc_lua_file_collective(fc_diagnostics *diagnostics, const fc_value *name);

static inline bool fc_algorithm_is_lua(const fc_algorithm *algorithm)
{
    return algorithm->line_of;
}

/* The call on which the algorithm is checked: each block is one byte. */
fc_call fc_lua_algorithm_unit_call(const fc_lua_algorithm *algorithm, int ranks, int root);

/* Checks it on these ranks. Returns its first fault, in this or an earlier check, or NULL. */
const fc_fault *fc_lua_algorithm_prove(fc_diagnostics *diagnostics,
                                       const fc_lua_algorithm *algorithm, int ranks, int root);

/* Fails unless each of the Lua `algorithms` is right on all the ranks and roots on which the call,
 * or one of its phases, runs it. */
void fc_lua_algorithms_prove_in_call(fc_diagnostics *diagnostics, const GPtrArray *algorithms,
                                     const fc_call *call);
