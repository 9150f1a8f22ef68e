/* Simulates a lone MPI call on its first ranks only, if all the others provably do the same.
 *
 * The ranks, each on a node of its own, are cut into equal blocks. In a symmetric algorithm every
 * block does what the first does, with the peers moved on alike. If the routes show that the blocks
 * load the links alike too, the links that they use for the same messages become one link, and only
 * the first block sends.
 *
 * Its messages keep their real receivers, and so their routes. A rank of the first block therefore
 * posts each receive in the name of its copy that hears from the first block, and the engine lets
 * a rank's copies share one CPU. With blocks of 4 in a shift by 1, rank 3 sends to rank 4, and rank
 * 0 takes that message in place of the one from the last rank. */
#include <string.h>

#include "base/hash.h"
#include "models/runtime/collective/state.h"
#include "models/runtime/sends.h"

/* With smaller or fewer blocks, the proof would not pay. */
enum { LEAST_BLOCK_RANKS = 16, LEAST_BLOCKS = 4 };

/* What `rank` is to the first block, the result is to the block that starts at `first`. */
static inline int moved(const fc_call *call, int rank, int first)
{
    if (call->method->algorithm->symmetry == FC_SYMMETRIC_BY_XOR)
        return rank ^ first;
    return rank + first < call->ranks ? rank + first : rank + first - call->ranks;
}

typedef struct {
    const fc_program *program;
    const fc_plan *plan;
    fc_fabric *fabric;
    int block_ranks;
    uint64_t *signatures; /* of each link: a hash of the sends that cross it, the same for copies */
    int *last_sender;     /* by receiver: the last rank whose send to it was routed, or -1 */
    fc_tally tally;       /* of the first block */
    double routed, next_check; /* in sends */
    fc_step step;
    fc_route route;
    uint64_t name; /* of the subflow that is being routed */
    uint64_t form; /* a hash of all that the time of its send depends on, besides its links */
} proof;

static void sign_links(void *context, const fc_route *route, double wire_bytes G_GNUC_UNUSED)
{
    proof *self = context;
    self->form = fc_hash_real(self->form + route->count, route->delay_s);
    self->name = fc_hash(self->name, 0);
    for (int i = 0; i < route->count; i++)
        self->signatures[route->hops[i].link] += fc_hash(self->name + route->hops[i].units, i);
}

/* Signs the links of a send and of its copies. False unless all have routes of one form. */
static bool sign_copies(proof *self, const fc_op *send)
{
    const fc_call *call = &self->plan->call;
    uint64_t name = fc_hash(0, (uint64_t)self->routed), first_form = 0;
    for (int first = 0; first < call->ranks; first += self->block_ranks) {
        fc_op copy = *send;
        copy.rank = moved(call, send->rank, first);
        copy.peer = moved(call, send->peer, first);
        self->name = name;
        self->form = 0;
        self->routed++;
        if (!fc_send_visit_subflows(self->program, self->fabric, &copy, &self->route, sign_links,
                                    self) ||
            (first > 0 && self->form != first_form))
            return false;
        first_form = self->form;
    }
    return true;
}

/* Returns the link that stands for each, or NULL unless every link in use has a copy of its own in
 * each block, of the same capacity. A send's hop has as many copies as there are blocks, so as many
 * links with one signature have one copy each. */
static fc_hop *find_stand_ins(const proof *self)
{
    const fc_fabric *fabric = self->fabric;
    g_autofree fc_hop *stand_ins = g_new(fc_hop, fabric->link_count);
    g_autofree int *members = g_new0(int, fabric->link_count);
    g_autoptr(GHashTable) firsts = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (int link = 0; link < fabric->link_count; link++) {
        uint64_t *own = &self->signatures[link];
        uint64_t *first = *own ? g_hash_table_lookup(firsts, own) : own;
        if (!first)
            g_hash_table_add(firsts, first = own);
        stand_ins[link] = (fc_hop){(int)(first - self->signatures), 1};
        members[stand_ins[link].link]++;
    }
    for (int link = 0; link < fabric->link_count; link++)
        if (self->signatures[link] &&
            (members[stand_ins[link].link] != fabric->ranks / self->block_ranks ||
             fc_fabric_capacity(fabric, link) != fc_fabric_capacity(fabric, stand_ins[link].link)))
            return NULL;
    return g_steal_pointer(&stand_ins);
}

/* The links must be alike after any number of sends, so a wrong size of block is dropped early. */
static bool may_go_on(proof *self)
{
    if (self->routed < self->next_check)
        return true;
    self->next_check *= 8;
    g_autofree fc_hop *stand_ins = find_stand_ins(self);
    return stand_ins;
}

/* Whether, in every block, this rank's routes join those of the rank before it. */
static bool joins_previous(const proof *self, int rank)
{
    bool joins = rank > 0;
    for (int first = 0; joins && first < self->fabric->ranks; first += self->block_ranks)
        joins = fc_fabric_routes_join(self->fabric, first + rank - 1, first + rank);
    return joins;
}

/* The ranks from `neighbour` to `rank` have routes that join. So once the rank's own links are
 * signed, a send says nothing new if one of those ranks has had one routed to the same receiver. */
static bool sign_rank(proof *self, int rank, int neighbour)
{
    bool has_routed = false;
    for (int64_t at = 0; fc_call_step(&self->plan->call, rank, at, &self->step);
         at = self->step.next)
        for (int i = 0; i < self->step.count; i++) {
            if (self->step.messages[i].action != FC_SEND)
                continue;
            fc_op send = fc_plan_send(self->plan, rank, &self->step, i);
            fc_tally_add(&self->tally, (fc_tally){1, (double)send.bytes});
            int *last_sender = &self->last_sender[send.peer];
            if (has_routed && *last_sender >= neighbour && *last_sender < rank)
                continue;
            has_routed = true;
            *last_sender = rank;
            if (!sign_copies(self, &send) || !may_go_on(self))
                return false;
        }
    return true;
}

static fc_hop *prove(proof *self)
{
    memset(self->signatures, 0, self->fabric->link_count * sizeof *self->signatures);
    memset(self->last_sender, -1, self->fabric->ranks * sizeof *self->last_sender);
    self->tally = (fc_tally){0};
    self->routed = 0;
    self->next_check = self->fabric->link_count / 8.0;
    for (int rank = 0, neighbour = 0; rank < self->block_ranks; rank++) {
        if (!joins_previous(self, rank))
            neighbour = rank;
        if (!sign_rank(self, rank, neighbour))
            return NULL;
    }
    return find_stand_ins(self);
}

/* Tries the smallest blocks first, until those that failed have routed a quarter of `messages`. On
 * one switch, a larger block makes the proof cheaper and the simulation dearer, and their sum is
 * least at about half the square root of the ranks. */
static fc_hop *search(proof *self, double messages)
{
    int ranks = self->fabric->ranks;
    int least = MAX(LEAST_BLOCK_RANKS, (int)sqrt(ranks) / 2);
    double wasted = 0;
    for (int size = least; size <= ranks / LEAST_BLOCKS && wasted < messages / 4; size++) {
        if (ranks % size)
            continue;
        self->block_ranks = size;
        fc_hop *stand_ins = prove(self);
        if (stand_ins)
            return stand_ins;
        wasted += self->routed;
    }
    return NULL;
}

static bool has_rank_on_each_node(const fc_plan *plan)
{
    return plan->ranks_per_node == 1 && plan->platform->node.domain_size <= 1;
}

bool fc_symmetry_take(fc_calls *calls, const fc_plan *plan, fc_fabric *fabric, double messages)
{
    if (!has_rank_on_each_node(plan))
        return false;
    fc_program *program = calls->program;
    proof self = {.program = program,
                  .plan = plan,
                  .fabric = fabric,
                  .signatures = g_new(uint64_t, fabric->link_count),
                  .last_sender = g_new(int, fabric->ranks)};
    fabric->stand_ins = search(&self, messages);
    g_free(self.signatures);
    g_free(self.last_sender);
    g_free(self.step.messages);
    fc_route_clear(&self.route);
    if (!fabric->stand_ins)
        return false;
    program->block_ranks = self.block_ranks;
    int other_blocks = program->ranks / program->block_ranks - 1;
    program->skipped.messages += other_blocks * (uint64_t)self.tally.messages;
    program->skipped.network_bytes += other_blocks * self.tally.network_bytes;
    return true;
}

void fc_symmetry_readdress(const fc_calls *calls, const fc_lane *lane, fc_ops *ready)
{
    const fc_call *call = &lane->instance->call->plan->call;
    bool is_by_xor = call->method->algorithm->symmetry == FC_SYMMETRIC_BY_XOR;
    for (int i = ready->count - lane->unfinished; i < ready->count; i++) {
        fc_op *op = &ready->items[i];
        op->rank = lane->position;
        if (op->kind != FC_OP_RECV)
            continue;
        int senders_first = op->peer - op->peer % calls->program->block_ranks;
        op->peer -= senders_first;
        op->rank = moved(call, op->rank, is_by_xor ? senders_first : call->ranks - senders_first);
    }
}
