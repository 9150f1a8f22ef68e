/* The steady state of a lossless network: the rates of its flows, and the waits in its switches.
 *
 * Each output of a switch has a wait d, which is the same for all its packets. By Little's law the
 * buffer behind a link then holds the sum, over the link's flows, of rate x d(next output). In a
 * steady state:
 *
 *  1. No link carries more than its capacity, and no buffer holds more than its size.
 *  2. An output has a wait only if it has reached one of those two limits.
 *  3. A NIC gives its flows equal rates, as high as the first rule and their own limits allow. So
 *     does a link inside a node, which has no buffer.
 *
 * The inputs that wait for one output therefore get equal shares of it, however many flows each
 * has; and a full buffer slows all the flows of its link, wherever they go next. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { FC_NO_QUEUE = -1 };

/* One lane of a link. */
typedef struct {
    bool is_output;      /* of a switch, with a wait; any other queue has a level */
    int sibling;         /* the link's next lane, in a ring */
    double capacity_Bps; /* of the link, which its lanes share */
    double buffer_bytes; /* at the link's far end */

    /* A first guess, and then the result. */
    double wait_s;
    double level_Bps; /* the most that it gives one flow; INFINITY if it holds none back */

    /* Results. */
    double load_Bps;
    double onward_wait_s; /* the mean wait of its traffic at the next outputs */
    int next;             /* the output for which its buffer holds the most, or FC_NO_QUEUE */
    double next_bytes;    /* that many */

    /* The solver's own. */
    int first, count; /* an output's turns, or another queue's entries of `draws_by_queue` */
    double demand_Bps, stride, summed_waits_s;
    int direction;
} fc_queue;

typedef struct {
    double limit_Bps;
    double rate_Bps;       /* the result */
    int first_draw, draws; /* its own, which are neighbours */
} fc_demand;

/* A share of a flow passes from the link of one queue to an output. */
typedef struct {
    int flow, from, to;
    int turn; /* the solver's own */
    double share;
} fc_passage;

/* A share of a flow crosses a queue that has a level. */
typedef struct {
    int flow, queue;
    double share;
} fc_draw;

/* All the passages between two queues. */
typedef struct {
    int from;
    double part; /* of the traffic of `from` */
} fc_turn;

typedef struct {
    GArray *queues, *flows, *passages, *draws; /* the caller fills these */
    GArray *order;     /* of int: the queues, each before all that feed it, except in a cycle */
    bool has_cycle;    /* among its turns */
    double steps;      /* counts the work: one for each passage or draw in each iteration */
    double most_steps; /* it gives up after about so many; INFINITY at first */
    GArray *turns, *draws_by_queue, *scratch[2];
} fc_balance;

void fc_balance_init(fc_balance *self);
void fc_balance_clear(fc_balance *self);

/* Empties it for the next problem. */
void fc_balance_reset(fc_balance *self);

/* Iterates until the three rules hold to within the share `precision`, or else runs the fluid. It
 * then scales the rates so that no link is overloaded at all. False if neither converges. */
bool fc_balance_solve(fc_balance *self, double precision);

/* Finds the mean rates and waits of a network that does not come to rest. False, with the waits
 * unchanged, if the means do not settle either. */
bool fc_balance_run_fluid(fc_balance *self, double precision);

/* Groups the passages into turns and the draws by queue, and finds the `order`. */
void fc_balance_connect(fc_balance *self);

#define FC_ITEMS(array, type) ((type *)(void *)(array)->data)

static inline fc_queue *fc_balance_queue(const fc_balance *self, int index)
{
    return &FC_ITEMS(self->queues, fc_queue)[index];
}
