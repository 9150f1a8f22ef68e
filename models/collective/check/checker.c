/* Runs the steps of a call with synchronous sends, and moves the ledger's symbolic data as they
 * say. */
#include "models/collective/check/checker.h"

#include <string.h>

enum { MOST_PIECES = 1 << 24 };

typedef struct lane lane;

/* A send or a receive that a lane has posted. */
typedef struct {
    lane *owner;
    fc_message message;
    const fc_piece *pieces;
    int piece_count;
    GArray *payload;
    bool matched;
} posted_op;

struct lane {
    int rank, number;
    int steps;                 /* so far; only those with messages count */
    int previous_round, round; /* the latest round of its previous step, and of this one so far */
    int64_t next_step;
    fc_step step;
    posted_op *ops;
    int unmatched;
};

typedef struct {
    const fc_call *call;
    int endpoints, lanes_per_rank;
    lane *lanes;
    fc_ledger *ledger;
    GHashTable
        *waiting; /* for each connection, a GQueue of unmatched sends or of unmatched receives */
    GQueue runnable;
    fc_fault *fault;
    fc_check_listener *listener;
} checker;

static bool next_step(const checker *self, lane *own)
{
    fc_call call = *self->call;
    call.lane = own->number;
    do {
        if (!fc_call_step(&call, own->rank, own->next_step, &own->step)) {
            own->step.count = 0;
            return false;
        }
        own->next_step = own->step.next;
    } while (own->step.count == 0);
    own->steps++;
    return true;
}

/* A dry run that lists the offsets at which pieces start and end. NULL when there are too many.
 * `recent` filters out most repeats. */
static GArray *find_cuts(const checker *self)
{
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t recent[1024] = {0}, work = 0;
    for (int i = 0; i < self->endpoints * self->lanes_per_rank; i++) {
        lane *own = &self->lanes[i];
        while (work < MOST_PIECES && next_step(self, own)) {
            work += own->step.count + own->step.pieces->len;
            for (guint j = 0; j < 2 * own->step.pieces->len; j++) {
                fc_span span = g_array_index(own->step.pieces, fc_piece, j / 2).span;
                uint64_t cut = span.offset + j % 2 * span.bytes, *seen = &recent[cut % 1021];
                if (*seen != cut)
                    g_array_append_val(cuts, cut);
                *seen = cut;
            }
        }
        own->next_step = own->steps = own->step.count = 0;
    }
    return work < MOST_PIECES ? g_steal_pointer(&cuts) : NULL;
}

static fc_message_place place_of(const posted_op *one)
{
    return (fc_message_place){one->owner->rank, one->owner->steps, (int)(one - one->owner->ops)};
}

/* Appends "rank 1, step 2 (line 7)". Returns the line of the Lua file, or 0. */
static int name_place(const checker *self, fc_message_place place, GString *text)
{
    const fc_call *call = self->call;
    const fc_algorithm *algorithm = call->method->algorithm;
    int line =
        algorithm->line_of ? algorithm->line_of(call, place.rank, place.step, place.message) : 0;
    g_string_append_printf(text, "%s %d, step %d", place.rank < call->ranks ? "rank" : "switch",
                           place.rank, place.step);
    if (line)
        g_string_append_printf(text, " (line %d)", line);
    return line;
}

/* Puts the rank and the step before the text of the fault. Returns false. `own` may be NULL. */
static bool prefix_place(const checker *self, const lane *own)
{
    g_autoptr(GString) place = g_string_new(NULL);
    self->fault->line = name_place(self, self->fault->place, place);
    if (own && self->lanes_per_rank > 1)
        g_string_append_printf(place, " of lane %d", own->number);
    g_string_prepend(self->fault->text, g_string_append(place, ": ")->str);
    return false;
}

/* Appends "block 3 (1 KiB) to rank 2". A Lua algorithm is checked without real sizes, so it has
 * none. */
static void describe(const checker *self, const posted_op *one, GString *text)
{
    enum { MOST_NAMED = 3 };
    for (int i = 0; i < MIN(one->piece_count, MOST_NAMED); i++)
        fc_ledger_name_span(self->ledger, one->pieces[i].span,
                            g_string_append(text, i ? ", " : ""));
    g_string_append(text, one->piece_count > MOST_NAMED ? " and more"
                          : one->piece_count            ? ""
                                                        : "a message");
    if (!self->call->method->algorithm->line_of)
        g_string_append_printf(text, " (%s)", fc_format_size(one->message.bytes).text);
    g_string_append_printf(text, " %s rank %d", one->message.action == FC_SEND ? "to" : "from",
                           one->message.peer);
}

static bool match(checker *self, posted_op *send, posted_op *receive)
{
    bool same = send->piece_count == receive->piece_count;
    for (int i = 0; same && i < send->piece_count; i++)
        same = send->pieces[i].span.offset == receive->pieces[i].span.offset &&
               send->pieces[i].span.bytes == receive->pieces[i].span.bytes;
    if (!same) {
        GString *text = fc_fault_begin(self->fault, FC_FAULT_MISMATCH, place_of(receive));
        describe(self, receive, g_string_append(text, "expects "));
        name_place(self, place_of(send), g_string_append(text, ", but "));
        describe(self, send, g_string_append(text, " sends "));
        return prefix_place(self, receive->owner);
    }
    int round = MAX(send->owner->previous_round, receive->owner->previous_round) + 1;
    send->owner->round = MAX(send->owner->round, round);
    receive->owner->round = MAX(receive->owner->round, round);
    if (self->listener)
        self->listener->matched(
            self->listener, self->ledger,
            &(fc_matched_message){receive->owner->rank,
                                  round,
                                  receive->message,
                                  send->pieces,
                                  send->piece_count,
                                  send->payload,
                                  {send->owner->number, send->owner->steps},
                                  {receive->owner->number, receive->owner->steps}});
    receive->payload = g_steal_pointer(&send->payload);
    send->matched = receive->matched = true;
    if (--send->owner->unmatched == 0)
        g_queue_push_tail(&self->runnable, send->owner);
    if (--receive->owner->unmatched == 0)
        g_queue_push_tail(&self->runnable, receive->owner);
    return true;
}

static bool post(checker *self, posted_op *one)
{
    const fc_message *message = &one->message;
    int rank = one->owner->rank;
    bool sends = message->action == FC_SEND;
    uint64_t named = 0;
    for (int i = 0; i < one->piece_count; i++)
        named += one->pieces[i].span.bytes;
    if (message->peer < 0 || message->peer >= self->endpoints)
        g_string_printf(fc_fault_begin(self->fault, FC_FAULT_PROGRAM, place_of(one)),
                        "there is no rank %d", message->peer);
    else if (self->ledger && named != message->bytes)
        g_string_printf(fc_fault_begin(self->fault, FC_FAULT_PROGRAM, place_of(one)),
                        "a message of %s names %s of blocks", fc_format_size(message->bytes).text,
                        fc_format_size(named).text);
    else if (self->ledger && sends)
        fc_ledger_read(self->ledger, place_of(one), one->pieces, one->piece_count,
                       one->payload = g_array_new(FALSE, FALSE, sizeof(uint64_t)), self->fault);
    if (self->fault->text)
        return prefix_place(self, one->owner);
    uint64_t pair =
        (uint64_t)(sends ? rank : message->peer) * self->endpoints + (sends ? message->peer : rank);
    void *connection = GSIZE_TO_POINTER(pair * 65537 + message->channel * 256 + message->tag);
    GQueue *queue = g_hash_table_lookup(self->waiting, connection);
    if (!queue)
        g_hash_table_insert(self->waiting, connection, queue = g_queue_new());
    posted_op *other = g_queue_peek_head(queue);
    if (!other || (other->message.action == FC_SEND) == sends) {
        g_queue_push_tail(queue, one);
        return true;
    }
    g_queue_pop_head(queue);
    return match(self, sends ? one : other, sends ? other : one);
}

static void drop_ops(lane *own)
{
    for (int i = 0; own->ops && i < own->step.count; i++)
        g_clear_pointer(&own->ops[i].payload, g_array_unref);
    g_clear_pointer(&own->ops, g_free);
}

/* Writes to the ledger what the lane's finished step received, and posts its next step. */
static bool advance(checker *self, lane *own)
{
    for (int i = 0; self->ledger && own->ops && i < own->step.count; i++) {
        const posted_op *one = &own->ops[i];
        if (one->message.action != FC_SEND &&
            !fc_ledger_write(self->ledger, place_of(one), one->message.action, one->pieces,
                             one->piece_count, one->payload, self->fault))
            return prefix_place(self, own);
    }
    drop_ops(own);
    if (!next_step(self, own))
        return true;
    own->previous_round = own->round;
    own->unmatched = own->step.count;
    own->ops = g_new0(posted_op, own->step.count);
    for (guint i = self->ledger ? own->step.pieces->len : 0; i-- > 0;) {
        const fc_piece *piece = &g_array_index(own->step.pieces, fc_piece, i);
        own->ops[piece->message].pieces = piece;
        own->ops[piece->message].piece_count++;
    }
    for (int i = 0; i < own->step.count; i++) {
        own->ops[i].owner = own;
        own->ops[i].message = own->step.messages[i];
        if (!post(self, &own->ops[i]))
            return false;
    }
    return true;
}

static const posted_op *first_unmatched(const lane *own)
{
    const posted_op *one = own->ops;
    while (one->matched)
        one++;
    return one;
}

/* Returns whether any lane is stuck. It names the one in the earliest step, which is nearest to the
 * cause. */
static bool report_deadlock(const checker *self)
{
    const lane *first = NULL;
    for (int i = 0; i < self->endpoints * self->lanes_per_rank; i++)
        if (self->lanes[i].ops && (!first || self->lanes[i].steps < first->steps))
            first = &self->lanes[i];
    if (!first)
        return false;
    const posted_op *stuck = first_unmatched(first);
    const lane *peer = &self->lanes[stuck->message.peer * self->lanes_per_rank + first->number];
    bool sends = stuck->message.action == FC_SEND;
    GString *text = fc_fault_begin(self->fault, peer->ops ? FC_FAULT_DEADLOCK : FC_FAULT_UNANSWERED,
                                   place_of(stuck));
    describe(
        self, stuck,
        g_string_append(text, sends ? "deadlock in the send of " : "deadlock in the receive of "));
    g_string_append_printf(text, ", which %s to %s it",
                           peer->ops ? "never gets" : "finishes, and fails",
                           sends ? "receive" : "send");
    if (peer->ops) {
        const posted_op *other = first_unmatched(peer);
        name_place(self, place_of(other), g_string_append(text, ": "));
        describe(self, other,
                 g_string_append(text, other->message.action == FC_SEND ? " waits to send "
                                                                        : " waits for "));
    }
    return !prefix_place(self, first);
}

static void run(checker *self)
{
    if (self->listener && self->ledger)
        self->listener->begun(self->listener, self->ledger);
    for (int i = 0; i < self->endpoints * self->lanes_per_rank; i++)
        g_queue_push_tail(&self->runnable, &self->lanes[i]);
    while (self->runnable.length)
        if (!advance(self, g_queue_pop_head(&self->runnable)))
            return;
    if (!report_deadlock(self) && self->ledger &&
        !fc_ledger_check_result(self->ledger, self->fault) && self->fault->place.step)
        prefix_place(self, NULL);
}

void fc_check_call(fc_diagnostics *diagnostics, const fc_call *call, fc_check_listener *listener,
                   fc_fault *fault)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free);
    checker self = {.call = call,
                    .endpoints = call->ranks + fc_call_switches(call),
                    .lanes_per_rank = fc_call_lanes(call),
                    .waiting = waiting,
                    .fault = fault,
                    .listener = listener};
    int count = self.endpoints * self.lanes_per_rank;
    bool has_data = !listener || listener->begun;
    self.lanes = g_new0(lane, count);
    for (int i = 0; i < count; i++)
        self.lanes[i] =
            (lane){.rank = i / self.lanes_per_rank,
                   .number = i % self.lanes_per_rank,
                   .step.pieces = has_data ? g_array_new(FALSE, FALSE, sizeof(fc_piece)) : NULL};
    GArray *cuts = has_data ? find_cuts(&self) : NULL;
    g_autoptr(fc_ledger) ledger = self.ledger =
        cuts ? fc_ledger_new(call, self.endpoints, cuts) : NULL;
    if (ledger || !has_data)
        run(&self);
    else
        fc_fail(diagnostics, FC_NOWHERE,
                "%s on %d ranks has too many blocks or messages to check; use fewer ranks, "
                "or a smaller size",
                call->method->algorithm->name, call->ranks);
    for (int i = 0; i < count; i++) {
        drop_ops(&self.lanes[i]);
        g_free(self.lanes[i].step.messages);
        g_clear_pointer(&self.lanes[i].step.pieces, g_array_unref);
    }
    g_queue_clear(&self.runnable);
    g_free(self.lanes);
}
