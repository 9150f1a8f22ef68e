/* Runs an algorithm that is made of others, phase by phase, each among some of the ranks.
 * A step's number is that of its phase plus PHASE_CODES times the step within the phase. */
#include "models/collective/patterns.h"

enum { PHASE_CODES = 8 };

/* A rank's share in one phase. */
typedef struct {
    fc_level level;
    fc_call call;
    int rank;
    const int *members; /* NULL when they are all the ranks */
    int node, rail;
    uint64_t offset; /* of its array, in bytes, when the blocks stand in the layout's order */
} share;

static const fc_collective *collective_of(const fc_call *call)
{
    return &fc_collectives[call->method->algorithm->collective];
}

static bool find_group(const fc_call *call, int rank, share *own)
{
    const fc_layout *layout = call->layout;
    if (rank >= call->ranks) {
        own->rail = rank - call->ranks;
        own->node = layout->nodes;
    } else {
        own->rail = layout->slot_of[rank] % layout->width;
        own->node = layout->node_of[rank];
    }
    int place = rank < call->ranks ? layout->slot_of[rank] / layout->width : 0;
    int root_node = layout->node_of[call->root], first_team = own->rail * layout->nodes;
    own->call.root = 0;
    if (own->level == FC_ON_RAIL) {
        own->members = &layout->rail_leaders[first_team];
        own->call.ranks = layout->nodes;
        own->call.root = root_node;
        own->rank = own->node;
        return place == 0;
    }
    if (rank >= call->ranks)
        return false;
    if (own->level == FC_IN_TEAM) {
        const uint64_t *start = &layout->team_start[first_team + own->node];
        own->members = &layout->order[start[0]];
        own->call.ranks = (int)(start[1] - start[0]);
        own->rank = place;
        return true;
    }
    own->members = &layout->members[layout->first[own->node]];
    own->call.ranks = layout->width;
    own->rank = own->rail;
    return place == 0 && (own->level == FC_IN_NODE || own->node == root_node);
}

/* A rail works on its part of a vector, or on the blocks of its teams. */
static void find_data(const fc_call *call, share *own)
{
    const fc_layout *layout = call->layout;
    if (collective_of(call)->size != FC_SIZE_BLOCK && own->level == FC_ON_RAIL) {
        fc_span part = fc_part(call, fc_everything(call), own->rail, layout->width);
        own->offset = part.offset;
        own->call.count = part.bytes / call->element_bytes;
    }
    if (collective_of(call)->size != FC_SIZE_BLOCK || collective_of(call)->personal ||
        collective_of(&own->call)->size != FC_SIZE_BLOCK)
        return;
    uint64_t unit = own->call.unit = call->count / call->ranks;
    const uint64_t *starts = &layout->team_start[own->rail * layout->nodes];
    if (own->level == FC_IN_TEAM) {
        own->offset = starts[own->node] * unit * call->element_bytes;
        own->call.count = own->call.ranks * unit;
        return;
    }
    own->call.starts = starts = own->level == FC_ON_RAIL ? starts : layout->rail_start;
    own->offset = starts[0] * unit * call->element_bytes;
    own->call.count = (starts[own->call.ranks] - starts[0]) * unit;
}

static void append(GArray *pieces, fc_piece piece, fc_span span)
{
    piece.span = span;
    g_array_append_val(pieces, piece);
}

/* Inside a node an all-to-all's block holds all that is bound for one rail; on a rail, all that
 * comes from one node. */
static void rename_parcel(const fc_call *call, const share *own, fc_piece piece, GArray *pieces)
{
    const fc_layout *layout = call->layout;
    uint64_t index = piece.span.offset / piece.span.bytes;
    int from = (int)(index / own->call.ranks), to = (int)(index % own->call.ranks);
    for (int i = 0; i < call->ranks / own->call.ranks; i++)
        append(pieces, piece,
               own->level == FC_ON_RAIL
                   ? fc_parcel(call, fc_layout_member(layout, from, i), own->members[to])
                   : fc_parcel(call, own->members[from], fc_layout_member(layout, i, to)));
}

/* Names the pieces of a phase's messages as parts of the whole call's array. */
static void rename_pieces(const fc_call *call, const share *own, GArray *pieces)
{
    guint count = pieces->len;
    for (guint i = 0; i < count; i++) {
        fc_piece piece = g_array_index(pieces, fc_piece, i);
        uint64_t at = piece.span.offset + own->offset, end = at + piece.span.bytes;
        if (collective_of(call)->personal)
            rename_parcel(call, own, piece, pieces);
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

bool fc_composed_step(const fc_call *call, int rank, int64_t step, fc_step *out)
{
    int index = (int)(step % PHASE_CODES);
    share own = {call->method->algorithm->phases[index].level, *call, rank, NULL, 0, 0, 0};
    if (!own.level)
        return false;
    own.call.method = call->method->parts[index];
    bool takes_part = own.level == FC_AMONG_ALL || find_group(call, rank, &own);
    if (takes_part && own.members)
        find_data(call, &own);
    if (!takes_part || !fc_call_step(&own.call, own.rank, step / PHASE_CODES, out)) {
        out->count = 0;
        out->next = index + 1;
        if (out->pieces)
            g_array_set_size(out->pieces, 0);
        return true;
    }
    out->next = out->next * PHASE_CODES + index;
    for (int i = 0; own.members && i < out->count; i++) {
        int *peer = &out->messages[i].peer;
        *peer = *peer < own.call.ranks ? own.members[*peer] : call->ranks + own.rail;
    }
    if (own.members && out->pieces)
        rename_pieces(call, &own, out->pieces);
    return true;
}
