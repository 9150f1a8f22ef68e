/* Remembers the routes of recent connections. A pipeline or a ring sends thousands of messages on
 * each, and with many queue pairs a message has dozens of routes. */
#pragma once

#include "models/runtime/sends.h"

/* What the subflows of a message together put on one link. */
typedef struct {
    int subflows;    /* that cross it */
    double most_Bps; /* the sum of what they could each send over it, if alone on their routes */
} fc_link_use;

/* Of the routes of a message's subflows: the least bottleneck, and the longest delay. */
typedef struct {
    double narrowest_Bps, delay_s;
} fc_route_extremes;

typedef struct {
    fc_route route;    /* each link once, with the units of all the subflows */
    fc_link_use *uses; /* for each of its hops */
    int subflows;
    fc_route_extremes extremes;
    /* The most that each subflow gets if all go alike: from the links that they all cross, and from
     * the others. The latter is 0 if the units do not tell those two apart, or are too many. */
    double common_Bps, own_Bps;
} fc_message_links;

typedef struct fc_route_cache fc_route_cache;

fc_route_cache *fc_route_cache_new(const fc_program *program, fc_fabric *fabric);
void fc_route_cache_free(fc_route_cache *cache);

/* Valid until the next call. NULL if a subflow has no route. */
const fc_message_links *fc_route_cache_find(fc_route_cache *cache, const fc_op *send);
