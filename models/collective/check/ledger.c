/* The symbolic data of a call. A cell's value is a bit set, in `words` 64-bit words, of the ranks
 * that have contributed to it. Where nothing is reduced it is one bit. */
#include "models/collective/check/ledger.h"

#include <string.h>

#include "models/collective/patterns.h"

static const double MOST_BYTES = 0x1p30;

/* A receive that replaced a sum by one without some rank's contribution. That is a fault only if
 * the contribution never comes back. */
typedef struct {
    fc_message_place place;
    int lost;
} loss;

struct fc_ledger {
    const fc_call *call;
    const fc_collective *collective;
    GArray *cuts;
    size_t cells, words;
    uint64_t *held;
    uint64_t *to_pass_on; /* what a scan's rank passes on without adding it to its result */
    int *last_step;       /* the last step that wrote each cell of each rank */
    loss *losses;         /* the first loss in each cell */
};

static uint64_t cut_at(const fc_ledger *ledger, size_t cell)
{
    return g_array_index(ledger->cuts, uint64_t, cell);
}

size_t fc_ledger_cell_at(const fc_ledger *ledger, uint64_t offset)
{
    size_t low = 0, high = ledger->cuts->len - 1;
    while (low < high)
        if (cut_at(ledger, (low + high) / 2) < offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

static size_t word_index(const fc_ledger *ledger, int rank, size_t cell)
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

static void name_block(const fc_ledger *ledger, uint64_t offset, GString *text)
{
    uint64_t block = block_at(ledger, offset), ranks = ledger->call->ranks;
    if (ledger->collective->personal)
        g_string_append_printf(text, "the block from rank %d to rank %d", (int)(block / ranks),
                               (int)(block % ranks));
    else
        g_string_append_printf(text, "block %d", (int)block);
}

void fc_ledger_name_span(const fc_ledger *ledger, fc_span span, GString *text)
{
    uint64_t first = block_at(ledger, span.offset),
             last = block_at(ledger, span.offset + span.bytes - 1);
    if (first == last || ledger->collective->personal)
        name_block(ledger, span.offset, text);
    else
        g_string_append_printf(text, "blocks %d to %d", (int)first, (int)last);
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
    ledger->held = g_new0(uint64_t, word_index(ledger, endpoints, 0) + 1);
    ledger->to_pass_on = g_new0(uint64_t, word_index(ledger, endpoints, 0) + 1);
    ledger->last_step = g_new0(int, endpoints * ledger->cells + 1);
    ledger->losses = g_new0(loss, ledger->cells + 1);
    for (size_t cell = 0; cell < ledger->cells; cell++) {
        int rank = 0, end = 0;
        for (find_holders(ledger, cell, false, &rank, &end); rank < end; rank++) {
            int bit = reduces(ledger) ? rank : 0;
            ledger->held[word_index(ledger, rank, cell) + bit / 64] = UINT64_C(1) << bit % 64;
        }
    }
    return g_steal_pointer(&ledger);
}

void fc_ledger_free(fc_ledger *ledger)
{
    g_array_unref(ledger->cuts);
    g_free(ledger->held);
    g_free(ledger->to_pass_on);
    g_free(ledger->last_step);
    g_free(ledger->losses);
    g_free(ledger);
}

static const fc_piece BARRIER_PIECE = {{0, 1}, 0};

bool fc_ledger_read(const fc_ledger *ledger, fc_message_place sender, const fc_piece *pieces,
                    int count, GArray *payload, fc_fault *fault)
{
    for (int i = 0; ledger->collective->before != FC_NOBODY && i < (is_barrier(ledger) ? 1 : count);
         i++) {
        fc_span span = is_barrier(ledger) ? BARRIER_PIECE.span : pieces[i].span;
        for (size_t cell = fc_ledger_cell_at(ledger, span.offset);
             cut_at(ledger, cell) < span.offset + span.bytes; cell++) {
            uint64_t any = 0;
            for (size_t at = word_index(ledger, sender.rank, cell);
                 at < word_index(ledger, sender.rank, cell + 1); at++) {
                uint64_t word = ledger->held[at] | ledger->to_pass_on[at];
                g_array_append_val(payload, word);
                any |= word;
            }
            if (any)
                continue;
            GString *text = fc_fault_begin(fault, FC_FAULT_NOT_HELD, sender);
            name_block(ledger, cut_at(ledger, cell), g_string_append(text, "sends "));
            g_string_append(text, ", which it does not have");
            return false;
        }
    }
    return true;
}

static int lowest_rank(size_t word, uint64_t bits)
{
    return (int)word * 64 + __builtin_ctzll(bits);
}

static bool write_cell(fc_ledger *ledger, fc_message_place receiver, fc_action action, size_t cell,
                       const uint64_t *payload, fc_fault *fault)
{
    ledger->last_step[receiver.rank * ledger->cells + cell] = receiver.step;
    for (size_t word = 0, at = word_index(ledger, receiver.rank, cell); word < ledger->words;
         word++, at++) {
        if (action == FC_RECV && !is_barrier(ledger)) {
            uint64_t lost = ledger->held[at] & ~payload[word];
            if (lost && !ledger->losses[cell].place.step)
                ledger->losses[cell] = (loss){receiver, lowest_rank(word, lost)};
            ledger->held[at] = ledger->to_pass_on[at] = 0;
        }
        uint64_t twice = (ledger->held[at] | ledger->to_pass_on[at]) & payload[word];
        *(action == FC_RECV_TO_PASS_ON ? &ledger->to_pass_on[at] : &ledger->held[at]) |=
            payload[word];
        if (!twice || is_barrier(ledger))
            continue;
        GString *text = fc_fault_begin(fault, FC_FAULT_ADDED_TWICE, receiver);
        g_string_printf(text, "adds rank %d's contribution to ", lowest_rank(word, twice));
        name_block(ledger, cut_at(ledger, cell), text);
        g_string_append(text, " a second time");
        return false;
    }
    return true;
}

bool fc_ledger_write(fc_ledger *ledger, fc_message_place receiver, fc_action action,
                     const fc_piece *pieces, int count, const GArray *payload, fc_fault *fault)
{
    const uint64_t *next = (const uint64_t *)(void *)payload->data;
    for (int i = 0; payload->len && i < (is_barrier(ledger) ? 1 : count); i++) {
        fc_span span = is_barrier(ledger) ? BARRIER_PIECE.span : pieces[i].span;
        for (size_t cell = fc_ledger_cell_at(ledger, span.offset);
             cut_at(ledger, cell) < span.offset + span.bytes; cell++, next += ledger->words)
            if (!write_cell(ledger, receiver, action, cell, next, fault))
                return false;
    }
    return true;
}

/* One word of the value that a rank ends with, in a cell that it is to hold. */
static uint64_t wanted_word(const fc_ledger *ledger, int rank, size_t word)
{
    bool scans = fc_collective_id_of(ledger->collective) == FC_SCAN;
    int wanted = !reduces(ledger) ? 1 : scans ? rank + 1 : ledger->call->ranks;
    int bits = CLAMP(wanted - 64 * (int)word, 0, 64);
    return bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static void describe_wrong_result(const fc_ledger *ledger, int rank, size_t cell, int other,
                                  bool lacks, fc_fault *fault)
{
    int step = ledger->last_step[rank * ledger->cells + cell];
    GString *text = fc_fault_begin(fault, FC_FAULT_WRONG_RESULT, (fc_message_place){rank, 0, 0});
    g_string_printf(text, "rank %d ends %s ", rank, lacks ? "without" : "with");
    if (is_barrier(ledger)) {
        g_string_append_printf(text, "having heard that rank %d has arrived", other);
        return;
    }
    if (reduces(ledger))
        g_string_append_printf(text, "rank %d's contribution to ", other);
    name_block(ledger, cut_at(ledger, cell), text);
    if (step)
        g_string_append_printf(text, ", which it last received in step %d", step);
    else
        g_string_append(text, ", which it receives in no step");
}

/* Keeps the most useful fault: a lost contribution before a wrong result, the earlier of two
 * losses, and the lower rank of two wrong results. */
static void check_cell(const fc_ledger *ledger, int rank, size_t cell, fc_fault *fault)
{
    const loss *first = &ledger->losses[cell];
    for (size_t word = 0; word < ledger->words; word++) {
        uint64_t held = ledger->held[word_index(ledger, rank, cell) + word],
                 wanted = wanted_word(ledger, rank, word), wrong = held ^ wanted;
        bool is_lost = first->place.step && first->lost / 64 == (int)word &&
                       (wanted & ~held) >> first->lost % 64 & 1;
        bool has_loss = fault->text && fault->kind == FC_FAULT_OVERWRITTEN;
        if (is_lost && (!has_loss || first->place.step < fault->place.step)) {
            GString *text = fc_fault_begin(fault, FC_FAULT_OVERWRITTEN, first->place);
            name_block(ledger, cut_at(ledger, cell), g_string_append(text, "replaces "));
            g_string_append_printf(
                text, " by a copy without rank %d's contribution, which is then lost", first->lost);
        } else if (wrong && !has_loss && (!fault->text || rank < fault->place.rank)) {
            describe_wrong_result(ledger, rank, cell, lowest_rank(word, wrong),
                                  wanted & wrong & -wrong, fault);
        }
    }
}

bool fc_ledger_check_result(const fc_ledger *ledger, fc_fault *fault)
{
    for (size_t cell = 0; ledger->collective->after != FC_NOBODY && cell < ledger->cells; cell++) {
        int rank = 0, end = 0;
        for (find_holders(ledger, cell, true, &rank, &end); rank < end; rank++)
            check_cell(ledger, rank, cell, fault);
    }
    return !fault->text;
}

size_t fc_ledger_cells(const fc_ledger *ledger)
{
    return ledger->collective->before == FC_NOBODY ? 0 : ledger->cells;
}

fc_cell fc_ledger_cell(const fc_ledger *ledger, int rank, size_t cell)
{
    int first = 0, end = 0;
    find_holders(ledger, cell, true, &first, &end);
    return (fc_cell){is_barrier(ledger) ? 0 : block_at(ledger, cut_at(ledger, cell)),
                     cut_at(ledger, cell + 1) - cut_at(ledger, cell),
                     ledger->held[word_index(ledger, rank, cell)],
                     rank >= first && rank < end ? wanted_word(ledger, rank, 0) : 0};
}
