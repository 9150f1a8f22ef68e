/* fabricast check: proves that algorithms deliver the right blocks. */
#include <string.h>

#include "base/names.h"
#include "cli/progress.h"
#include "cli/report/table.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/registry.h"
#include "sim/analysis/check/cases.h"

static const fc_flag flags[] = {
    {"collective", "C", "Only this collective's algorithms", NULL},
    {"algorithm", "A", "The same as the argument", NULL},
    {"ranks", "N", "A number, several with commas, or a range (default: 1 to 33, 64 and 100)",
     NULL},
    {"size", "S", "One size (default: none, a few elements, and uneven blocks)", NULL},
    {"root", "RANK", "One root (default: the first, the middle and the last rank)", NULL},
    {"segment", "S", "One segment size", NULL},
    {"radix", "R", "One radix", NULL},
    {"window", "W", "One window", NULL},
    {"channels", "N", "One number of NCCL's channels", NULL},
    {0},
};

static void write_table(GString *out, const json_t *document)
{
    static const fc_column columns[] = {{"collective", "collective", FC_SHOW_TEXT},
                                        {"algorithm", "algorithm", FC_SHOW_TEXT},
                                        {"cases", "cases", FC_SHOW_COUNT},
                                        {"verdict", "verdict", FC_SHOW_TEXT}};
    g_autoptr(json_t) rows = json_deep_copy(json_object_get(document, "checks"));
    g_autoptr(GString) faults = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *fault = fc_json_get_text(row, "fault"), *needs = fc_json_get_text(row, "needs");
        bool is_unusable = fault && !json_object_get(row, "fault_ranks");
        if (fault && !is_unusable)
            fc_append_sentences(g_string_append_c(faults, '\n'), "%s is wrong %s",
                                fc_json_get_text(row, "algorithm"), fault);
        g_autofree char *verdict =
            fault   ? g_strdup(is_unusable ? "cannot be checked" : "WRONG")
            : needs ? g_strconcat(fc_json_get_number(row, "cases") > 0 ? "correct where "
                                                                       : "not checked: it needs ",
                                  needs, NULL)
                    : g_strdup("correct");
        json_object_set_new(row, "verdict", json_string(verdict));
    }
    fc_table_write(out, rows, columns, G_N_ELEMENTS(columns));
    g_string_append(out, faults->str);
}

typedef struct {
    const fc_collective *collective; /* NULL for any */
    fc_value *name;                  /* NULL for all */
    fc_value *files;
} selection;

static void read_word(fc_diagnostics *diagnostics, selection *self, const char *word, bool is_last)
{
    g_autoptr(fc_value) value = fc_value_scalar(word, FC_NOWHERE);
    if (!self->collective && (!is_last || self->name || fc_collective_find(word)))
        self->collective = fc_collective_read(diagnostics, value);
    else if (self->name)
        fc_fail(diagnostics, FC_NOWHERE,
                "'%s' is one argument too many; name a collective and an algorithm", word);
    else
        self->name = g_steal_pointer(&value);
}

/* The operands that are no Lua files may be a collective, an algorithm, or both: "allreduce ring"
 * or "allreduce/ring". */
static selection read_selection(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    const fc_value *given = fc_value_get(invocation->flags, "collective");
    selection self = {given ? fc_collective_read(diagnostics, given) : NULL,
                      fc_value_ref(fc_read_scalar(diagnostics, invocation->flags, "algorithm")),
                      fc_value_new(FC_LIST, FC_NOWHERE)};
    if (fc_is_lua_file(self.name))
        fc_value_append(self.files, NULL, g_steal_pointer(&self.name));
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; invocation->operands[i]; i++) {
        g_autoptr(fc_value) operand = fc_command_operand(invocation, i);
        if (fc_is_lua_file(operand))
            fc_value_append(self.files, NULL, g_steal_pointer(&operand));
        else
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", operand->text);
    }
    g_auto(GStrv) words = g_strsplit_set(joined->str, " /:", -1);
    for (char **word = words; *word; word++)
        read_word(diagnostics, &self, *word, !word[1]);
    if (!self.collective && !self.name && !fc_value_count(self.files))
        fc_fail(
            diagnostics, FC_NOWHERE,
            "fabricast check needs an algorithm, a Lua file, a collective or 'all'; see 'fabricast "
            "check --help'");
    return self;
}

static GPtrArray *select_built_in(fc_diagnostics *diagnostics, const fc_collective *collective,
                                  const fc_value *name)
{
    bool all = !name || fc_name_equal(name->text, "all");
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GString) known = g_string_new("all");
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        if (collective && (*row)->collective != fc_collective_id_of(collective))
            continue;
        if (fc_name_index((*row)->name, known->str) < 0)
            g_string_append_printf(known, " %s", (*row)->name);
        if (all || fc_algorithm_find((*row)->collective, name->text, false) == *row)
            g_ptr_array_add(chosen, (void *)*row);
    }
    if (name && chosen->len == 0)
        fc_fail_unknown(diagnostics, name, "algorithm", known->str);
    return chosen;
}

static json_t *check_one(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                         const fc_value *ranks, const fc_value *request)
{
    json_t *row = fc_check_algorithm(diagnostics, algorithm, ranks, request);
    json_object_update_new(row, json_pack("{ss*}", "needs", algorithm->needs));
    return row;
}

/* A file that cannot be checked still gets its row, so that one broken file does not hide the
 * verdicts on the others. Its error goes to `unusable`. */
static json_t *check_file(fc_diagnostics *diagnostics, fc_diagnostics *unusable,
                          const fc_value *name, const fc_collective *collective,
                          const fc_value *ranks, const fc_value *request)
{
    g_auto(fc_diagnostics) own = {0};
    g_autoptr(fc_lua_algorithm) algorithm = fc_lua_algorithm_load(&own, name, collective);
    g_autoptr(json_t) row = algorithm ? check_one(diagnostics, algorithm, ranks, request) : NULL;
    if (row && fc_json_get_number(row, "cases") == 0)
        fc_fail(&own, FC_NOWHERE, "%s: nothing was checked, since it needs '%s'", name->text,
                algorithm->needs ? algorithm->needs : "P > root");
    if (fc_is_ok(&own))
        return g_steal_pointer(&row);
    json_t *failed =
        json_pack("{ss*sosisbsoss}", "collective", collective ? collective->name : NULL,
                  "algorithm", fc_json_text(name->text), "cases", 0, "passed", false, "fault",
                  fc_json_text(own.error->message), "fault_kind", "unusable");
    if (!fc_is_ok(unusable))
        fc_warn(diagnostics, FC_NOWHERE, "%s", own.error->message);
    fc_diagnostics_take_error(unusable, &own);
    return failed;
}

/* Returns a row for each algorithm that was checked before any interruption or error. */
static json_t *check_all(fc_invocation *invocation, const GPtrArray *built_in,
                         const selection *asked, fc_diagnostics *unusable)
{
    static const char *const fixable[] = {"size", "root", "segment", "radix", "window", "channels"};
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    g_autoptr(fc_value) ranks =
        fc_series_read(diagnostics, fc_value_get(invocation->flags, "ranks"), fc_parse_number);
    g_autoptr(fc_value) request = fc_value_new(FC_MAP, FC_NOWHERE);
    for (size_t i = 0; i < G_N_ELEMENTS(fixable); i++)
        fc_value_set(&request, fixable[i], fc_value_get(invocation->flags, fixable[i]));
    json_t *rows = json_array();
    guint total = built_in->len + fc_value_count(asked->files);
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    for (guint i = 0; i < total && fc_is_ok(diagnostics) && fc_sweep_goes_on(&progress.options);
         i++) {
        g_autoptr(json_t) row =
            i < built_in->len
                ? check_one(diagnostics, built_in->pdata[i], ranks, request)
                : check_file(diagnostics, unusable, fc_value_item(asked->files, i - built_in->len),
                             asked->collective, ranks, request);
        if (fc_is_ok(diagnostics))
            json_array_append(rows, row);
    }
    fc_progress_end(&progress);
    if (invocation->stopped_by || !fc_is_ok(diagnostics))
        fc_command_end_early(invocation, json_array_size(rows), total, "checks");
    return rows;
}

static void check(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    selection asked = read_selection(invocation);
    g_autoptr(fc_value) name = asked.name, files = asked.files;
    g_autoptr(GPtrArray) built_in = name || !fc_value_count(files)
                                        ? select_built_in(diagnostics, asked.collective, name)
                                        : g_ptr_array_new();
    g_auto(fc_diagnostics) unusable = {0};
    g_autoptr(json_t) rows = check_all(invocation, built_in, &asked, &unusable);
    double cases = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        cases += fc_json_get_number(json_array_get(rows, i), "cases");
        if (json_object_get(json_array_get(rows, i), "fault"))
            invocation->status = FC_ERROR_CHECK;
    }
    const char *needs = fc_json_get_text(json_array_get(rows, 0), "needs");
    if (cases == 0 && built_in->len && !invocation->partial)
        fc_fail(diagnostics, FC_NOWHERE,
                "nothing was checked: the algorithm needs '%s'; give other ranks",
                needs ? needs : "P > root");
    g_autoptr(json_t) document = json_pack("{sisO}", "version", 1, "checks", rows);
    if (invocation->partial ? json_array_size(rows) > 0 : fc_is_ok(diagnostics))
        fc_command_print(invocation, document, "checks", write_table);
    fc_diagnostics_take_error(diagnostics, &unusable);
}

const fc_command fc_command_check = {
    .name = "check",
    .operands = "[COLLECTIVE] ALGORITHM|FILE.lua...|all",
    .summary = "Prove that an algorithm delivers the right blocks and cannot deadlock",
    .examples =
        "Examples:\n  fabricast check allreduce rabenseifner\n  fabricast check bruck "
        "--ranks 6,7\n  fabricast check allreduce mine.lua --format json\n  fabricast check all\n",
    .flags = (const fc_flag *const[]){flags, fc_output_flags, NULL},
    .run = check,
};
