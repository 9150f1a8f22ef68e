/* Reads Open MPI's dynamic rules file. Its classic form is a stream of C integers, in which '#'
 * starts a comment. rules_json.c has the other form. */
#include <string.h>

#include "base/limits.h"
#include "base/text.h"
#include "models/platform/library.h"
#include "models/platform/rules_json.h"
#include "models/platform/tuned_rules.h"

#define VERSION_PREFIX "rule-file-version-"

enum { MOST_RULES = 100000, LATEST_VERSION = 2 };

typedef struct {
    fc_diagnostics *diagnostics;
    const char *cursor, *line_start;
    fc_position at;
    uint64_t version;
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

static void read_version(scanner *self)
{
    self->version = 1;
    if (!skip_blanks(self) ||
        g_ascii_strncasecmp(self->cursor, VERSION_PREFIX, strlen(VERSION_PREFIX)) != 0)
        return;
    if (self->at.line > 1 || self->at.column > 1 || !g_str_has_prefix(self->cursor, VERSION_PREFIX))
        fc_warn(self->diagnostics, self->at,
                "Open MPI reads the version only in lower case, at the very start of the file");
    self->cursor += strlen(VERSION_PREFIX);
    self->version = next_number(self, "the file's version", LATEST_VERSION);
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

/* From version 2, a rule may have a fifth number on the line of its fourth. In version 1 that
 * number starts whatever follows, which is hardly meant if it ends the line. */
static uint64_t read_requests(scanner *self)
{
    const char *next = skip_spaces(self->cursor);
    if (!g_ascii_isdigit(*next))
        return 0;
    if (self->version >= 2)
        return next_number(self, "a number of requests", INT_MAX);
    if (strchr("#\n", *skip_spaces(next + strspn(next, "0123456789"))))
        fc_warn(self->diagnostics, self->at,
                "a rule's fifth number counts only if the file starts with " VERSION_PREFIX "2");
    return 0;
}

static fc_tuned_choice read_choice(scanner *self, const fc_tuned_collective *collective)
{
    fc_tuned_choice choice = {.at = self->at};
    choice.algorithm =
        next_number(self, "an algorithm's number",
                    collective->name ? fc_tuned_last_algorithm(collective) : INT_MAX);
    choice.fan = next_number(self, "a fan-out", INT_MAX);
    choice.segment_bytes = next_number(self, "a segment size", FC_MAX_MESSAGE_BYTES);
    choice.requests = read_requests(self);
    return choice;
}

/* Open MPI takes the last entry whose ranks and size are not above the call's. Our rules take the
 * first that holds, so each entry goes before the earlier ones. The rules of the first communicator
 * size also cover smaller communicators. */
static void read_communicator(scanner *self, const fc_tuned_collective *collective, bool first,
                              GQueue *rules)
{
    uint64_t ranks = next_number(self, "a communicator's size", INT_MAX),
             count = next_number(self, "the number of message rules", MOST_RULES), before = 0;
    for (uint64_t i = 0; i < count && fc_is_ok(self->diagnostics); i++) {
        uint64_t bytes = next_number(self, "a message size", INT64_MAX);
        if (i == 0 ? bytes != 0 : bytes < before)
            fc_fail(self->diagnostics, self->at,
                    "a list's message sizes must start at 0 and ascend");
        before = bytes;
        fc_tuned_choice choice = read_choice(self, collective);
        if (!collective->name)
            continue;
        g_autofree char *condition = g_strdup_printf(
            "P >= %.0f and %s >= %.0f", first ? 0 : (double)ranks, collective->size, (double)bytes);
        g_queue_push_head(rules,
                          fc_tuned_rule_new(self->diagnostics, collective, condition, choice));
    }
}

static void read_collective(scanner *self, fc_value **library)
{
    const fc_tuned_collective *collective =
        &fc_tuned_collectives[next_number(self, "a collective's id", FC_TUNED_COLLECTIVE_IDS - 1)];
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, self->at);
    GQueue rules = G_QUEUE_INIT;
    uint64_t count = next_number(self, "the number of communicator sizes", MOST_RULES);
    for (uint64_t i = 0; i < count && fc_is_ok(self->diagnostics); i++)
        read_communicator(self, collective, i == 0, &rules);
    while (rules.length)
        fc_value_append(list, NULL, g_queue_pop_head(&rules));
    fc_tuned_rules_set(self->diagnostics, collective, list, library);
}

static void read_classic(scanner *self, fc_value **library)
{
    read_version(self);
    uint64_t count = next_number(self, "the number of collectives", FC_TUNED_COLLECTIVE_IDS);
    for (uint64_t i = 0; i < count && fc_is_ok(self->diagnostics); i++)
        read_collective(self, library);
    if (fc_is_ok(self->diagnostics) && skip_blanks(self))
        fc_warn(self->diagnostics, self->at,
                "the counts above end the rules here, so the rest has no effect");
}

void fc_rules_file_apply(fc_diagnostics *diagnostics, const fc_value *file, fc_value **rules)
{
    g_autofree char *path = fc_value_path(file);
    g_autofree char *text =
        fc_is_ok(diagnostics) ? fc_text_read(path, FC_MAX_YAML_BYTES, &diagnostics->error) : NULL;
    if (!text)
        return;
    scanner self = {diagnostics, text, text, .at = {g_intern_string(path), 1, 1}};
    if (skip_blanks(&self) && *self.cursor == '{')
        fc_rules_json_apply(diagnostics, path, rules);
    else if (*self.cursor == '/')
        fc_fail(diagnostics, self.at,
                "Open MPI's rules files have no comments that start with '/'; remove this one");
    else
        read_classic(&self, rules);
    /* tuned sees the whole communicator only with --mca coll ^han, so a rules file implies that. */
    if (fc_value_at(*rules, "terms.han"))
        fc_value_set_text(rules, "terms.han", "0", file->at);
}

int fc_rules_file_id(const char *collective, const char **size)
{
    for (int id = 0; id < FC_TUNED_COLLECTIVE_IDS; id++)
        if (g_strcmp0(fc_tuned_collectives[id].name, collective) == 0) {
            *size = fc_tuned_collectives[id].size;
            return id;
        }
    return -1;
}
