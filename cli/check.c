/* fabricast check: proves that algorithms deliver the right blocks. */
#include <string.h>

#include "base/names.h"
#include "cli/command.h"
#include "cli/report/table.h"
#include "models/collective/check/checker.h"
#include "models/collective/registry.h"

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
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *fault = fc_json_get_text(row, "fault"), *needs = fc_json_get_text(row, "needs");
        g_autofree char *verdict =
            fault   ? g_strconcat("WRONG ", fault, NULL)
            : needs ? g_strconcat(fc_json_get_number(row, "cases") > 0 ? "correct where "
                                                                       : "not checked: it needs ",
                                  needs, NULL)
                    : g_strdup("correct");
        json_object_set_new(row, "verdict", json_string(verdict));
    }
    fc_table_write(out, rows, columns, G_N_ELEMENTS(columns));
}

/* The words may be a collective, an algorithm, or both, as two or as "allreduce/ring". */
static GPtrArray *select_algorithms(fc_invocation *invocation)
{
    fc_reader *reader = &invocation->reader;
    const fc_value *given = fc_value_get(invocation->flags, "collective");
    const fc_collective *collective = given ? fc_collective_read(reader, given) : NULL;
    g_autoptr(fc_value) name = fc_value_ref(fc_read_scalar(reader, invocation->flags, "algorithm"));
    g_autofree char *joined = g_strjoinv(" ", invocation->operands);
    g_auto(GStrv) words = g_strsplit_set(joined, " /:", -1);
    for (char **word = words; *word; word++) {
        g_autoptr(fc_value) value = fc_value_scalar(*word, FC_NOWHERE);
        if (!collective && (word[1] || name || fc_collective_find(*word)))
            collective = fc_collective_read(reader, value);
        else if (name)
            fc_reader_fail(reader, FC_NOWHERE,
                           "'%s' is one argument too many; name a collective and an algorithm",
                           *word);
        else
            name = g_steal_pointer(&value);
    }
    if (!collective && !name)
        fc_reader_fail(reader, FC_NOWHERE,
                       "fabricast check needs an algorithm, a collective or 'all'; see 'fabricast "
                       "check --help'");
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
        fc_reader_unknown(reader, name, "algorithm", known->str);
    return chosen;
}

static void check(fc_invocation *invocation)
{
    static const char *const fixable[] = {"size", "root", "segment", "radix", "window", "channels"};
    fc_reader *reader = &invocation->reader;
    g_autoptr(GPtrArray) chosen = select_algorithms(invocation);
    g_autoptr(fc_value) ranks =
        fc_series_read(reader, fc_value_get(invocation->flags, "ranks"), fc_parse_number);
    g_autoptr(fc_value) request = fc_value_new(FC_MAP, FC_NOWHERE);
    for (size_t i = 0; i < G_N_ELEMENTS(fixable); i++)
        fc_value_set(&request, fixable[i], fc_value_get(invocation->flags, fixable[i]));
    g_autoptr(json_t) rows = json_array();
    double cases = 0;
    for (guint i = 0; i < chosen->len && fc_reader_ok(reader); i++) {
        const fc_algorithm *algorithm = chosen->pdata[i];
        json_t *row = fc_check_algorithm(reader, algorithm, ranks, request);
        json_object_update_new(row, json_pack("{ss*}", "needs", algorithm->needs));
        cases += fc_json_get_number(row, "cases");
        if (json_object_get(row, "fault"))
            invocation->status = FC_EXIT_CHECK_FAILED;
        json_array_append_new(rows, row);
    }
    if (cases == 0 && json_array_size(rows))
        fc_reader_fail(reader, FC_NOWHERE,
                       "nothing was checked: the algorithm needs '%s'; give other ranks",
                       fc_json_get_text(json_array_get(rows, 0), "needs"));
    g_autoptr(json_t) document = json_pack("{sisO}", "version", 1, "checks", rows);
    if (fc_reader_ok(reader))
        fc_command_print(invocation, document, "checks", write_table);
}

const fc_command fc_command_check = {
    .name = "check",
    .operands = "[COLLECTIVE] ALGORITHM|all",
    .summary = "Prove that an algorithm delivers the right blocks and cannot deadlock",
    .examples = "Examples:\n  fabricast check allreduce rabenseifner\n  fabricast check bruck "
                "--ranks 6,7\n  fabricast check all\n",
    .flags = (const fc_flag *const[]){flags, fc_output_flags, NULL},
    .run = check,
};
