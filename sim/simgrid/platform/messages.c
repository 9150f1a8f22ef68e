/* Follows each message from its announcement to its start, and gives it its turn on its connection
 * and its NIC, as sim/engine/nics.c does. */
#include "sim/simgrid/platform/messages.h"

#include "base/hash.h"
#include "sim/simgrid/platform/alone.h"

typedef enum { OF_PROGRAM, OF_PLAN, FREE } message_kind;

typedef struct {
    message_kind kind;
    fc_planned_send meant; /* the message whose costs it has */
    uint64_t seen_bytes;   /* its size for SMPI, by which it is recognised when it starts */
    bool is_announced;     /* SMPI has then charged its sender's overhead */
    bool is_detached;      /* it starts at once, and its receiver's overhead is charged apart */
    bool holds_sender;     /* whose next send waits until it has left */
} message;

/* From one rank to another. */
typedef struct {
    GQueue announced;
    double free_at_s; /* when its last message will have left, if no other slows it */
} connection;

typedef struct {
    double sending_until_s;
    double busy_until_s;        /* when its CPU will have done its work for messages */
    double backlog_until_s;     /* the same for the work that is only part of messages' delays */
    uint64_t unannounced_bytes; /* of its last such message */
    int last_sender;            /* of a message to it */
    bool is_free, has_plan, is_synchronous; /* the last two are about its next send */
    fc_planned_send planned;
} rank_state;

struct fc_messages {
    fc_lone_costs lone;
    uint64_t detached_bytes;
    GHashTable *connections;
    rank_state *ranks;
    double *admits_at_s; /* for each port of the network, and then each rank's internal one */
};

static guint hash_pair(const void *key)
{
    return (guint)fc_hash(0, GPOINTER_TO_SIZE(key));
}

static void free_connection(void *data)
{
    g_queue_clear_full(&((connection *)data)->announced, g_free);
    g_free(data);
}

fc_messages *fc_messages_new(const fc_allocation *allocation, uint64_t detached_bytes)
{
    int ranks = allocation->placement->ranks;
    fc_messages *self = g_new(fc_messages, 1);
    *self = (fc_messages){
        .lone = {.jitter = fc_jitter_new(allocation->platform, ranks, 1, allocation->seed),
                 .registered_bytes = g_new0(uint64_t, ranks)},
        .detached_bytes = detached_bytes,
        .connections = g_hash_table_new_full(hash_pair, NULL, NULL, free_connection),
        .ranks = g_new(rank_state, ranks),
        .admits_at_s = g_new0(double, (size_t)allocation->platform->topology->port_count + ranks)};
    for (int rank = 0; rank < ranks; rank++)
        self->ranks[rank] = (rank_state){.unannounced_bytes = FC_MAX_MESSAGE_BYTES};
    fc_routes_init(&self->lone.routes, allocation);
    return self;
}

void fc_messages_free(fc_messages *self)
{
    fc_routes_clear(&self->lone.routes);
    g_clear_pointer(&self->lone.jitter, fc_jitter_free);
    g_free(self->lone.registered_bytes);
    g_hash_table_unref(self->connections);
    g_free(self->ranks);
    g_free(self->admits_at_s);
    g_free(self);
}

const fc_routes *fc_messages_routes(const fc_messages *self)
{
    return &self->lone.routes;
}

double fc_messages_cpu_s(fc_messages *self, int rank, double seconds)
{
    return fc_lone_cpu_s(&self->lone, rank, seconds);
}

void fc_messages_set_free(fc_messages *self, int rank, bool is_free)
{
    self->ranks[rank].is_free = is_free;
}

void fc_messages_set_synchronous(fc_messages *self, int rank)
{
    self->ranks[rank].is_synchronous = true;
}

bool fc_messages_is_eager(const fc_messages *self, const fc_op *send)
{
    return fc_op_is_eager(send, fc_lone_profile(&self->lone, send));
}

void fc_messages_plan(fc_messages *self, int rank, const fc_planned_send *planned)
{
    self->ranks[rank].has_plan = true;
    self->ranks[rank].planned = *planned;
}

double fc_messages_sending_until_s(const fc_messages *self, int rank)
{
    return self->ranks[rank].sending_until_s;
}

static connection *connection_of(fc_messages *self, int from, int to)
{
    void *key = GSIZE_TO_POINTER((size_t)from << 32 | (size_t)to);
    connection *found = g_hash_table_lookup(self->connections, key);
    if (!found)
        g_hash_table_insert(self->connections, key, found = g_new0(connection, 1));
    return found;
}

static void count_demand(fc_messages *self, const fc_op *send, int change)
{
    const fc_routes *routes = &self->lone.routes;
    fc_send_count_demand(&routes->program, routes->fabric, send, fc_lone_profile(&self->lone, send),
                         change);
}

/* A free message is taken to go from its sender to itself, so that it has no links. */
static message unplanned(const fc_messages *self, const fc_op *send)
{
    if (self->ranks[send->rank].is_free)
        return (message){
            FREE, {{.rank = send->rank, .peer = send->rank}, 0}, .seen_bytes = send->bytes};
    return (message){
        OF_PROGRAM, {*send, fc_lone_correction(&self->lone, send)}, .seen_bytes = send->bytes};
}

static double overhead_s(fc_messages *self, const fc_planned_send *meant, bool of_sender)
{
    const fc_op *send = &meant->send;
    fc_link_range costs = fc_profile_costs(fc_lone_profile(&self->lone, send), send->bytes);
    return fc_lone_cpu_s(&self->lone, of_sender ? send->rank : send->peer,
                         (of_sender ? costs.send_overhead_s : costs.receive_overhead_s) *
                             meant->correction);
}

static double copy_s(fc_messages *self, const fc_planned_send *meant, int rank)
{
    const fc_op *send = &meant->send;
    fc_link_range costs = fc_profile_costs(fc_lone_profile(&self->lone, send), send->bytes);
    return fc_lone_cpu_s(&self->lone, rank,
                         (double)send->bytes * costs.overhead_s_per_byte * meant->correction);
}

static double to_sleep_s(double seconds)
{
    return seconds < FC_LEAST_SLEEP_S ? 0 : seconds;
}

static message describe_next(fc_messages *self, const fc_op *send, bool is_blocking)
{
    rank_state *sender = &self->ranks[send->rank];
    message own = unplanned(self, send);
    own.is_detached = send->bytes < self->detached_bytes && !sender->is_synchronous;
    own.meant.send.flags = sender->is_synchronous ? FC_OP_SYNCHRONOUS : 0;
    if (sender->has_plan)
        own = (message){OF_PLAN, sender->planned, send->bytes,
                        .is_detached = fc_messages_is_eager(self, &sender->planned.send)};
    sender->has_plan = sender->is_synchronous = false;
    own.is_announced = true;
    own.holds_sender = own.is_detached && (is_blocking || own.kind == OF_PLAN);
    return own;
}

/* In the flow model the sender copies an eager message while it leaves, and a blocking send lasts
 * until it has left. SMPI returns at once, so the rank's next send or receive waits instead. */
double fc_messages_announce(fc_messages *self, const fc_op *send, bool is_blocking, double now_s)
{
    rank_state *sender = &self->ranks[send->rank];
    message own = describe_next(self, send, is_blocking);
    g_queue_push_tail(&connection_of(self, send->rank, send->peer)->announced,
                      g_memdup2(&own, sizeof own));
    count_demand(self, &own.meant.send, 1);
    if (own.kind == FREE)
        return 0;
    double start_s = MAX(now_s, sender->busy_until_s);
    if (own.kind == OF_PROGRAM)
        start_s = MAX(start_s, sender->sending_until_s);
    double issued_s = start_s + overhead_s(self, &own.meant, true);
    sender->busy_until_s = issued_s + (own.is_detached ? copy_s(self, &own.meant, send->rank) : 0);
    /* Ranks that send together must all count as demand before the first message is routed. */
    bool must_pause = fc_router_follows_demand(self->lone.routes.fabric->router);
    return to_sleep_s(MAX(issued_s - now_s, must_pause ? 2 * FC_LEAST_SLEEP_S : 0));
}

/* The receiver has copied the bytes as they came, unless its CPU had other work. */
static double take_in_s(fc_messages *self, const fc_planned_send *meant, double now_s)
{
    double *busy_until_s = &self->ranks[meant->send.peer].busy_until_s;
    double copied_s = *busy_until_s + copy_s(self, meant, meant->send.peer);
    *busy_until_s = MAX(now_s, copied_s) + overhead_s(self, meant, false);
    return to_sleep_s(*busy_until_s - now_s);
}

double fc_messages_receive_s(fc_messages *self, const fc_op *send, double now_s)
{
    const rank_state *receiver = &self->ranks[send->peer];
    if (send->bytes >= self->detached_bytes || receiver->is_free)
        return 0;
    fc_planned_send meant = {*send, 1};
    meant.send.rank = send->rank < 0 ? receiver->last_sender : send->rank;
    meant.correction = fc_lone_correction(&self->lone, &meant.send);
    return take_in_s(self, &meant, now_s);
}

double fc_messages_planned_receive_s(fc_messages *self, const fc_planned_send *planned,
                                     double now_s)
{
    return fc_messages_is_eager(self, &planned->send) ? take_in_s(self, planned, now_s) : 0;
}

/* The announced message that is likely to start next between two ranks, or NULL. One that is
 * detached starts at once. The others start in order, but a collective's before the program's,
 * which may have been waiting for their receives for long. `bytes` is its size, if that is known.
 */
static GList *find_next(fc_messages *self, int from, int to, const uint64_t *bytes)
{
    GQueue *announced = &connection_of(self, from, to)->announced;
    const message *last = g_queue_peek_tail(announced);
    if (last && last->is_detached && (!bytes || last->seen_bytes == *bytes))
        return announced->tail;
    GList *first = NULL;
    for (GList *item = announced->head; item; item = item->next) {
        const message *own = item->data;
        if (bytes && own->seen_bytes != *bytes)
            continue;
        if (own->kind != OF_PROGRAM || !self->ranks[from].is_free)
            return item;
        first = first ? first : item;
    }
    return first;
}

/* Finds the route for the next message, as far as that is known. Unless it was
 * announced, it has to count as demand meanwhile. */
static void route_next(fc_messages *self, int from, int to, GError **error)
{
    const GList *announced = find_next(self, from, to, NULL);
    fc_op guess = {.rank = from, .peer = to, .bytes = self->ranks[from].unannounced_bytes};
    fc_op next = announced ? ((const message *)announced->data)->meant.send : guess;
    /* If the free message is not the one that starts, the other still needs its links. */
    if (next.peer != to && (announced->prev || announced->next))
        next = guess;
    if (!announced)
        count_demand(self, &next, 1);
    bool is_detached = announced && ((const message *)announced->data)->is_detached;
    fc_routes_find(&self->lone.routes, &next, !is_detached, error);
    if (!announced)
        count_demand(self, &next, -1);
}

static double empty_latency_s(fc_messages *self, int from, int to)
{
    fc_op empty = {.rank = from, .peer = to};
    if (from == to || !fc_routes_find(&self->lone.routes, &empty, false, NULL))
        return 0;
    return fc_profile_costs(fc_lone_profile(&self->lone, &empty), 0).latency_s +
           self->lone.routes.route.delay_s;
}

double fc_messages_route(fc_messages *self, int from, int to, GError **error)
{
    double latency_s = empty_latency_s(self, from, to);
    route_next(self, from, to, error);
    return latency_s;
}

static double *admits_at_s(fc_messages *self, const fc_op *send)
{
    const fc_fabric *fabric = self->lone.routes.fabric;
    fc_subflow subflow = fc_send_subflow(&self->lone.routes.program, fabric, send,
                                         fc_lone_profile(&self->lone, send));
    fc_ports ports = {fabric->platform->topology->port_count + send->rank, 0};
    if (fc_send_crosses_network(fabric, send))
        fc_fabric_ports(fabric, &subflow, &ports, NULL);
    return &self->admits_at_s[ports.from];
}

/* A NIC admits one message in each gap, and a connection sends one at a time. Returns when a
 * message that is ready at `ready_s` starts to leave. */
static double take_turn(fc_messages *self, const fc_planned_send *meant, double ready_s,
                        double flow_s)
{
    const fc_op *send = &meant->send;
    double gap_s =
        fc_profile_costs(fc_lone_profile(&self->lone, send), send->bytes).gap_s * meant->correction;
    connection *own = connection_of(self, send->rank, send->peer);
    double *admits_s = admits_at_s(self, send);
    double admitted_s = MAX(ready_s, *admits_s), start_s = MAX(admitted_s, own->free_at_s);
    *admits_s = admitted_s + gap_s;
    own->free_at_s = start_s + MAX(flow_s, gap_s);
    return start_s;
}

/* Takes the message that starts out of those that were announced. */
static message take_started(fc_messages *self, const fc_op *seen)
{
    GList *announced = find_next(self, seen->rank, seen->peer, &seen->bytes);
    if (!announced) {
        message own = unplanned(self, seen);
        count_demand(self, &own.meant.send, 1);
        if (own.kind != FREE)
            self->ranks[seen->rank].unannounced_bytes = seen->bytes;
        return own;
    }
    g_autofree message *own = announced->data;
    g_queue_delete_link(&connection_of(self, seen->rank, seen->peer)->announced, announced);
    return *own;
}

/* Gives a rank's CPU more work, and returns when it will have done all of it. */
static double add_work(fc_messages *self, int rank, double seconds, double now_s)
{
    rank_state *state = &self->ranks[rank];
    return state->backlog_until_s =
               fmax(fmax(state->backlog_until_s, state->busy_until_s), now_s) + seconds;
}

/* Sets the costs' delay and the time of their flow. What SMPI does not charge to a CPU is part of
 * the delay, and the message ends no sooner than the CPUs have done it. */
static void time_message(fc_messages *self, const message *own, double now_s,
                         fc_message_costs *costs)
{
    const fc_op *send = &own->meant.send;
    double correction = own->meant.correction;
    fc_handshake handshake = {0};
    if (!fc_messages_is_eager(self, send))
        handshake =
            fc_lone_handshake(&self->lone, send, empty_latency_s(self, send->rank, send->peer));
    fc_routes_find(&self->lone.routes, send, false, NULL);
    double sender_s = correction * handshake.sender_s +
                      (own->is_announced ? 0 : overhead_s(self, &own->meant, true));
    double receiver_s = correction * handshake.receiver_s;
    double before_s = sender_s + receiver_s + correction * handshake.latency_s;
    double after_s = correction * fc_lone_latency_s(&self->lone, send);
    double worked_s = 0;
    if (!own->is_detached) {
        double arrival_s = overhead_s(self, &own->meant, false);
        after_s += arrival_s;
        receiver_s += arrival_s + copy_s(self, &own->meant, send->peer);
        worked_s = fmax(add_work(self, send->rank, sender_s, now_s),
                        add_work(self, send->peer, receiver_s, now_s));
    }
    costs->alone_s = fc_lone_flow_s(&self->lone, send, correction);
    double start_s = take_turn(self, &own->meant, now_s + before_s, costs->alone_s);
    rank_state *sender = &self->ranks[send->rank];
    if (own->holds_sender)
        sender->sending_until_s = MAX(sender->sending_until_s, start_s + costs->alone_s);
    self->ranks[send->peer].last_sender = send->rank;
    costs->delay_s = fmax(start_s + after_s, worked_s - costs->alone_s) - now_s;
}

fc_message_costs fc_messages_start(fc_messages *self, const fc_op *seen, double now_s)
{
    route_next(self, seen->rank, seen->peer, NULL);
    double route_Bps = fc_routes_bottleneck_Bps(&self->lone.routes);
    int units = self->lone.routes.units;
    message own = take_started(self, seen);
    const fc_op *send = &own.meant.send;
    fc_message_costs costs = {.counted = *send};
    if (own.kind == FREE)
        return costs;
    time_message(self, &own, now_s, &costs);
    if (isinf(route_Bps)) {
        costs.delay_s += costs.alone_s;
        return costs;
    }
    /* A collective's correction also stands for what its messages cost one another. Where the route
     * is slower than the message alone, the message puts less on it. */
    double wire_bytes = fc_profile_wire_bytes(fc_lone_profile(&self->lone, send), send->bytes);
    if (own.kind == OF_PLAN &&
        (own.meant.correction > 1 || !fc_send_crosses_network(self->lone.routes.fabric, send)))
        wire_bytes *= own.meant.correction;
    costs.work_bytes = fmin(wire_bytes, costs.alone_s * route_Bps) / units;
    costs.is_limited = costs.alone_s * route_Bps > wire_bytes * (1 + 1e-9);
    return costs;
}

void fc_messages_end(fc_messages *self, const fc_op *counted)
{
    count_demand(self, counted, -1);
}
