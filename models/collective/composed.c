/* Runs an algorithm that is made of others, phase by phase, each among some of the ranks.
 * A step's number is that of its phase plus PHASE_CODES times the step within the phase. */
#include "models/collective/patterns.h"

enum { PHASE_CODES = 8 };

/* One rank's part in one phase: a call of its own, among a group of the whole call's ranks. */
typedef struct {
    fc_level level;
    fc_call call;
    int rank; /* in the group */
    const int
        *members; /* the whole call's rank for each of the group's; NULL if they are the same */
    int node, rail;
    uint64_t offset; /* bytes before the group's data, with the blocks in the layout's `order` */
} phase_share;

static const fc_collective *collective_of(const fc_call *call)
{
    return &fc_collectives[call->method->algorithm->collective];
}

/* Finds the group of a rank or a switch. Returns false if it sits this phase out. */
static bool join_group(const fc_call *call, int rank, phase_share *share)
{
    const fc_layout *layout = call->layout;
    if (rank >= call->ranks) {
        share->rail = rank - call->ranks;
        share->node = layout->nodes;
    } else {
        share->rail = layout->slot_of[rank] % layout->width;
        share->node = layout->node_of[rank];
    }
    int place = rank < call->ranks ? layout->slot_of[rank] / layout->width : 0;
    int root_node = layout->node_of[call->root], first_team = share->rail * layout->nodes;
    share->call.root = 0;
    if (share->level == FC_ON_RAIL) {
        share->members = &layout->rail_leaders[first_team];
        share->call.ranks = layout->nodes;
        share->call.root = root_node;
        share->rank = share->node;
        return place == 0;
    }
    if (rank >= call->ranks)
        return false;
    if (share->level == FC_IN_TEAM) {
        const uint64_t *start = &layout->team_start[first_team + share->node];
        share->members = &layout->order[start[0]];
        share->call.ranks = (int)(start[1] - start[0]);
        share->rank = place;
        return true;
    }
    share->members = &layout->members[layout->first[share->node]];
    share->call.ranks = layout->width;
    share->rank = share->rail;
    return place == 0 && (share->level == FC_IN_NODE || share->node == root_node);
}

/* Finds the part of the array that the group works on. Each rail has an equal part of a vector.
 * Of an array of blocks, a team or a rail has the blocks of its own ranks. */
static void select_data(const fc_call *call, phase_share *share)
{
    const fc_layout *layout = call->layout;
    if (collective_of(call)->size != FC_SIZE_BLOCK && share->level == FC_ON_RAIL) {
        fc_span part = fc_part(call, fc_everything(call), share->rail, layout->width);
        share->offset = part.offset;
        share->call.count = part.bytes / call->element_bytes;
    }
    if (collective_of(call)->size != FC_SIZE_BLOCK || collective_of(call)->personal ||
        collective_of(&share->call)->size != FC_SIZE_BLOCK)
        return;
    uint64_t unit = share->call.unit = call->count / call->ranks;
    const uint64_t *starts = &layout->team_start[share->rail * layout->nodes];
    if (share->level == FC_IN_TEAM) {
        share->offset = starts[share->node] * unit * call->element_bytes;
        share->call.count = share->call.ranks * unit;
        return;
    }
    share->call.starts = starts = share->level == FC_ON_RAIL ? starts : layout->rail_start;
    share->offset = starts[0] * unit * call->element_bytes;
    share->call.count = (starts[share->call.ranks] - starts[0]) * unit;
}

static void append(GArray *pieces, fc_piece piece, fc_span span)
{
    piece.span = span;
    g_array_append_val(pieces, piece);
}

/* A parcel of a phase bundles several of the whole call. Inside a node, it has all that one rank
 * sends to the ranks of one rail. On a rail, it has all that one node sends to one rank. */
static void map_parcel(const fc_call *call, const phase_share *share, fc_piece piece,
                       GArray *pieces)
{
    const fc_layout *layout = call->layout;
    uint64_t index = piece.span.offset / piece.span.bytes;
    int from = (int)(index / share->call.ranks), to = (int)(index % share->call.ranks);
    for (int i = 0; i < call->ranks / share->call.ranks; i++)
        append(pieces, piece,
               share->level == FC_ON_RAIL
                   ? fc_parcel(call, fc_layout_member(layout, from, i), share->members[to])
                   : fc_parcel(call, share->members[from], fc_layout_member(layout, i, to)));
}

/* Translates the pieces of a phase's messages into spans of the whole call's array. */
static void map_pieces(const fc_call *call, const phase_share *share, GArray *pieces)
{
    guint count = pieces->len;
    for (guint i = 0; i < count; i++) {
        fc_piece piece = g_array_index(pieces, fc_piece, i);
        uint64_t at = piece.span.offset + share->offset, end = at + piece.span.bytes;
        if (collective_of(call)->personal)
            map_parcel(call, share, piece, pieces);
        else if (collective_of(call)->size != FC_SIZE_BLOCK)
            append(pieces, piece, (fc_span){at, end - at});
        else
            for (uint64_t block = fc_block(call, 0).bytes, bytes; at < end; at += bytes) {
                bytes = MIN(block - at % block, end - at);
                append(pieces, piece,
                       (fc_span){call->layout->order[at / block] * block + at % block, bytes});
            }
    }
    g_array_remove_range(pieces, 0, count);
}

bool fc_phase_step(const fc_call *call, int phase, int rank, int64_t step, fc_step *out)
{
    phase_share share = {call->method->algorithm->phases[phase].level, *call, rank, NULL, 0, 0, 0};
    share.call.method = call->method->parts[phase];
    if (share.level != FC_AMONG_ALL && !join_group(call, rank, &share))
        return false;
    if (share.members)
        select_data(call, &share);
    if (!fc_call_step(&share.call, share.rank, step, out))
        return false;
    for (int i = 0; share.members && i < out->count; i++) {
        int *peer = &out->messages[i].peer;
        *peer = *peer < share.call.ranks ? share.members[*peer] : call->ranks + share.rail;
    }
    if (share.members && out->pieces)
        map_pieces(call, &share, out->pieces);
    return true;
}

bool fc_composed_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int phase = (int)(step % PHASE_CODES);
    if (!call->method->algorithm->phases[phase].level)
        return false;
    if (fc_phase_step(call, phase, rank, step / PHASE_CODES, out)) {
        out->next = out->next * PHASE_CODES + phase;
        return true;
    }
    /* A rank that has finished a phase, or has no part in it, goes on to the next with an empty
     * step. */
    out->count = 0;
    out->next = phase + 1;
    if (out->pieces)
        g_array_set_size(out->pieces, 0);
    return true;
}
