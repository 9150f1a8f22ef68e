/* The registry of algorithms, as JSON and as the reference page. */
#include "cli/report/algorithms.h"

#include <string.h>

#include "base/text.h"
#include "models/collective/registry.h"

static json_t *list_aliases(const fc_algorithm *algorithm)
{
    json_t *list = json_array();
    g_auto(GStrv) words = fc_text_words(algorithm->aliases ? algorithm->aliases : "", " ");
    for (char **word = words; *word; word++)
        json_array_append_new(list, json_string(*word));
    return list;
}

static json_t *list_parameters(const fc_algorithm *algorithm)
{
    static const char *const names[] = {"segment", "radix", "window"};
    json_t *list = fc_algorithm_has_channels(algorithm)
                       ? json_pack("[sss]", "protocol", "channels", "segment")
                   : algorithm->nccl    ? json_pack("[s]", "pxn")
                   : algorithm->by_node ? json_pack("[s]", "within")
                                        : json_array();
    if (fc_algorithm_has_choice_between_nodes(algorithm))
        json_array_append_new(list, json_string("between"));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (algorithm->uses & 1 << i)
            json_array_append_new(list, json_string(names[i]));
    return list;
}

json_t *fc_algorithms_list(void)
{
    json_t *rows = json_array();
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        const fc_algorithm *one = *row;
        json_array_append_new(
            rows,
            json_pack("{ssssssso*sososs*ssss*}", "collective", fc_collectives[one->collective].name,
                      "name", one->name, "description", one->summary, "openmpi_number",
                      one->openmpi_number ? json_integer(one->openmpi_number) : NULL, "aliases",
                      list_aliases(one), "parameters", list_parameters(one), "needs", one->needs,
                      "cost", one->cost, "exact_when", one->exact));
    }
    return rows;
}

static void append_codes(GString *out, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        g_string_append_printf(out, "%s`%s`", i ? ", " : "",
                               json_string_value(json_array_get(list, i)));
}

static void append_row(GString *out, const json_t *row)
{
    const char *needs = fc_json_get_text(row, "needs"),
               *exact = fc_json_get_text(row, "exact_when");
    g_string_append_printf(out, "| `%s`", fc_json_get_text(row, "name"));
    if (json_object_get(row, "openmpi_number"))
        g_string_append_printf(out, " (%.0f)", fc_json_get_number(row, "openmpi_number"));
    g_string_append_printf(out, " | %s", fc_json_get_text(row, "description"));
    if (needs)
        g_string_append_printf(out, "; needs `%s`", needs);
    g_string_append_printf(out, " | `%s` | ", fc_json_get_text(row, "cost"));
    if (exact && strcmp(exact, "1") != 0)
        g_string_append_printf(out, "`%s`", exact);
    else
        g_string_append(out, exact ? "always" : "an estimate");
    append_codes(g_string_append(out, " | "), json_object_get(row, "parameters"));
    append_codes(g_string_append(out, " | "), json_object_get(row, "aliases"));
    g_string_append(out, " |\n");
}

void fc_algorithms_write_page(GString *out, const json_t *rows)
{
    g_string_append(
        out,
        "# Algorithms\n"
        "\n"
        "This page lists every algorithm of every collective, with its cost formula and its other "
        "names.\n"
        "`fabricast list algorithms --format markdown` writes it from the registry.\n"
        "\n"
        "For example, the first row says that `--algorithm ring` (or `4`, its number in Open MPI) "
        "takes\n"
        "`2(P-1)(alpha + n/P beta)`, plus the time of the additions. On 8 ranks, with 1 MB and a "
        "link of 1 us\n"
        "and 50 GB/s, that is 14 x (1 us + 2.5 us) = 49 us, which is what this command prints:\n"
        "\n"
        "    fabricast run --platform ideal --collective allreduce --algorithm ring --ranks 8 "
        "--size 1MB\n"
        "\n"
        "\"Exact when\" is the condition under which the simulated time on such a link equals the "
        "formula.\n"
        "\"Parameters\" are the keys that tune the algorithm. "
        "[Collectives](collectives.md#cost-formulas)\n"
        "defines the terms of the formulas.\n");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *collective = json_object_get(json_array_get(rows, i), "collective");
        if (i == 0 ||
            !json_equal(collective, json_object_get(json_array_get(rows, i - 1), "collective")))
            g_string_append_printf(out,
                                   "\n## %s\n\n| Name | What it does | Cost | Exact when | "
                                   "Parameters | Aliases |\n|---|---|---|---|---|---|\n",
                                   json_string_value(collective));
        append_row(out, json_array_get(rows, i));
    }
}
