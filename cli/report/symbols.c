/* Says what the symbols of a lesson mean. Only those that appear are explained. */
#include "cli/report/symbols.h"

#include <string.h>

#include "cli/report/table.h"

typedef struct {
    const char *pattern, *meaning;
} symbol;

static char *explain(const char *text, const symbol *symbols, size_t count)
{
    GString *found = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (g_regex_match_simple(symbols[i].pattern, text, G_REGEX_MULTILINE, 0))
            g_string_append_printf(found, "%s%s", found->len ? " " : "", symbols[i].meaning);
    return g_string_free(found, FALSE);
}

/* Appends each condition that follows `introduction` in a sentence. */
static void add_conditions(GString *formulas, const char *sentence, const char *introduction)
{
    g_auto(GStrv) parts = g_strsplit(sentence ? sentence : "", introduction, -1);
    for (guint i = 1; i < g_strv_length(parts); i++)
        g_string_append_printf(formulas, "%.*s\n", (int)strcspn(parts[i], ";"), parts[i]);
}

char *fc_formula_symbols(const json_t *rows)
{
    static const symbol symbols[] = {
        {"\\bpow2\\b", "pow2(P) is the largest power of two up to P."},
        {"\\blog2\\b", "log2 is the logarithm to base 2."},
        {"\\bceil\\b", "ceil rounds up."},
        {"\\bfloor\\b", "floor rounds down."},
        {"%", "a % b is the remainder of a divided by b."},
        {"\\^", "a^b is a to the power b."},
        {"==", "== means equals."},
        {"!=", "!= means differs from."},
        {"[<>=].*alpha|alpha.*[<>=]", "A comparison counts 1 when it is true, and 0 when not."},
        {"\\bcount\\b", "count is the number of elements in all of the data."},
        {"\\b[sS]\\b", "The data goes in S segments of s bytes."},
        {"\\br\\b", "r is the radix, or the number of chains."},
        {"\\bw\\b", "w is the window: how many messages are posted at a time, or 0 for all."},
        {"\\b[kN]\\b", "There are N nodes with up to k ranks on each."}};
    g_autoptr(GString) formulas = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (json_object_get(row, "formula"))
            g_string_append_printf(formulas, "%s\n", fc_json_get_text(row, "formula"));
        add_conditions(formulas, fc_json_get_text(row, "reason"), " exact only where ");
        add_conditions(formulas, fc_json_get_text(row, "fallback"), " when ");
    }
    return explain(formulas->str, symbols, G_N_ELEMENTS(symbols));
}

char *fc_cause_symbols(const json_t *rows)
{
    static const symbol symbols[] = {
        {".", "Why a formula and the simulation differ:"},
        {"^congestion$", "\"congestion\" means that messages share links."},
        {"^estimate$", "\"estimate\" means that the formula is not exact here."},
        {"^eager$", "\"eager\" means that small sends do not wait for their receives, so steps "
                    "overlap."},
        {"^start-up$",
         "\"start-up\" means that the call copies its data before its first message."},
        {"^platform$", "\"platform\" means overheads, protocols or several kinds of link."}};
    g_autoptr(GString) causes = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_object_get(json_array_get(rows, i), "cause"))
            g_string_append_printf(causes, "%s\n",
                                   fc_json_get_text(json_array_get(rows, i), "cause"));
    return explain(causes->str, symbols, G_N_ELEMENTS(symbols));
}

/* Appends the text of every cell that lies anywhere inside `value`, a line each. */
static void add_cells(GString *cells, const json_t *value)
{
    if (json_object_get(value, "holds"))
        g_string_append_printf(cells, "%s\n", fc_json_get_text(value, "holds"));
    for (size_t i = 0; i < json_array_size(value); i++)
        add_cells(cells, json_array_get(value, i));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)value, key, member) add_cells(cells, member);
}

char *fc_grid_symbols(const json_t *story)
{
    static const symbol symbols[] = {
        {"^sums$", "Each cell says which ranks' contributions have been added into a rank's copy "
                   "of a block: 0+2 is the sum of rank 0's and rank 2's."},
        {"^blocks$", "Each cell shows a block that the rank holds."},
        {"^parcels$", "Each row lists the blocks that are at a rank: 2>0 goes from rank 2 to rank "
                      "0."},
        {"^arrivals$", "Each row says which ranks a rank knows to have arrived: 0+2 is ranks 0 and "
                       "2. It may leave once it has heard from all."},
        {"\\.\\.", "1..4 stands for ranks 1 to 4."},
        {" of ", "\"5 of 9\" counts the ranks where their list is too long."},
        {"%", "A percentage is the part of a block that has arrived."},
        {"~", "~ marks a block that a message has cut in two: all of it has the contributions "
              "shown, and a part of it has more."}};
    g_autoptr(GString) cells = g_string_new(fc_json_get_text(story, "columns"));
    add_cells(g_string_append_c(cells, '\n'), story);
    return explain(cells->str, symbols, G_N_ELEMENTS(symbols));
}

void fc_symbols_append(GString *out, char *paragraph)
{
    if (*paragraph)
        fc_append_paragraph(g_string_append_c(out, '\n'), paragraph);
    g_free(paragraph);
}
