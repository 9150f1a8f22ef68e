/* The notes that follow a command's results: what they are compared with, and where to doubt them.
 */
#include "cli/report/notes.h"

#include "base/rows.h"
#include "base/units.h"
#include "models/workload/workload.h"

enum { MOST_COMPOSITIONS = 8, MOST_LOSSES = 8 };

void fc_notes_add_algorithms(fc_report *report, const json_t *rows)
{
    g_autoptr(json_t) seen = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *parts = fc_json_get_text(row, "parts");
        g_autofree char *composition =
            parts && json_array_size(rows) <= MOST_COMPOSITIONS
                ? g_strdup_printf("%s is %s", fc_json_get_text(row, "algorithm"), parts)
                : NULL;
        g_autofree char *inference =
            json_object_get(row, "inferred")
                ? g_strdup_printf("%s is inferred from the calibration's logs, and is not what the "
                                  "library's rules choose",
                                  fc_json_get_text(row, "algorithm"))
                : NULL;
        const char *own[] = {composition, fc_json_get_text(row, "fallback"), inference};
        for (size_t j = 0; j < G_N_ELEMENTS(own); j++)
            if (own[j] && !json_object_get(seen, own[j])) {
                fc_report_add_text(report, FC_TEXT_REMARK, "%s.", own[j]);
                json_object_set_new(seen, own[j], json_true());
            }
    }
}

static void note_baseline(fc_report *report, const json_t *baseline, const json_t *results)
{
    if (!baseline || fc_rows_largest(results, "speedup") == 0)
        return;
    const json_t *same = json_object_get(baseline, "same");
    size_t count = json_array_size(same);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "The baseline of %s is %s '%s'",
                    count ? "each speed-up" : "the speed-ups", fc_json_get_text(baseline, "key"),
                    fc_json_get_text(baseline, "value"));
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s",
                               i == 0          ? " with the same "
                               : i + 1 < count ? ", "
                                               : " and ",
                               json_string_value(json_array_get(same, i)));
    g_string_append(text, count ? ", so it changes by row." : ".");
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if ((*kind)->throughput_key && fc_rows_largest(results, (*kind)->throughput_key) > 0)
            g_string_append_printf(text, " %c%s is compared by its throughput.",
                                   g_ascii_toupper((*kind)->name[0]), (*kind)->name + 1);
    fc_report_add_text(report, FC_TEXT_NOTE, "%s", text->str);
}

static void note_losses(fc_report *report, const json_t *results)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *loser = json_array_get(results, i);
        if (json_object_get(loser, "loses_to") && (++count <= MOST_LOSSES || report->is_for_page))
            fc_report_add_text(report, FC_TEXT_NOTE,
                               "Despite its faster links, '%s' takes %s against the %s of '%s'. "
                               "The library picks %s "
                               "there; with %s held it takes %s.",
                               fc_json_get_text(loser, "point"),
                               fc_format_time(fc_json_get_number(loser, "time_s")).text,
                               fc_format_time(fc_json_get_number(loser, "loses_to_time_s")).text,
                               fc_json_get_text(loser, "loses_to"),
                               fc_json_get_text(loser, "new_choice"),
                               fc_json_get_text(loser, "held_choice"),
                               fc_format_time(fc_json_get_number(loser, "held_time_s")).text);
    }
    if (count > MOST_LOSSES && !report->is_for_page)
        fc_report_add_text(report, FC_TEXT_NOTE,
                           "The same befalls %zu more, which have a time under 'algorithm held'.",
                           count - MOST_LOSSES);
}

static void note_workloads(fc_report *report, const json_t *results)
{
    g_autoptr(json_t) rows = fc_rows_of_jobs(results);
    g_autofree const fc_workload_kind **kinds = fc_workload_kinds_of(results);
    for (const fc_workload_kind **kind = kinds; *kind; kind++) {
        g_autofree char *note = (*kind)->table.note ? (*kind)->table.note(rows) : NULL;
        if (note)
            fc_report_add_text(report, FC_TEXT_NOTE, "%s", note);
    }
}

static double range_factor(const json_t *result)
{
    return fc_json_get_number(result, "range_high_s") / fc_json_get_number(result, "range_low_s");
}

/* Names the measurement that would narrow a range most. */
static void note_measurement(fc_report *report, const json_t *results)
{
    const json_t *best = NULL;
    double most = 1;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        double gain = json_object_get(result, "measure_next")
                          ? range_factor(result) / fc_json_get_number(result, "narrowed_range")
                          : 0;
        best = gain > most ? result : best;
        most = MAX(most, gain);
    }
    if (best)
        fc_report_add_text(
            report, FC_TEXT_NOTE,
            "Calibrating on a log of %s would narrow a range from a factor of %.1f to %.1f.",
            fc_json_get_text(best, "measure_next"), range_factor(best),
            fc_json_get_number(best, "narrowed_range"));
}

void fc_notes_add_congestion(fc_report *report, const json_t *rows)
{
    if (fc_rows_largest(rows, "lossless_time_s") > 0)
        fc_report_add_text(
            report, FC_TEXT_NOTE,
            "Links are congested, and the platform has no network.flow_control. The time assumes "
            "congestion control ('fair'); 'if lossless' is with credits or PFC alone, which let "
            "congestion spread. The range covers both.");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *failure = fc_json_get_text(json_array_get(rows, i), "lossless_failure");
        if (!failure)
            continue;
        fc_report_add_text(report, FC_TEXT_NOTE,
                           "A congested run has its time and range only for a fabric with "
                           "congestion control. There is no answer for a lossless one: %s.",
                           failure);
        break;
    }
}

void fc_notes_add(fc_report *report, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    note_baseline(report, json_object_get(document, "baseline"), results);
    note_losses(report, results);
    note_workloads(report, results);
    note_measurement(report, results);
    fc_notes_add_congestion(report, results);
    if (fc_rows_any_true(results, "depends_on_seed") && fc_rows_largest(results, "repeat") == 0 &&
        !fc_rows_differ(results, "seed"))
        fc_report_add_text(report, FC_TEXT_NOTE,
                           "Hashed routes, placement, noise or skew depend on the seed; --repeat 5 "
                           "gives the least and the most.");
    if (fc_rows_any_true(results, "example_prices"))
        fc_report_add_text(
            report, FC_TEXT_NOTE,
            "The prices are examples, and no quotation. Put your own under 'prices'.");
}
