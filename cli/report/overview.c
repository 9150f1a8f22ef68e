/* The results of `validate` on many logs: a line for each kind of run, what comparing the runs
 * shows, and the verdict on a usual run. */
#include "cli/report/overview.h"

#include <math.h>

#include "cli/report/comparison.h"
#include "cli/report/findings.h"

/* The terminal has this many verdicts in full, and a page charts this many slow runs of each kind.
 */
enum { MOST_VERDICTS = 2, MOST_CHARTS = 3 };

static const fc_column columns[] = {
    {"collective", "test", FC_SHOW_TEXT},
    {"nodes", "nodes", FC_SHOW_COUNT},
    {"ranks", "ranks", FC_SHOW_COUNT},
    {"runs", "runs", FC_SHOW_COUNT},
    {"slow", "slow", FC_SHOW_COUNT},
    {"failed", "failed", FC_SHOW_COUNT},
    {"log_bytes", "size", FC_SHOW_SIZE},
    {"usual_s", "usual time", FC_SHOW_TIME},
    {"predicted_s", "predicted", FC_SHOW_TIME},
    {"verdict", "a usual run is", FC_SHOW_TEXT},
};

static bool is_of_kind(const json_t *curve, size_t kind)
{
    return json_object_get(curve, "kind") && fc_json_get_number(curve, "kind") == (double)kind;
}

/* The position of the curve whose time is nearest to the usual one, or -1. */
static int usual_curve(const json_t *curves, size_t kind)
{
    int best = -1;
    double least = INFINITY;
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *curve = json_array_get(curves, i);
        double distance = fabs(fc_json_get_number(curve, "relative_time") - 1);
        if (is_of_kind(curve, kind) && distance < least) {
            least = distance;
            best = (int)i;
        }
    }
    return best;
}

/* The row of a kind, with the prediction and the verdict of its usual run. */
static json_t *row_of(const json_t *document, size_t kind, const size_t *first_points)
{
    const json_t *curves = json_object_get(document, "curves");
    json_t *row = json_copy(json_array_get(json_object_get(document, "kinds"), kind));
    int usual = usual_curve(curves, kind);
    if (usual < 0)
        return row;
    const json_t *curve = json_array_get(curves, usual);
    for (size_t i = first_points[usual]; i < first_points[usual + 1]; i++) {
        json_t *point = json_array_get(json_object_get(document, "points"), i);
        if (json_equal(json_object_get(point, "log_bytes"), json_object_get(row, "log_bytes")))
            json_object_set(row, "predicted_s", json_object_get(point, "predicted_s"));
    }
    json_object_set(row, "verdict", json_object_get(curve, "verdict"));
    json_object_set_new(row, "curve", json_integer(usual));
    return row;
}

static double sum_of(const json_t *rows, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        sum += fc_json_get_number(json_array_get(rows, i), key);
    return sum;
}

/* What the suspects and the groups leave to be said. */
static void add_remainder(fc_report *report, const json_t *document)
{
    const json_t *kinds = json_object_get(document, "kinds");
    double left = sum_of(kinds, "unexplained"),
           bad = sum_of(kinds, "slow") + sum_of(kinds, "failed");
    bool has_hosts = fc_rows_any_have(json_object_get(document, "curves"), "hosts");
    if (fc_rows_largest(kinds, "runs") < 2)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "No test was run twice, so no hosts can be compared. To find a bad "
                           "host, run one test on pairs of hosts.");
    else if (bad == 0)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "No run is slower than the others of its kind, so there is no suspect.");
    else if (!has_hosts)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "These logs do not name their hosts. Name each file after its two, as "
                           "in node01_node02.log, to get suspects.");
    else if (left > 0)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "%.0f %sslow or failed run%s to no one host or part. Run %s again, "
                           "while nothing else is running.",
                           left, left < bad ? "other " : "", left == 1 ? " points" : "s point",
                           left == 1 ? "it" : "them");
    const char *hub = NULL;
    for (size_t i = 0; i < json_array_size(kinds) && !hub; i++)
        hub = fc_json_get_text(json_array_get(kinds, i), "host_in_every_run");
    if (hub)
        fc_report_add_text(report, FC_TEXT_LEAD,
                           "%s is in every run of a test, so a fault of its own would not show. "
                           "Run that test without it too.",
                           hub);
    if (fc_rows_any_true(kinds, "hosts_from_file_names"))
        fc_report_add_text(
            report, FC_TEXT_REMARK,
            "Where a log does not name its hosts, they are taken from its file's name.");
}

/* Verdicts that are not "as expected": of usual runs or, if there are none, of the other runs. */
static void add_verdicts(fc_report *report, const json_t *curves, const json_t *rows)
{
    g_autoptr(json_t) chosen = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (fc_json_get_text(row, "verdict") &&
            !g_str_equal(fc_json_get_text(row, "verdict"), "as expected"))
            json_array_append(chosen,
                              json_array_get(curves, (size_t)fc_json_get_number(row, "curve")));
    }
    g_autoptr(json_t) slower = fc_rows_where(curves, "verdict", "slower");
    bool are_usual = json_array_size(chosen) > 0;
    if (!are_usual && json_array_size(slower))
        json_array_append(chosen, json_array_get(slower, 0));
    for (size_t i = 0; i < MIN(json_array_size(chosen), MOST_VERDICTS); i++)
        fc_report_add_text(report, FC_TEXT_LEAD, "%s, %s: %s",
                           are_usual ? "A usual run" : "One of the slow runs",
                           fc_json_get_text(json_array_get(chosen, i), "log"),
                           fc_json_get_text(json_array_get(chosen, i), "text"));
}

static void add_charts(fc_report *report, const json_t *document, const json_t *rows,
                       const size_t *first_points)
{
    const json_t *curves = json_object_get(document, "curves");
    g_autofree int *charted = g_new0(int, json_array_size(rows) + 1);
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *curve = json_array_get(curves, i);
        size_t kind = (size_t)fc_json_get_number(curve, "kind");
        if (fc_json_get_number(json_array_get(rows, kind), "curve") == (double)i ||
            (json_is_true(json_object_get(curve, "slower_than_peers")) &&
             charted[kind]++ < MOST_CHARTS))
            fc_comparison_add_curve(report, document, i, first_points[i]);
    }
    report->part = FC_WHOLE_DOCUMENT;
}

void fc_overview_report(fc_report *report, const json_t *document)
{
    const json_t *curves = json_object_get(document, "curves"),
                 *kinds = json_object_get(document, "kinds");
    if (json_array_size(kinds) == 0) {
        fc_comparison_report(report, document);
        return;
    }
    g_autofree size_t *first_points = g_new0(size_t, json_array_size(curves) + 1);
    for (size_t i = 0; i < json_array_size(curves); i++)
        first_points[i + 1] =
            first_points[i] + (size_t)fc_json_get_number(json_array_get(curves, i), "points");
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(kinds); i++)
        json_array_append_new(rows, row_of(document, i, first_points));
    report->part = FC_WHOLE_DOCUMENT;
    fc_report_add_table(report, "Kinds of run", rows, columns, G_N_ELEMENTS(columns));
    fc_findings_report(report, document);
    add_remainder(report, document);
    if (report->is_for_page)
        add_charts(report, document, rows, first_points);
    else
        add_verdicts(report, curves, rows);
    if (!report->is_for_page)
        fc_report_add_text(report, FC_TEXT_REMARK,
                           "--overview false gives each log's table and verdict.");
}
