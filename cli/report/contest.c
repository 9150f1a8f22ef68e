/* Writes a lesson's comparison of algorithms. */
#include "cli/report/contest.h"

#include <math.h>

#include "base/names.h"
#include "base/units.h"

#include "base/rows.h"
#include "cli/report/symbols.h"
#include "cli/report/table.h"

static const double TIE = 1e-9;

static int compare_times(const void *left, const void *right)
{
    double a = fc_json_get_number(*(json_t *const *)left, "time_s"),
           b = fc_json_get_number(*(json_t *const *)right, "time_s");
    return (a > b * (1 + TIE)) - (b > a * (1 + TIE));
}

static void add_formula(json_t *listed, const json_t *row, const char *name_key)
{
    json_array_append_new(listed, json_pack("{sOsO}", "algorithm", json_object_get(row, name_key),
                                            "formula", json_object_get(row, "formula")));
}

static void write_ranking(GString *out, const json_t *lesson)
{
    static const fc_column columns[] = {{"algorithm", "algorithm", FC_SHOW_TEXT},
                                        {"steps", "steps", FC_SHOW_COUNT},
                                        {"bytes_per_rank", "bytes a rank", FC_SHOW_SIZE},
                                        {"formula_s", "formula", FC_SHOW_TIME},
                                        {"time_s", "simulated", FC_SHOW_TIME},
                                        {"cause", "differ by", FC_SHOW_TEXT}},
                           formulas[] = {{"algorithm", "algorithm", FC_SHOW_TEXT},
                                         {"formula", "formula", FC_SHOW_TEXT}};
    g_autoptr(json_t) ranked = fc_rows_sorted(json_object_get(lesson, "algorithms"), compare_times);
    fc_table_write(g_string_append(out, "\nThe fastest first:\n\n"), ranked, columns,
                   G_N_ELEMENTS(columns));
    fc_symbols_append(out, fc_cause_symbols(ranked));
    g_autoptr(json_t) listed = json_array();
    for (size_t i = 0; i < json_array_size(ranked); i++)
        add_formula(listed, json_array_get(ranked, i), "algorithm");
    const json_t *fallbacks = json_object_get(lesson, "fallbacks");
    for (size_t i = 0; i < json_array_size(fallbacks); i++)
        add_formula(listed, json_array_get(fallbacks, i), "requested");
    fc_table_write(g_string_append_c(out, '\n'), listed, formulas, G_N_ELEMENTS(formulas));
    fc_symbols_append(out, fc_formula_symbols(listed));
}

static void write_bounds(GString *out, const json_t *lesson)
{
    const json_t *bounds = json_object_get(lesson, "bounds");
    if (!bounds)
        return;
    g_autofree char *bytes =
        g_strdup_printf(" Some rank must send or receive %s (%s), unless switches do the work.",
                        fc_format_size((uint64_t)fc_json_get_number(bounds, "bytes_per_rank")).text,
                        fc_format_time(fc_json_get_number(bounds, "bytes_s")).text);
    fc_append_sentences(
        g_string_append_c(out, '\n'),
        "Lower bounds: with one message at a time for each rank, it takes %.0f step%s (%s).%s",
        fc_json_get_number(bounds, "steps"), fc_json_get_number(bounds, "steps") == 1 ? "" : "s",
        fc_format_time(fc_json_get_number(bounds, "steps_s")).text,
        json_object_get(lesson, "bytes") ? bytes : "");
}

/* "a, b and c". The caller frees it. */
static char *join_names(const json_t *names)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(names); i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                           ? ""
                               : i + 1 < json_array_size(names) ? ", "
                                                                : " and ",
                               json_string_value(json_array_get(names, i)));
    return g_string_free(text, FALSE);
}

static void add_to_group(json_t *groups, const char *key, json_t *member)
{
    if (!json_object_get(groups, key))
        json_object_set_new(groups, key, json_array());
    json_array_append(json_object_get(groups, key), member);
}

static fc_label count_of(const json_t *row, const char *key)
{
    return fc_format_count((uint64_t)fc_json_get_number(row, key));
}

static void write_pairs(GString *out, const json_t *pairs)
{
    static const fc_column columns[] = {{"faster", "faster below", FC_SHOW_TEXT},
                                        {"crossover", "crossover", FC_SHOW_COUNT},
                                        {"slower", "faster above", FC_SHOW_TEXT}};
    static const char *const verbs[] = {"beats", "beats or ties with", "ties with"};
    g_autoptr(json_t) crossovers = json_array(), claims = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *pair = json_array_get(pairs, i);
        const char *always = fc_json_get_text(pair, "always");
        if (always) {
            g_autofree char *claim =
                g_strdup_printf("%s %s", fc_json_get_text(pair, "faster"),
                                verbs[fc_name_index(always, "wins wins-or-ties ties")]);
            add_to_group(claims, claim, json_object_get(pair, "slower"));
            continue;
        }
        json_t *row = json_copy(pair);
        json_object_set_new(row, "crossover",
                            json_sprintf("%s bytes", count_of(pair, "crossover_bytes").text));
        json_array_append_new(crossovers, row);
    }
    if (json_array_size(crossovers))
        fc_table_write(g_string_append(out, "\nWhere the formulas cross over:\n\n"), crossovers,
                       columns, G_N_ELEMENTS(columns));
    g_string_append(out, json_object_size(claims) ? "\nBy the formulas, at every size:\n" : "");
    const char *claim = NULL;
    json_t *losers = NULL;
    json_object_foreach(claims, claim, losers)
    {
        g_autofree char *names = join_names(losers);
        fc_append_sentences(out, "- %s %s.", claim, names);
    }
}

static void write_winners(GString *out, const json_t *winners)
{
    g_string_append(out, "\nThe winner by the formulas:\n");
    for (size_t i = 0; i < json_array_size(winners); i++) {
        const json_t *range = json_array_get(winners, i);
        g_autofree char *names = join_names(json_object_get(range, "algorithms"));
        if (json_object_get(range, "to_bytes"))
            fc_append_sentences(out, "- up to %s bytes: %s", count_of(range, "to_bytes").text,
                                names);
        else
            fc_append_sentences(out, "- %s: %s", i ? "above that" : "at every size", names);
    }
}

/* Whether the library ran another algorithm at this size than the one of the point's row. */
static bool is_fallback(const json_t *point)
{
    return json_object_get(point, "requested");
}

static json_t *row_name_of(const json_t *point)
{
    return json_object_get(point, is_fallback(point) ? "requested" : "algorithm");
}

/* The points at which each algorithm ran as itself. */
static json_t *without_fallbacks(const json_t *sizes)
{
    json_t *kept = json_array();
    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (!is_fallback(json_array_get(sizes, i)))
            json_array_append(kept, json_array_get(sizes, i));
    return kept;
}

static bool is_least(const json_t *sizes, const json_t *point, const char *key)
{
    double least = fc_json_get_number(point, key);
    for (size_t i = 0; i < json_array_size(sizes); i++)
        if (!is_fallback(json_array_get(sizes, i)) &&
            json_equal(json_object_get(json_array_get(sizes, i), "bytes"),
                       json_object_get(point, "bytes")))
            least = MIN(least, fc_json_get_number(json_array_get(sizes, i), key));
    return fc_json_get_number(point, key) <= least * (1 + TIE);
}

static json_t *time_cell(const json_t *sizes, const json_t *point)
{
    double time_s = fc_json_get_number(point, "time_s");
    return json_sprintf("%s%s", is_least(sizes, point, "time_s") ? "*" : "",
                        fc_format_time(time_s).text);
}

static bool is_congested(const json_t *point)
{
    return g_strcmp0(fc_json_get_text(point, "cause"), "congestion") == 0;
}

static double time_over_formula(const json_t *point)
{
    return fc_json_get_number(point, "time_s") / fc_json_get_number(point, "formula_s");
}

static json_t *ratio_cell(const json_t *sizes G_GNUC_UNUSED, const json_t *point)
{
    return json_sprintf("%s%.2fx", is_congested(point) ? "!" : "", time_over_formula(point));
}

/* The points come size by size, and each size has the same algorithms in the same order. */
static size_t count_algorithms(const json_t *sizes)
{
    size_t count = 1;
    while (count < json_array_size(sizes) && !json_equal(row_name_of(json_array_get(sizes, count)),
                                                         row_name_of(json_array_get(sizes, 0))))
        count++;
    return count;
}

/* A row for each algorithm and a column for each size, a few sizes to a table. */
static void write_by_size(GString *out, const json_t *sizes,
                          json_t *(*cell)(const json_t *sizes, const json_t *point))
{
    enum { MOST_COLUMNS = 7 };
    size_t algorithms = count_algorithms(sizes);
    for (size_t first = 0; first < json_array_size(sizes); first += MOST_COLUMNS * algorithms) {
        fc_label headings[MOST_COLUMNS];
        fc_column columns[1 + MOST_COLUMNS] = {{"algorithm", "algorithm", FC_SHOW_TEXT}};
        g_autoptr(json_t) rows = json_array();
        size_t count = MIN(json_array_size(sizes) - first, MOST_COLUMNS * algorithms);
        for (size_t i = 0; i < count; i++) {
            const json_t *point = json_array_get(sizes, first + i);
            fc_label *heading = &headings[i / algorithms];
            *heading = fc_format_size((uint64_t)fc_json_get_number(point, "bytes"));
            columns[1 + i / algorithms] = (fc_column){heading->text, heading->text, FC_SHOW_TIME};
            if (i < algorithms)
                json_array_append_new(rows, json_pack("{sO}", "algorithm", row_name_of(point)));
            json_object_set_new(json_array_get(rows, i % algorithms), heading->text,
                                is_fallback(point) ? json_string("fallback") : cell(sizes, point));
        }
        fc_table_write(g_string_append_c(out, '\n'), rows, columns, 1 + count / algorithms);
    }
}

/* Reports each size at which the simulation has another winner than the formulas. Of the two
 * algorithms, the one that is further from its formula is given as the reason. */
static void write_upsets(GString *out, const json_t *all_sizes)
{
    g_autoptr(json_t) sizes = without_fallbacks(all_sizes), upsets = json_object(),
                      blamed = json_array();
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *winner = json_array_get(sizes, i), *favourite = NULL;
        for (size_t j = 0; j < json_array_size(sizes); j++) {
            const json_t *other = json_array_get(sizes, j);
            if (json_equal(json_object_get(other, "bytes"), json_object_get(winner, "bytes")) &&
                is_least(sizes, other, "formula_s") &&
                (!favourite || is_least(sizes, other, "time_s")))
                favourite = other;
        }
        if (!is_least(sizes, winner, "time_s") || is_least(sizes, favourite, "time_s"))
            continue;
        const json_t *off =
            fabs(log(time_over_formula(winner))) > fabs(log(time_over_formula(favourite)))
                ? winner
                : favourite;
        g_autofree char *upset = g_strdup_printf(
            "%s beats %s, against the formulas. The formula of %s is off because %s",
            fc_json_get_text(winner, "algorithm"), fc_json_get_text(favourite, "algorithm"),
            fc_json_get_text(off, "algorithm"),
            is_congested(off) || !json_object_get(off, "reason") ? "messages share links"
                                                                 : fc_json_get_text(off, "reason"));
        g_autoptr(json_t) size =
            json_string(fc_format_size((uint64_t)fc_json_get_number(winner, "bytes")).text);
        if (!json_object_get(off, "reason"))
            continue;
        add_to_group(upsets, upset, size);
        json_array_append(blamed, (json_t *)off);
    }
    const char *upset = NULL;
    json_t *where = NULL;
    json_object_foreach(upsets, upset, where)
    {
        g_autofree char *names = join_names(where);
        fc_append_sentences(g_string_append_c(out, '\n'), "At %s, %s.", names, upset);
    }
    fc_symbols_append(out, fc_formula_symbols(blamed));
}

static void write_congestion(GString *out, const json_t *sizes)
{
    const json_t *worst = NULL;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *point = json_array_get(sizes, i);
        if (is_congested(point) && (!worst || time_over_formula(point) >= time_over_formula(worst)))
            worst = point;
    }
    g_string_append_c(out, '\n');
    if (!worst)
        fc_append_paragraph(out, "Congestion makes no formula wrong here.");
    else
        fc_append_sentences(
            out,
            "The formulas give every message a path to itself. They are furthest off for %s at %s, "
            "where %s. Flows share links fairly here; network.flow_control: lossless lets "
            "congestion spread.",
            fc_json_get_text(worst, "algorithm"),
            fc_format_size((uint64_t)fc_json_get_number(worst, "bytes")).text,
            fc_json_get_text(worst, "reason"));
}

/* Says once for each fallback at which of the compared sizes it happens. */
static void write_fallbacks(GString *out, const json_t *sizes)
{
    g_autoptr(json_t) groups = json_object(), shown = json_array();
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        json_t *point = json_array_get(sizes, i);
        g_autoptr(json_t) size =
            json_string(fc_format_size((uint64_t)fc_json_get_number(point, "bytes")).text);
        if (!is_fallback(point))
            continue;
        add_to_group(groups, fc_json_get_text(point, "fallback"), size);
        json_array_append(shown, point);
    }
    const char *fallback = NULL;
    json_t *where = NULL;
    json_object_foreach(groups, fallback, where)
    {
        g_autofree char *names = join_names(where);
        fc_append_sentences(g_string_append_c(out, '\n'), "The fallback at %s: %s.", names,
                            fallback);
    }
    fc_symbols_append(out, fc_formula_symbols(shown));
}

void fc_contest_write(GString *out, const json_t *lesson)
{
    const json_t *sizes = json_object_get(lesson, "sizes");
    write_ranking(out, lesson);
    write_bounds(out, lesson);
    if (!sizes)
        return;
    write_pairs(out, json_object_get(lesson, "pairs"));
    write_winners(out, json_object_get(lesson, "winners"));
    write_by_size(g_string_append(out, "\nSimulated, with * at the fastest:\n"), sizes, time_cell);
    write_fallbacks(out, sizes);
    write_upsets(out, sizes);
    if (!json_is_true(json_object_get(lesson, "platform_given")))
        return;
    write_by_size(
        g_string_append(
            out, "\nSimulated time over the formula's, with ! where congestion is the cause:\n"),
        sizes, ratio_cell);
    write_congestion(out, sizes);
}

void fc_contest_notes_write(GString *out, const json_t *lesson)
{
    const json_t *sizes = json_object_get(lesson, "sizes");
    write_fallbacks(out, sizes);
    write_upsets(out, sizes);
    if (sizes && json_is_true(json_object_get(lesson, "platform_given")))
        write_congestion(out, sizes);
    write_bounds(out, lesson);
}
