/* Writes a lesson's walk through each of its named algorithms. */
#include "cli/report/lesson.h"

#include "base/names.h"
#include "cli/report/contest.h"
#include "cli/report/symbols.h"
#include "cli/report/table.h"
#include "sim/analysis/teach/story.h"

/* Explains the brackets and dots in a grid, for each kind of thing that its columns may stand for.
 */
static const char *marks_of(const char *columns)
{
    static const char *const marks[] = {
        "[ ] marks a finished block.",
        "[ ] marks those that it is to end with, and a dot one that it lacks.",
        "[ ] marks those that have arrived.", "[ ] marks a rank that may leave."};
    int index = fc_name_index(columns, "sums blocks parcels arrivals");
    return index < 0 ? NULL : marks[index];
}

static void write_grid(GString *out, const json_t *story, const json_t *grid)
{
    int kind = fc_name_index(fc_json_get_text(story, "columns"), "sums blocks parcels arrivals");
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    g_array_append_vals(columns, &(fc_column){"name", kind < 2 ? "  block" : "", FC_SHOW_TEXT}, 1);
    for (size_t i = 0; i < json_array_size(grid); i++) {
        const json_t *cells = json_array_get(grid, i),
                     *name = json_array_get(json_object_get(story, "rows"), i);
        json_t *row = json_pack("{so}", "name", json_sprintf("  %s", json_string_value(name)));
        for (size_t j = 0; j < json_array_size(cells); j++) {
            const json_t *cell = json_array_get(cells, j);
            const char *key = g_string_chunk_insert_const(texts, fc_format_count(j).text),
                       *holds = fc_json_get_text(cell, "holds");
            json_object_set_new(row, key,
                                json_is_true(json_object_get(cell, "finished"))
                                    ? json_sprintf("[%s]", holds)
                                    : json_string(*holds ? holds : "."));
            if (j + 1 == columns->len)
                g_array_append_vals(columns, &(fc_column){key, kind < 2 ? key : "", FC_SHOW_TEXT},
                                    1);
        }
        json_array_append_new(rows, row);
    }
    g_string_append(out, kind == 0 || kind == 1 ? "\n" : "");
    if (kind >= 0)
        fc_table_write(out, rows, (const fc_column *)(void *)columns->data, columns->len);
}

static void write_messages(GString *out, const json_t *messages)
{
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        uint64_t bytes = (uint64_t)fc_json_get_number(message, "bytes");
        g_string_append_printf(out, "  %2.0f -> %-2.0f  %s", fc_json_get_number(message, "from"),
                               fc_json_get_number(message, "to"),
                               fc_json_get_text(message, "carries"));
        if (bytes)
            g_string_append_printf(out, " (%s)", fc_format_size(bytes).text);
        g_string_append(out, json_is_true(json_object_get(message, "adds")) ? ", added\n" : "\n");
    }
}

static void write_story(GString *out, const json_t *story)
{
    const char *marks = marks_of(fc_json_get_text(story, "columns"));
    if (marks) {
        g_autofree char *symbols = fc_grid_symbols(story);
        fc_append_sentences(g_string_append_c(out, '\n'), "%s %s", symbols, marks);
        write_grid(g_string_append(out, "\nAt the start\n"), story,
                   json_object_get(story, "start"));
    }
    const json_t *steps = json_object_get(story, "steps");
    for (size_t i = 0; i < json_array_size(steps); i++) {
        g_string_append_printf(out, "\nStep %zu\n", i + 1);
        write_messages(out, json_object_get(json_array_get(steps, i), "messages"));
        write_grid(out, story, json_object_get(json_array_get(steps, i), "grid"));
    }
}

static void write_cost(GString *out, const json_t *lesson, const json_t *row)
{
    g_string_append_printf(out, "\nFormula    %s\n         = %s\n         = %s",
                           fc_json_get_text(row, "formula"),
                           fc_json_get_text(row, "formula_with_numbers"),
                           fc_format_time(fc_json_get_number(row, "formula_s")).text);
    double adding_s =
        fc_json_get_number(row, "gammas") * fc_json_get_number(row, "gamma_s_per_byte");
    if (json_object_get(lesson, "bytes"))
        g_string_append_printf(out, ": %s of latency, %s of sending",
                               fc_format_time(fc_json_get_number(row, "alphas") *
                                              fc_json_get_number(lesson, "alpha_s"))
                                   .text,
                               fc_format_time(fc_json_get_number(row, "betas") *
                                              fc_json_get_number(lesson, "beta_s_per_byte"))
                                   .text);
    if (adding_s > 0)
        g_string_append_printf(out, ", %s of adding", fc_format_time(adding_s).text);
    g_string_append_printf(out, "\nSimulated  %s\n",
                           fc_format_time(fc_json_get_number(row, "time_s")).text);
    if (json_object_get(row, "reason"))
        fc_append_sentences(g_string_append_c(out, '\n'), "The two differ because %s.",
                            fc_json_get_text(row, "reason"));
    g_autoptr(json_t) alone = json_pack("[O]", row);
    fc_symbols_append(out, fc_formula_symbols(alone));
}

static void write_walk(GString *out, const json_t *lesson, const json_t *row)
{
    const char *name = fc_json_get_text(row, "algorithm"), *idea = fc_json_get_text(row, "idea"),
               *fault = fc_json_get_text(row, "fault");
    bool is_lua = json_object_get(row, "passed");
    fc_append_sentences(g_string_append_c(out, '\n'), "%s: %s %s", name, idea ? idea : "",
                        fault    ? "This is what it does, as far as the checker can follow it."
                        : is_lua ? "The checker has proved it right. Its formula is counted "
                                   "from its steps on these ranks."
                                 : "");
    if (json_object_get(row, "story"))
        write_story(out, json_object_get(row, "story"));
    else if (fc_json_get_number(lesson, "ranks") > FC_MOST_TOLD_RANKS
                 ? !fault
                 : fc_json_get_number(row, "messages") > FC_MOST_TOLD_MESSAGES)
        fc_append_sentences(g_string_append_c(out, '\n'),
                            "Its %s messages in %s steps are not listed: that is done for up to %d "
                            "ranks and %s messages.",
                            fc_format_count((uint64_t)fc_json_get_number(row, "messages")).text,
                            fc_format_count((uint64_t)fc_json_get_number(row, "steps")).text,
                            FC_MOST_TOLD_RANKS, fc_format_count(FC_MOST_TOLD_MESSAGES).text);
    if (fault)
        fc_append_sentences(g_string_append_c(out, '\n'), "%s is wrong %s", name, fault);
    else
        write_cost(out, lesson, row);
}

void fc_lesson_platform_write(GString *out, const json_t *lesson)
{
    g_autoptr(GString) text = g_string_new(NULL);
    double ranks = fc_json_get_number(lesson, "ranks"), nodes = fc_json_get_number(lesson, "nodes");
    g_string_printf(text, "On %s: P = %.0f ranks", fc_json_get_text(lesson, "platform"), ranks);
    if (nodes < ranks)
        g_string_append_printf(text, " on N = %.0f node%s", nodes, nodes == 1 ? "" : "s");
    if (json_object_get(lesson, "root"))
        g_string_append_printf(text, " with root %.0f", fc_json_get_number(lesson, "root"));
    if (json_object_get(lesson, "bytes"))
        g_string_append_printf(text, ", and n = %s",
                               fc_format_size((uint64_t)fc_json_get_number(lesson, "bytes")).text);
    double beta = fc_json_get_number(lesson, "beta_s_per_byte");
    g_string_append_printf(text,
                           ". A message costs alpha = %s, and beta = %.4g ns for each byte (%s).",
                           fc_format_time(fc_json_get_number(lesson, "alpha_s")).text, beta * 1e9,
                           fc_format_bandwidth(1 / beta).text);
    const json_t *first = json_array_get(json_object_get(lesson, "algorithms"), 0);
    if (strstr(fc_json_get_text(first, "formula"), "gamma"))
        g_string_append_printf(text, " Adding a byte up costs gamma = %.4g ns.",
                               1e9 * fc_json_get_number(first, "gamma_s_per_byte"));
    fc_append_paragraph(out, text->str);
}

void fc_lesson_fallbacks_write(GString *out, const json_t *lesson)
{
    const json_t *fallbacks = json_object_get(lesson, "fallbacks"),
                 *rows = json_object_get(lesson, "algorithms");
    g_autoptr(json_t) conditions = json_array(), told = json_object();
    for (size_t i = 0; i < json_array_size(fallbacks) + json_array_size(rows); i++) {
        const json_t *row = i < json_array_size(fallbacks)
                                ? json_array_get(fallbacks, i)
                                : json_array_get(rows, i - json_array_size(fallbacks));
        const char *fallback = fc_json_get_text(row, "fallback"),
                   *requested = fc_json_get_text(row, "requested");
        if (!fallback || (!requested && json_object_get(told, fallback)))
            continue;
        g_string_append_c(out, '\n');
        if (requested)
            fc_append_sentences(out, "The library runs %s here instead of %s: %s.",
                                fc_json_get_text(row, "algorithm"), requested, fallback);
        else
            fc_append_sentences(out, "In a phase of %s, %s.", fc_json_get_text(row, "algorithm"),
                                fallback);
        if (requested)
            json_object_set_new(told, fallback, json_true());
        json_array_append_new(conditions, json_pack("{ss}", "fallback", fallback));
    }
    fc_symbols_append(out, fc_formula_symbols(conditions));
}

void fc_lesson_write(GString *out, const json_t *lesson)
{
    const json_t *rows = json_object_get(lesson, "algorithms");
    fc_append_sentences(out, "%s: %s", fc_json_get_text(lesson, "collective"),
                        fc_json_get_text(lesson, "goal"));
    if (json_object_get(lesson, "platform"))
        fc_lesson_platform_write(out, lesson);
    fc_lesson_fallbacks_write(out, lesson);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_true(json_object_get(json_array_get(rows, i), "named")))
            write_walk(out, lesson, json_array_get(rows, i));
    if (json_is_true(json_object_get(lesson, "compared")))
        fc_contest_write(out, lesson);
}
