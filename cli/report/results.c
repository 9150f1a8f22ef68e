/* The results of `run`, as a table for people. What all rows share goes into a heading. */
#include "cli/report/results.h"

#include <stdbool.h>
#include <string.h>

#include "cli/report/subjects.h"
#include "cli/report/training.h"

/* From here on, real switches' queues and flow control matter. */
static const double HEAVY_CONGESTION = 1.5;

enum { MOST_RANK_TIMES = 32 };

static const fc_column findings[] = {
    {"bytes", "size", FC_SHOW_SIZE},
    {"label", "algorithm", FC_SHOW_TEXT},
    {"protocol", "protocol", FC_SHOW_TEXT},
    {"channels", "channels", FC_SHOW_COUNT},
    {"segment", "segment", FC_SHOW_SIZE},
    {"time_s", "time", FC_SHOW_TIME},
    {"bias", "bias", FC_SHOW_ERROR},
    {"time_min_s", "least", FC_SHOW_TIME},
    {"time_max_s", "most", FC_SHOW_TIME},
    {"speedup", "speed-up", FC_SHOW_FACTOR},
    {"cost", "cost", FC_SHOW_MONEY},
    {"slowdown", "slowdown", FC_SHOW_FACTOR},
    {"steps_per_s", "steps/s", FC_SHOW_RATE},
    {"compute_s", "compute", FC_SHOW_TIME},
    {"mpi_time_s", "inside MPI", FC_SHOW_TIME},
    {"communication_s", "communication", FC_SHOW_TIME},
    {"gpu_access_s", "GPU access", FC_SHOW_TIME},
    {"transfer_s", "transfer alone", FC_SHOW_TIME},
    {"exposed_s", "exposed", FC_SHOW_TIME},
    {"hidden", "hidden", FC_SHOW_SHARE},
    {"algbw_Bps", "algbw", FC_SHOW_BANDWIDTH},
    {"busbw_Bps", "busbw", FC_SHOW_BANDWIDTH},
    {"replayed_messages", "messages", FC_SHOW_COUNT},
    {"congestion", "congestion", FC_SHOW_FACTOR},
    {"mark", "", FC_SHOW_TEXT},
    {"beyond", "", FC_SHOW_TEXT},
};

/* Results compete when they differ in nothing but the algorithm and protocol. */
static char *contest_of(const json_t *row)
{
    static const char *const keys[] = {"platform", "collective", "ranks", "nodes",
                                       "bytes",    "link_model", "method"};
    g_autoptr(json_t) identity = json_copy(json_object_get(row, "parameters"));
    json_object_del(identity, "algorithm");
    json_object_del(identity, "workload.algorithm");
    json_object_del(identity, "protocol");
    json_object_del(identity, "workload.protocol");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(identity, keys[i], json_object_get(row, keys[i]));
    return json_dumps(identity, JSON_COMPACT);
}

static void mark_fastest(json_t *rows)
{
    g_autoptr(json_t) contests = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        g_autofree char *contest = contest_of(json_array_get(rows, i));
        if (!json_object_get(contests, contest))
            json_object_set_new(contests, contest, json_array());
        json_array_append(json_object_get(contests, contest), json_array_get(rows, i));
    }
    const char *contest = NULL;
    json_t *rivals = NULL;
    json_object_foreach(contests, contest, rivals)
    {
        double best_s = fc_rows_largest(rivals, "time_s");
        for (size_t i = 0; i < json_array_size(rivals); i++)
            best_s = MIN(best_s, fc_json_get_number(json_array_get(rivals, i), "time_s"));
        bool contested = fc_rows_differ(rivals, "algorithm") || fc_rows_differ(rivals, "protocol");
        for (size_t i = 0; i < json_array_size(rivals) && contested; i++)
            if (fc_json_get_number(json_array_get(rivals, i), "time_s") <= best_s * (1 + 1e-9))
                json_object_set_new(json_array_get(rivals, i), "mark", json_string("* fastest"));
    }
}

/* Otherwise an algorithm would seem to have run twice, or for no reason. */
static void mark_fallbacks(json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *algorithm = fc_json_get_text(row, "algorithm");
        json_object_set_new(row, "label",
                            json_object_get(row, "fallback")
                                ? json_sprintf("%s (fallback)", algorithm)
                                : json_string(algorithm));
    }
}

static void write_rank_times(GString *out, const json_t *times)
{
    static const fc_column columns[] = {{"rank", "rank", FC_SHOW_COUNT},
                                        {"time_s", "finishes", FC_SHOW_TIME}};
    if (json_array_size(times) > MOST_RANK_TIMES) {
        g_string_append(out, "\n--format json gives each rank's time.\n");
        return;
    }
    g_autoptr(json_t) rows = json_array();
    for (size_t rank = 0; rank < json_array_size(times); rank++)
        json_array_append_new(
            rows, json_pack("{sisO}", "rank", (int)rank, "time_s", json_array_get(times, rank)));
    fc_table_write(g_string_append_c(out, '\n'), rows, columns, G_N_ELEMENTS(columns));
}

/* What the table has no room for: each fallback and each composition, once. */
static void write_notes(GString *out, const json_t *rows)
{
    enum { MOST_NOTES = 8 };
    g_autoptr(json_t) notes = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *parts = fc_json_get_text(row, "parts"),
                   *fallback = fc_json_get_text(row, "fallback");
        g_autofree char *composition =
            parts && json_array_size(rows) <= MOST_NOTES
                ? g_strdup_printf("%s is %s", fc_json_get_text(row, "algorithm"), parts)
                : NULL;
        const char *own[] = {composition, fallback};
        for (size_t j = 0; j < G_N_ELEMENTS(own); j++)
            if (own[j] && !json_object_get(notes, own[j])) {
                g_string_append_printf(out, "%s%s.\n", json_object_size(notes) ? "" : "\n", own[j]);
                json_object_set_new(notes, own[j], json_true());
            }
    }
}

static void write_calls(GString *out, const json_t *calls)
{
    static const fc_column columns[] = {
        {"collective", "call", FC_SHOW_TEXT},   {"group_ranks", "ranks", FC_SHOW_COUNT},
        {"bytes", "size", FC_SHOW_SIZE},        {"algorithm", "algorithm", FC_SHOW_TEXT},
        {"protocol", "protocol", FC_SHOW_TEXT}, {"blocking", "blocking", FC_SHOW_TEXT},
        {"compute_s", "compute", FC_SHOW_TIME}};
    fc_table_write(g_string_append_c(out, '\n'), calls, columns, G_N_ELEMENTS(columns));
    write_notes(out, calls);
}

void fc_results_note_prices(GString *out, const json_t *rows)
{
    if (fc_rows_any_true(rows, "example_prices"))
        g_string_append(
            out, "\nThe prices are examples, and no quotation. Put your own under 'prices'.\n");
}

void fc_results_note_congestion(GString *out, const json_t *rows)
{
    double most = fc_rows_largest(rows, "congestion");
    if (most >= HEAVY_CONGESTION)
        g_string_append_printf(
            out,
            "\nShared links made the NICs take up to %.1f times as long to send. The model has no "
            "queues,\n"
            "flow control or congestion control, so a real fabric may do worse.\n",
            most);
}

static void write_caveats(GString *out, const json_t *rows)
{
    fc_results_note_congestion(out, rows);
    if (fc_rows_any_true(rows, "depends_on_seed") && fc_rows_largest(rows, "repeat") == 0 &&
        !fc_rows_differ(rows, "seed"))
        g_string_append(out,
                        "\nHashed routes, placement, noise or skew depend on the seed; --repeat 5 "
                        "gives the range.\n");
    fc_results_note_prices(out, rows);
}

void fc_results_write(GString *out, const json_t *document)
{
    const json_t *results = json_object_get(document, "results");
    if (!fc_rows_differ(results, "workload") &&
        !g_strcmp0(fc_json_get_text(json_array_get(results, 0), "workload"), "training")) {
        fc_training_write(out, results);
        write_caveats(out, results);
        return;
    }
    g_autoptr(json_t) rows = json_array();
    g_autoptr(json_t) varied = json_object();
    bool congested = fc_rows_largest(results, "congestion") >= 1.05;
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *row = json_copy(json_array_get(results, i));
        if (!congested)
            json_object_del(row, "congestion");
        if (!json_object_get(row, "protocol"))
            json_object_set(row, "segment", json_object_get(row, "segment_bytes"));
        if (!json_object_get(row, "gpu_location"))
            json_object_del(row, "gpu_access_s");
        if (json_object_get(row, "extrapolated"))
            json_object_set_new(row, "beyond", json_string("extrapolated"));
        if (json_object_get(row, "trace") || json_object_get(row, "script") ||
            json_object_get(row, "calls"))
            json_object_set(row, "replayed_messages", json_object_get(row, "messages"));
        if (!g_strcmp0(fc_json_get_text(row, "link_model"), "primitives"))
            json_object_del(row, "replayed_messages");
        json_array_append_new(rows, row);
    }
    mark_fastest(rows);
    mark_fallbacks(rows);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(fc_column));
    fc_subjects_write(out, rows, columns);
    fc_subjects_add_varied(rows, varied, columns);
    bool moves_data = fc_rows_largest(rows, "bytes") > 0;
    for (size_t i = 0; i < G_N_ELEMENTS(findings); i++)
        if (moves_data || findings[i].show != FC_SHOW_BANDWIDTH)
            g_array_append_val(columns, findings[i]);
    fc_table_write(out, rows, (const fc_column *)(void *)columns->data, columns->len);
    const json_t *rank_times = json_object_get(json_array_get(rows, 0), "rank_time_s");
    if (rank_times && json_array_size(rows) == 1)
        write_rank_times(out, rank_times);
    const json_t *calls = json_object_get(json_array_get(rows, 0), "calls");
    if (calls && !fc_rows_differ(rows, "calls"))
        write_calls(out, calls);
    write_notes(out, rows);
    if (!g_strcmp0(fc_json_get_text(json_array_get(rows, 0), "compute_from"), "example"))
        g_string_append(out,
                        "\nComputation is timed as the Lennard-Jones benchmark on one Xeon core. "
                        "Give your own pair_time,\nor calibrate the platform on a LAMMPS log.\n");
    write_caveats(out, rows);
}
