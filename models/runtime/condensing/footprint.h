/* The links that one group's call uses. */
#pragma once

#include "models/runtime/collective/dry_run.h"
#include "models/runtime/condensing/claims.h"

typedef struct {
    fc_claim *claims;
    /* Of each rank, and then their number. The ranks of a single node exit nearly together, so such
     * a call has one claim a link, and they all count as its first rank's. */
    int *first_claim;
    /* Equal for groups that send the same messages on routes with the same rates and delays, which
     * share links in the same way. Alone, their calls take equally long. */
    uint64_t signature;
} fc_footprint;

/* `connections` are those of the call, and `sends` has each one's send as the running program would
 * post it. False when one of them has no route. */
bool fc_footprint_trace(fc_footprint *footprint, const fc_program *program, fc_fabric *fabric,
                        const fc_claims *claims, const GArray *connections, const fc_op *sends,
                        const fc_placement *group);
void fc_footprint_clear(fc_footprint *footprint);
