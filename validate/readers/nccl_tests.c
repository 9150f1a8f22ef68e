/* Turns the rows of nccl-tests into curves. Before 2025 a log does not name its collective, which
 * then follows from its columns and its bus bandwidth (NVIDIA/nccl-tests, src/). */
#include "validate/readers/nccl_tests.h"

#include <math.h>
#include <string.h>

#include "base/names.h"
#include "models/collective/collective.h"

/* Bandwidths are printed to two decimals, so that smaller ones do not show their ratio. */
static const double LEAST_TELLING_GBps = 0.2;

static const struct {
    const char *names, *datatype;
    double bytes;
} types[] = {{"int8 uint8 char f8e4m3 f8e5m2", "int8", 1},
             {"half bfloat16", "float16", 2},
             {"float int int32 uint32", "float32", 4},
             {"double int64 uint64", "float64", 8}};

void fc_nccl_run_name(fc_nccl_run *run, const char *program)
{
    g_auto(GStrv) name = fc_log_match("(\\w{1,30}?)_perf\\w*$", program);
    const fc_collective *collective = name ? fc_collective_find(name[1]) : NULL;
    run->collective = collective ? collective->name : NULL;
    run->is_unknown = name && !collective;
    if (run->is_unknown)
        fc_warn(run->log.diagnostics, run->log.at,
                "skipped %s, a test that Fabricast does not simulate", name[1]);
}

/* The minor number had one digit until 2.9. */
void fc_nccl_run_release(fc_nccl_run *run, double code)
{
    double unit = code < 10000 ? 1000 : 10000;
    if (code >= 2000 && code < 1e6)
        g_snprintf(run->library.text, sizeof run->library.text, "nccl-%.0f.%.0f",
                   floor(code / unit), floor(fmod(code, unit) / 100));
}

/* Infers the collective from a row, or returns NULL if the row fits two. One clue is that
 * nccl-tests does not check the in-place results of all-to-all and sendrecv. */
static const char *infer(const fc_nccl_run *run, const fc_nccl_row *row, bool has_blocks)
{
    bool reduces = row->redop && !fc_name_equal(row->redop, "none"),
         only_out_of_place = row->is_checked && !row->is_checked_in_place;
    if (row->root >= 0)
        return reduces ? "reduce" : has_blocks ? NULL : "bcast";
    if (run->is_first_form && !reduces)
        return "allgather";
    if (has_blocks && reduces)
        return "reduce-scatter";
    if (has_blocks && !run->has_root_column)
        return run->has_redop_column ? "alltoall" : "allgather";
    if (has_blocks)
        return !row->is_checked ? NULL : only_out_of_place ? "alltoall" : "allgather";
    if (!reduces || only_out_of_place)
        return "sendrecv";
    if (!run->is_first_form && (row->is_checked || !run->has_root_column))
        return "allreduce";
    if (run->log.ranks <= 2 || row->algbw < LEAST_TELLING_GBps)
        return NULL;
    return row->busbw > 1.15 * row->algbw ? "allreduce"
           : run->is_first_form           ? "reduce-scatter"
                                          : "sendrecv";
}

static void begin(fc_nccl_run *run, const fc_nccl_row *row, const char *datatype)
{
    fc_log *log = &run->log;
    fc_label signature;
    g_snprintf(signature.text, sizeof signature.text, "%.10s %.10s %g", row->type,
               row->redop ? row->redop : "", row->root);
    if (log->curve && !strcmp(signature.text, run->signature.text))
        return;
    run->signature = signature;
    fc_log_begin(log, run->collective, run->blocks ? "osu" : "nccl-tests");
    fc_log_set_hosts(log);
    bool is_amd = run->device && g_regex_match_simple("AMD|Instinct", run->device, G_REGEX_RAW, 0);
    const char *library = is_amd ? "rccl" : *run->library.text ? run->library.text : "nccl";
    fc_value_set_text(&log->curve->metadata, "library", library,
                      (fc_position){log->at.source, 0, 0});
    fc_log_set(log, "buffers", "device");
    fc_log_set(log, "datatype", datatype);
    if (run->iterations >= 1 && !run->blocks)
        fc_log_set_number(log, "iterations", run->iterations);
    log->curve->device = g_strdup(run->device);
    log->curve->process = g_strdup(run->process);
    log->curve->sizes_are_totals = !run->is_first_form;
}

void fc_nccl_run_add(fc_nccl_run *run, const fc_nccl_row *row)
{
    fc_log *log = &run->log;
    size_t type = 0;
    while (type < G_N_ELEMENTS(types) && fc_name_index(row->type, types[type].names) < 0)
        type++;
    double algbw = row->size / row->time_s / 1e9;
    if (run->is_unknown)
        return;
    if (type == G_N_ELEMENTS(types) ||
        (!run->is_first_form && fabs(algbw - row->algbw) > 0.011 + 0.05 * algbw)) {
        fc_log_skip(log, FC_BROKEN_ROW);
    } else if (row->size == 0) {
        fc_log_skip(log, "of size 0, for which NCCL sends nothing");
    } else if (row->is_wrong) {
        fc_log_skip(log, "with wrong results");
    } else {
        begin(run, row, types[type].datatype);
        if (!fc_curve_metadata(log->curve, "collective"))
            fc_log_set(log, "collective",
                       infer(run, row, row->size >= 2 * row->count * types[type].bytes));
        fc_log_add(log, row->size, row->time_s);
    }
}

void fc_nccl_run_clear(fc_nccl_run *run)
{
    fc_log_close(&run->log);
    g_free(run->device);
    g_free(run->process);
}
