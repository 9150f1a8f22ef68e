/* Drafts a platform from what logs show of their machine. */
#pragma once

#include "validate/diagnose/trial.h"

/* The numbers of nodes and ranks come from `all` the curves, and the rates only from the `fitted`.
 */
fc_value *fc_draft_platform(fc_diagnostics *diagnostics, const GPtrArray *all,
                            const GPtrArray *fitted);
