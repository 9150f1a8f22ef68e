/* The stages of fc_plan_new, for the files of this folder only. Each fills in more of the plan. */
#pragma once

#include "models/library/plan.h"

/* Sets the sizes of the call's data. */
void fc_plan_set_data(fc_diagnostics *diagnostics, const fc_call_request *request, uint64_t seed,
                      fc_plan *plan);

/* These set the method and its costs. `named` is NULL for the library's choice, and `inferred`
 * unless the platform's logs showed another. NCCL returns false if it has no algorithm for the
 * collective. */
void fc_plan_choose_mpi(fc_diagnostics *diagnostics, const fc_call_request *request,
                        const fc_algorithm *named, const fc_algorithm *inferred, fc_plan *plan);
bool fc_plan_choose_nccl(fc_diagnostics *diagnostics, const fc_call_request *request,
                         const fc_algorithm *named, fc_plan *plan);

/* Finds a name in the registry, or loads a Lua file for the plan to own. NULL after an error. */
const fc_algorithm *fc_plan_read_algorithm(fc_diagnostics *diagnostics, fc_plan *plan,
                                           fc_collective_id collective, const fc_value *name,
                                           bool under_nccl);

/* The plan's layout, which this builds on first use. */
const fc_layout *fc_plan_layout(fc_plan *plan);

/* Gives the plan the layout that NCCL sees, in which each scale-up domain is one node. */
void fc_plan_lay_out_by_domains(fc_plan *plan);

/* Whether the platform's release of NCCL has the algorithm. */
bool fc_nccl_has(const fc_plan *plan, const fc_algorithm *algorithm);
