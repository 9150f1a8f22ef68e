/* How much of a collective call is left to simulate once the shortcuts have been taken. */
#pragma once

#include "models/runtime/collective/calls.h"
#include "models/runtime/work.h"

/* The work of `groups` groups of ranks side by side, each of which makes the call `times` times. */
fc_work fc_work_of_calls(const fc_plan *plan, fc_call_sample sample, double groups, double times,
                         fc_shortcuts allowed);

static inline fc_work fc_work_of_prepared(fc_prepared_call *call, double groups, double times,
                                          fc_shortcuts allowed)
{
    return fc_work_of_calls(fc_prepared_plan(call), fc_prepared_sample(call), groups, times,
                            allowed);
}
