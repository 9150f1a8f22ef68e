/* Reads Open MPI's dynamic rules file: a stream of C integers, in which '#' starts a comment. */
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "models/platform/library.h"

/* By the ids of Open MPI's coll_base_functions.h: the name, the size that the rules look at, and
 * how many algorithms there are. */
static const struct {
    const char *name, *size;
    int algorithms;
} collectives[] = {
    {"allgather", "total", 6},
    {"allgatherv", "n", 5},
    {"allreduce", "n", 6},
    {"alltoall", "total", 5},
    {"alltoallv", "0", 2},
    {0},
    {"barrier", "0", 6},
    {"bcast", "n", 9},
    {0},
    {"gather", "total", 3},
    {0},
    {"reduce", "n", 7},
    {"reduce-scatter", "total", 4},
    {0},
    {"scan", "n", 2},
    {"scatter", "total", 3},
};

enum { COLLECTIVE_IDS = 22, MOST_RULES = 100000 };

typedef struct {
    fc_diagnostics *diagnostics;
    const char *cursor, *line_start;
    fc_position at;
} scanner;

static bool skip_blanks(scanner *self)
{
    for (bool comment = false; *self->cursor; self->cursor++) {
        comment = *self->cursor == '#' || (comment && *self->cursor != '\n');
        if (*self->cursor == '\n') {
            self->at.line++;
            self->line_start = self->cursor + 1;
        }
        if (!comment && !g_ascii_isspace(*self->cursor))
            break;
    }
    self->at.column = (int)(self->cursor - self->line_start) + 1;
    return *self->cursor;
}

static uint64_t next_number(scanner *self, const char *what, uint64_t most)
{
    if (!skip_blanks(self))
        fc_fail(self->diagnostics, self->at,
                "the file ends where %s should be; check the counts above", what);
    char *end = NULL;
    uint64_t number = g_ascii_strtoull(self->cursor, &end, 0);
    int length = (int)strcspn(self->cursor, " \t\n#");
    if (!g_ascii_isdigit(*self->cursor) || end != self->cursor + length || number > most)
        fc_fail(self->diagnostics, self->at, "'%.*s' cannot be %s; write a whole number up to %s",
                MIN(length, 40), self->cursor, what, fc_format_count(most).text);
    self->cursor += length;
    return fc_is_ok(self->diagnostics) ? number : 0;
}

static void set_number(fc_value **rule, const char *key, uint64_t number, fc_position at)
{
    fc_value_set_text(rule, key, fc_format_exact((double)number).text, at);
}

/* Open MPI takes the last entry whose ranks and size are not above the call's. Our rules take the
 * first that holds, so each entry goes before the earlier ones. The rules of the first communicator
 * size also cover smaller communicators. */
static void read_communicator(scanner *self, const char *size, int algorithms, bool first,
                              GQueue *rules)
{
    uint64_t ranks = next_number(self, "a communicator's size", INT_MAX),
             count = next_number(self, "the number of message rules", MOST_RULES), before = 0;
    for (uint64_t i = 0; i < count && fc_is_ok(self->diagnostics); i++) {
        uint64_t bytes = next_number(self, "a message size", INT64_MAX);
        fc_position at = self->at;
        if (i == 0 ? bytes != 0 : bytes < before)
            fc_fail(self->diagnostics, at, "a list's message sizes must start at 0 and ascend");
        before = bytes;
        fc_value *rule = fc_value_new(FC_MAP, at);
        g_autofree char *condition = g_strdup_printf(
            "P >= %.0f and %s >= %.0f", first ? 0 : (double)ranks, size, (double)bytes);
        fc_value_set_text(&rule, "if", condition, at);
        set_number(&rule, "use", next_number(self, "an algorithm's number", algorithms), at);
        uint64_t fan = next_number(self, "a fan-out", INT_MAX);
        set_number(&rule, "segment", next_number(self, "a segment size", FC_MAX_MESSAGE_BYTES), at);
        /* Only the chains of bcast and reduce use the fan-out. Both are algorithm 2 of 7 or more.
         */
        if (algorithms >= 7 && !strcmp(fc_value_get(rule, "use")->text, "2"))
            set_number(&rule, "radix", CLAMP(fan, 1, 32), at);
        g_queue_push_head(rules, rule);
    }
}

static void read_collective(scanner *self, fc_value **library)
{
    uint64_t id = next_number(self, "a collective's id", COLLECTIVE_IDS - 1);
    bool known = id < G_N_ELEMENTS(collectives) && collectives[id].name;
    if (!known)
        fc_warn(self->diagnostics, self->at,
                "skipped the rules of collective %d, which Fabricast does not simulate", (int)id);
    GQueue rules = G_QUEUE_INIT;
    uint64_t count = next_number(self, "the number of communicator sizes", MOST_RULES);
    for (uint64_t i = 0; i < count && fc_is_ok(self->diagnostics); i++)
        read_communicator(self, known ? collectives[id].size : "0",
                          known ? collectives[id].algorithms : INT_MAX, i == 0, &rules);
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, self->at);
    while (rules.length)
        fc_value_append(list, NULL, g_queue_pop_head(&rules));
    g_autofree char *key = known ? g_strconcat("overrides.", collectives[id].name, NULL) : NULL;
    if (key)
        fc_value_set(library, key, list);
}

void fc_rules_file_apply(fc_diagnostics *diagnostics, const fc_value *file, fc_value **rules)
{
    g_autofree char *path = fc_value_path(file);
    g_autofree char *text =
        fc_is_ok(diagnostics) ? fc_text_read(path, FC_MAX_YAML_BYTES, &diagnostics->error) : NULL;
    if (!text)
        return;
    scanner self = {diagnostics, text, text, {g_intern_string(path), 1, 1}};
    uint64_t count = next_number(&self, "the number of collectives", COLLECTIVE_IDS);
    for (uint64_t i = 0; i < count && fc_is_ok(diagnostics); i++)
        read_collective(&self, rules);
    if (fc_is_ok(diagnostics) && skip_blanks(&self))
        fc_warn(diagnostics, self.at,
                "the counts above end the rules here, so the rest has no effect");
}

int fc_rules_file_id(const char *collective, const char **size)
{
    for (int id = 0; id < (int)G_N_ELEMENTS(collectives); id++)
        if (g_strcmp0(collectives[id].name, collective) == 0) {
            *size = collectives[id].size;
            return id;
        }
    return -1;
}
