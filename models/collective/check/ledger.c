/* The symbolic data of a call. The array is cut into cells that no message divides, and a cell's
 * value is the set of ranks that have contributed to it, or one bit where nothing is reduced. */
#include "models/collective/check/ledger.h"

#include <string.h>

#include "models/collective/patterns.h"

static const double MOST_BYTES = 0x1p30;

struct fc_ledger {
    const fc_call *call;
    const fc_collective *collective;
    GArray *cuts;
    size_t cells, words;
    uint64_t *held;
    uint64_t *aside; /* what a scan's rank passes on without adding it to its result */
    int *last_step;  /* that wrote each cell of each rank */
};

static uint64_t cut_at(const fc_ledger *ledger, size_t cell)
{
    return g_array_index(ledger->cuts, uint64_t, cell);
}

static size_t cell_at(const fc_ledger *ledger, uint64_t offset)
{
    size_t low = 0, high = ledger->cuts->len - 1;
    while (low < high)
        if (cut_at(ledger, (low + high) / 2) < offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

static size_t place(const fc_ledger *ledger, int rank, size_t cell)
{
    return ((size_t)rank * ledger->cells + cell) * ledger->words;
}

static bool is_barrier(const fc_ledger *ledger)
{
    return ledger->collective->size == FC_SIZE_NONE;
}

static bool reduces(const fc_ledger *ledger)
{
    return ledger->collective->before == FC_EVERYONE;
}

static uint64_t count_blocks(const fc_ledger *ledger)
{
    return (uint64_t)ledger->call->ranks * (ledger->collective->personal ? ledger->call->ranks : 1);
}

static uint64_t block_end(const fc_ledger *ledger, uint64_t index)
{
    const fc_call *call = ledger->call;
    fc_span block = ledger->collective->personal
                        ? fc_parcel(call, (int)(index / call->ranks), (int)(index % call->ranks))
                        : fc_block(call, (int64_t)index);
    return block.offset + block.bytes;
}

static uint64_t block_at(const fc_ledger *ledger, uint64_t offset)
{
    uint64_t low = 0, high = count_blocks(ledger) - 1;
    while (low < high)
        if (block_end(ledger, (low + high) / 2) <= offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

void fc_ledger_name_block(const fc_ledger *ledger, uint64_t offset, GString *text)
{
    uint64_t block = block_at(ledger, offset), ranks = ledger->call->ranks;
    if (ledger->collective->personal)
        g_string_append_printf(text, "the block from rank %d to rank %d", (int)(block / ranks),
                               (int)(block % ranks));
    else
        g_string_append_printf(text, "block %d", (int)block);
}

/* The run of ranks that hold a cell before the call or after it; `end` is beyond the last. */
static void find_holders(const fc_ledger *ledger, size_t cell, bool after, int *first, int *end)
{
    fc_holder holder = after ? ledger->collective->after : ledger->collective->before;
    uint64_t ranks = ledger->call->ranks, block = block_at(ledger, cut_at(ledger, cell));
    int owner = (int)(ledger->collective->personal && !after ? block / ranks : block % ranks);
    *first = holder == FC_EVERYONE ? 0 : holder == FC_THE_ROOT ? ledger->call->root : owner;
    *end = holder == FC_EVERYONE ? (int)ranks : *first + 1;
}

static int compare_cuts(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A barrier has one cell, which says whose arrival a rank has heard of. */
static void cut_array(fc_ledger *ledger)
{
    GArray *cuts = ledger->cuts;
    uint64_t ends[] = {0, is_barrier(ledger)};
    g_array_append_vals(cuts, ends, 2);
    for (uint64_t block = 0; block < count_blocks(ledger); block++) {
        uint64_t end = block_end(ledger, block);
        g_array_append_val(cuts, end);
    }
    g_array_sort(cuts, compare_cuts);
    for (guint i = 1; i < cuts->len; i++)
        if (cut_at(ledger, i) != cut_at(ledger, ledger->cells))
            g_array_index(cuts, uint64_t, ++ledger->cells) = cut_at(ledger, i);
    g_array_set_size(cuts, ledger->cells + 1);
}

fc_ledger *fc_ledger_new(const fc_call *call, int endpoints, GArray *cuts)
{
    g_autoptr(fc_ledger) ledger = g_new(fc_ledger, 1);
    *ledger = (fc_ledger){.call = call,
                          .collective = &fc_collectives[call->method->algorithm->collective],
                          .cuts = cuts};
    ledger->words = reduces(ledger) ? (call->ranks + 63) / 64 : 1;
    cut_array(ledger);
    if ((double)endpoints * (double)ledger->cells * (double)(8 * ledger->words + 4) > MOST_BYTES)
        return NULL;
    ledger->held = g_new0(uint64_t, place(ledger, endpoints, 0) + 1);
    ledger->aside = g_new0(uint64_t, place(ledger, endpoints, 0) + 1);
    ledger->last_step = g_new0(int, endpoints * ledger->cells + 1);
    for (size_t cell = 0; cell < ledger->cells; cell++) {
        int rank = 0, end = 0;
        for (find_holders(ledger, cell, false, &rank, &end); rank < end; rank++) {
            int bit = reduces(ledger) ? rank : 0;
            ledger->held[place(ledger, rank, cell) + bit / 64] = UINT64_C(1) << bit % 64;
        }
    }
    return g_steal_pointer(&ledger);
}

void fc_ledger_free(fc_ledger *ledger)
{
    g_array_unref(ledger->cuts);
    g_free(ledger->held);
    g_free(ledger->aside);
    g_free(ledger->last_step);
    g_free(ledger);
}

static const fc_piece NEWS = {{0, 1}, 0};

bool fc_ledger_read(const fc_ledger *ledger, int rank, const fc_piece *pieces, int count,
                    GArray *load, GString *fault)
{
    for (int i = 0; ledger->collective->before != FC_NOBODY && i < (is_barrier(ledger) ? 1 : count);
         i++) {
        fc_span span = is_barrier(ledger) ? NEWS.span : pieces[i].span;
        for (size_t cell = cell_at(ledger, span.offset);
             cut_at(ledger, cell) < span.offset + span.bytes; cell++) {
            uint64_t any = 0;
            for (size_t at = place(ledger, rank, cell); at < place(ledger, rank, cell + 1); at++) {
                uint64_t word = ledger->held[at] | ledger->aside[at];
                g_array_append_val(load, word);
                any |= word;
            }
            if (any)
                continue;
            fc_ledger_name_block(ledger, cut_at(ledger, cell), g_string_append(fault, "sends "));
            g_string_append(fault, ", which it does not have");
            return false;
        }
    }
    return true;
}

static int lowest_rank(size_t word, uint64_t bits)
{
    return (int)word * 64 + __builtin_ctzll(bits);
}

bool fc_ledger_write(fc_ledger *ledger, int rank, int step, fc_action action,
                     const fc_piece *pieces, int count, const GArray *load, GString *fault)
{
    const uint64_t *next = (const uint64_t *)(void *)load->data;
    for (int i = 0; load->len && i < (is_barrier(ledger) ? 1 : count); i++) {
        fc_span span = is_barrier(ledger) ? NEWS.span : pieces[i].span;
        for (size_t cell = cell_at(ledger, span.offset);
             cut_at(ledger, cell) < span.offset + span.bytes; cell++) {
            ledger->last_step[rank * ledger->cells + cell] = step;
            for (size_t word = 0, at = place(ledger, rank, cell); word < ledger->words;
                 word++, at++, next++) {
                if (action == FC_RECV && !is_barrier(ledger))
                    ledger->held[at] = ledger->aside[at] = 0;
                uint64_t twice = (ledger->held[at] | ledger->aside[at]) & *next;
                *(action == FC_RECV_TO_PASS_ON ? &ledger->aside[at] : &ledger->held[at]) |= *next;
                if (!twice || is_barrier(ledger))
                    continue;
                g_string_append_printf(fault, "adds rank %d's contribution to ",
                                       lowest_rank(word, twice));
                fc_ledger_name_block(ledger, cut_at(ledger, cell), fault);
                g_string_append(fault, " a second time");
                return false;
            }
        }
    }
    return true;
}

static bool settle_cell(const fc_ledger *ledger, int rank, size_t cell, GString *fault)
{
    bool scans = fc_collective_id_of(ledger->collective) == FC_SCAN;
    int wanted = !reduces(ledger) ? 1 : scans ? rank + 1 : ledger->call->ranks;
    for (size_t word = 0; word < ledger->words; word++) {
        int bits = CLAMP(wanted - 64 * (int)word, 0, 64);
        uint64_t held = ledger->held[place(ledger, rank, cell) + word];
        uint64_t wrong = held ^ (bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1);
        if (!wrong)
            continue;
        int other = lowest_rank(word, wrong), step = ledger->last_step[rank * ledger->cells + cell];
        g_string_append_printf(fault, "rank %d ends %s ", rank,
                               other < wanted ? "without" : "with");
        if (is_barrier(ledger)) {
            g_string_append_printf(fault, "having heard that rank %d has arrived", other);
            return false;
        }
        if (reduces(ledger))
            g_string_append_printf(fault, "rank %d's contribution to ", other);
        fc_ledger_name_block(ledger, cut_at(ledger, cell), fault);
        if (step)
            g_string_append_printf(fault, ", which it last received in step %d", step);
        else
            g_string_append(fault, ", which it receives in no step");
        return false;
    }
    return true;
}

bool fc_ledger_settle(const fc_ledger *ledger, GString *fault)
{
    int first_wrong = ledger->call->ranks;
    for (size_t cell = 0; ledger->collective->after != FC_NOBODY && cell < ledger->cells; cell++) {
        int rank = 0, end = 0;
        for (find_holders(ledger, cell, true, &rank, &end); rank < MIN(end, first_wrong); rank++) {
            size_t earlier = fault->len;
            if (!settle_cell(ledger, rank, cell, fault)) {
                g_string_erase(fault, 0, (gssize)earlier);
                first_wrong = rank;
            }
        }
    }
    return first_wrong == ledger->call->ranks;
}
