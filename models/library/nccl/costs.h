/* The terms of NCCL's formulas, and what a call pays under its algorithm and protocol. */
#pragma once

#include "models/library/plan.h"

/* The terms of the library's file for one algorithm and protocol, on the plan's ranks and links. */
fc_terms fc_nccl_terms(fc_diagnostics *diagnostics, const fc_plan *plan,
                       const fc_algorithm *algorithm, const char *protocol);

/* Replaces the rates of the links in those terms. */
void fc_nccl_define_links(fc_terms *terms, fc_link_rates links);

static inline double fc_nccl_term(fc_terms *terms, const char *name)
{
    return fc_formula(terms, name, FC_NOWHERE);
}

/* Sets the launch time, the hops and the connection profiles of a plan that has its method. */
void fc_nccl_set_costs(fc_terms *terms, fc_plan *plan);

/* Checks the names in the mappings of a platform's `nccl`. `depth` is 0 for the whole of it. */
void fc_nccl_check_costs(fc_diagnostics *diagnostics, const fc_value *map, int depth);
