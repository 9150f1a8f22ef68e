/* Reads GOAL schedules. */
#include "models/workload/replay/goal.h"

#include <inttypes.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

#define MOST_BYTES ((size_t)2 << 30)

typedef struct {
    fc_diagnostics *diagnostics;
    fc_schedule *schedule;
    const char *cursor, *line_start;
    int line;
    int rank;
    GHashTable *labels; /* of the current rank: label -> task + 1 */
    GString *word;
} parser;

static fc_position here(const parser *self)
{
    return (fc_position){self->schedule->file, self->line,
                         (int)(self->cursor - self->line_start) + 1};
}

static void expected(parser *self, const char *what)
{
    int length = (int)MIN(strcspn(self->cursor, "\n"), 24);
    if (length)
        fc_fail(self->diagnostics, here(self), "expected %s, not '%.*s'", what, length,
                self->cursor);
    else
        fc_fail(self->diagnostics, here(self), "the %s ends early; expected %s",
                *self->cursor ? "line" : "file", what);
}

static void step_over(parser *self)
{
    if (*self->cursor++ == '\n') {
        self->line++;
        self->line_start = self->cursor;
    }
}

/* Skips spaces and comments, and line ends too when `across_lines`. */
static void skip_space(parser *self, bool across_lines)
{
    for (char next; (next = *self->cursor);)
        if (next == ' ' || next == '\t' || (next == '\n' && across_lines)) {
            step_over(self);
        } else if (next == '/' && self->cursor[1] == '/') {
            self->cursor += strcspn(self->cursor, "\n");
        } else if (next == '/' && self->cursor[1] == '*') {
            const char *end = strstr(self->cursor + 2, "*/");
            if (!end)
                fc_fail(self->diagnostics, here(self), "this comment never ends; close it with */");
            while (*self->cursor && (!end || self->cursor < end + 2))
                step_over(self);
        } else {
            return;
        }
}

static bool take_symbol(parser *self, const char *symbol)
{
    skip_space(self, false);
    size_t length = strlen(symbol);
    bool found = g_ascii_strncasecmp(self->cursor, symbol, length) == 0;
    self->cursor += found ? length : 0;
    return found;
}

static void require(parser *self, const char *symbol, const char *what)
{
    if (!take_symbol(self, symbol))
        expected(self, what);
}

/* Reads a label into `word`. */
static bool take_label(parser *self)
{
    skip_space(self, false);
    const char *start = self->cursor;
    if (g_ascii_isalpha(*start))
        while (g_ascii_isalnum(*self->cursor) || *self->cursor == '_')
            self->cursor++;
    g_string_append_len(g_string_truncate(self->word, 0), start, self->cursor - start);
    return self->word->len > 0;
}

static uint64_t take_number(parser *self, const char *what, uint64_t most)
{
    skip_space(self, false);
    if (!g_ascii_isdigit(*self->cursor)) {
        expected(self, what);
        return 0;
    }
    fc_position at = here(self);
    uint64_t number = 0;
    bool fits = true;
    for (; g_ascii_isdigit(*self->cursor); self->cursor++)
        fits = fits && g_uint64_checked_mul(&number, number, 10) &&
               g_uint64_checked_add(&number, number, (uint64_t)(*self->cursor - '0'));
    if (fits && number <= most)
        return number;
    fc_fail(self->diagnostics, at, "this is too large for %s; the most is %" PRIu64, what, most);
    return 0;
}

static void read_message(parser *self, fc_task *task)
{
    bool sends = task->kind == FC_TASK_SEND;
    task->bytes = take_number(self, "a size in bytes", FC_MAX_MESSAGE_BYTES);
    require(self, "b", "'b' after the size, as in 1024b");
    require(self, sends ? "to" : "from", sends ? "'to' and a rank" : "'from' and a rank");
    task->peer = !sends && take_symbol(self, "-1")
                     ? FC_ANY_SOURCE
                     : (int)take_number(self, "a rank", (uint64_t)self->schedule->ranks - 1);
    if (take_symbol(self, "tag"))
        task->tag =
            take_symbol(self, "-1") ? FC_ANY_TAG : (uint32_t)take_number(self, "a tag", UINT32_MAX);
}

static void read_operation(parser *self, const char *label)
{
    fc_task task = {0};
    if (take_symbol(self, "send"))
        task.kind = FC_TASK_SEND;
    else if (take_symbol(self, "recv"))
        task.kind = FC_TASK_RECV;
    else if (take_symbol(self, "calc"))
        task.kind = FC_TASK_COMPUTE;
    else
        expected(self, label ? "send, recv or calc" : "send, recv, calc, a dependency or '}'");
    if (task.kind == FC_TASK_COMPUTE)
        task.seconds = (double)take_number(self, "a time in nanoseconds", UINT64_MAX) / 1e9;
    else
        read_message(self, &task);
    if (take_symbol(self, "cpu"))
        task.stream = (uint8_t)take_number(self, "a cpu", UINT8_MAX);
    if (task.kind != FC_TASK_COMPUTE && take_symbol(self, "nic"))
        task.nic = (uint8_t)take_number(self, "a nic", UINT8_MAX);
    fc_schedule_add(self->schedule, (fc_scheduled_task){task, label, self->rank, self->line},
                    FC_NO_TASK);
}

static const char *define_label(parser *self, fc_position at)
{
    char *label = g_string_chunk_insert(self->schedule->labels, self->word->str);
    if (g_hash_table_contains(self->labels, label))
        fc_warn(self->diagnostics, at, "the label '%s' is repeated, and keeps its first meaning",
                label);
    else
        g_hash_table_insert(self->labels, label, GUINT_TO_POINTER(self->schedule->tasks->len + 1));
    return label;
}

static uint32_t labelled_task(parser *self, fc_position at)
{
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(self->labels, self->word->str));
    if (!found)
        fc_fail(self->diagnostics, at, "rank %d has no label '%s' yet; define it above this line",
                self->rank, self->word->str);
    return found - 1;
}

static void read_dependency(parser *self, fc_position at, bool on_start)
{
    fc_dependency dependency = {.after = labelled_task(self, at), .on_start = on_start};
    skip_space(self, false);
    at = here(self);
    if (!take_label(self))
        expected(self, "a label");
    dependency.before = labelled_task(self, at);
    g_array_append_val(self->schedule->dependencies, dependency);
}

static void read_statement(parser *self)
{
    parser start = *self;
    bool labelled = take_label(self);
    if (labelled && take_symbol(self, ":")) {
        read_operation(self, define_label(self, here(&start)));
    } else if (labelled && take_symbol(self, "requires")) {
        read_dependency(self, here(&start), false);
    } else if (labelled && take_symbol(self, "irequires")) {
        read_dependency(self, here(&start), true);
    } else {
        *self = start;
        read_operation(self, NULL);
    }
    skip_space(self, false);
    if (*self->cursor && *self->cursor != '\n' && *self->cursor != '}')
        expected(self, "the end of the line (tag, cpu and nic come in that order)");
}

static void read_rank(parser *self, bool *seen)
{
    require(self, "rank", "'rank' and its number");
    fc_position at = here(self);
    self->rank = (int)take_number(self, "a rank", (uint64_t)self->schedule->ranks - 1);
    if (seen[self->rank])
        fc_fail(self->diagnostics, at, "rank %d has a second block; join the two", self->rank);
    seen[self->rank] = true;
    skip_space(self, true);
    require(self, "{", "'{'");
    g_hash_table_remove_all(self->labels);
    for (skip_space(self, true); fc_is_ok(self->diagnostics) && !take_symbol(self, "}");
         skip_space(self, true))
        read_statement(self);
}

/* The schedule ends with the last rank's block, unless blocks that it lacks follow out of order. */
static void read_ranks(parser *self)
{
    int ranks = self->schedule->ranks, blocks = 0;
    g_autofree bool *seen = g_new0(bool, ranks);
    for (skip_space(self, true); *self->cursor && fc_is_ok(self->diagnostics);
         skip_space(self, true)) {
        if (seen[ranks - 1] &&
            (blocks == ranks || g_ascii_strncasecmp(self->cursor, "rank", 4) != 0)) {
            fc_warn(self->diagnostics, here(self),
                    "the text after the last rank's block is ignored");
            return;
        }
        read_rank(self, seen);
        blocks++;
    }
    if (!seen[ranks - 1])
        fc_fail(self->diagnostics, here(self),
                "the file ends without a block for rank %d, so it "
                "may be cut short; an idle rank is 'rank %d { }'",
                ranks - 1, ranks - 1);
}

fc_schedule *fc_goal_read(fc_diagnostics *diagnostics, const char *path, bool header_only)
{
    g_autofree char *text =
        fc_is_ok(diagnostics) ? fc_text_read(path, MOST_BYTES, &diagnostics->error) : NULL;
    if (!text)
        return NULL;
    g_autoptr(fc_schedule) schedule = fc_schedule_new(path);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) word = g_string_new(NULL);
    parser self = {diagnostics, schedule, text, text, 1, 0, labels, word};
    skip_space(&self, true);
    require(&self, "num_ranks", "a GOAL schedule, which starts with 'num_ranks'");
    schedule->ranks = (int)take_number(&self, "the number of ranks", FC_MAX_RANKS);
    if (schedule->ranks == 0)
        fc_fail(diagnostics, here(&self), "a schedule needs at least one rank");
    if (!header_only && fc_is_ok(diagnostics))
        read_ranks(&self);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&schedule) : NULL;
}
