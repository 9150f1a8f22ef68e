/* Turns the rows of nccl-tests into curves. Before 2025 a log does not name its collective, which
 * then follows from its columns and its bus bandwidth (NVIDIA/nccl-tests, src/). */
#include "validate/readers/nccl_tests.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "models/collective/collective.h"

/* Bandwidths are printed to two decimals, so that smaller ones do not show their ratio. */
static const double LEAST_TELLING_GBps = 0.2;

/* From this size on a call takes hundreds of microseconds, so that saving its launch does not show.
 */
static const double LEAST_BATCHED_BYTES = 128 << 20;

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
    if (run->log.listed.ranks <= 2 || row->algbw < LEAST_TELLING_GBps)
        return NULL;
    return row->busbw > 1.15 * row->algbw ? "allreduce"
           : run->is_first_form           ? "reduce-scatter"
                                          : "sendrecv";
}

static void begin(fc_nccl_run *run, const char *datatype)
{
    fc_log *log = &run->log;
    fc_log_begin(log, run->collective, run->blocks ? "osu" : "nccl-tests");
    fc_log_set_ranks(log, log->listed.ranks);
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

/* A table may have rows of several datatypes, reductions and roots. Each gets a curve. */
static void choose_curve(fc_nccl_run *run, const fc_nccl_row *row, const char *datatype)
{
    fc_label signature;
    g_snprintf(signature.text, sizeof signature.text, "%.10s %.10s %g", row->type,
               row->redop ? row->redop : "", row->root);
    if (!run->log.curve || strcmp(signature.text, run->signature.text) != 0)
        begin(run, datatype);
    run->signature = signature;
}

void fc_nccl_run_fail(fc_nccl_run *run, const char *how)
{
    if (!run->log.curve)
        begin(run, NULL);
    if (!run->log.curve->failure)
        run->log.curve->failure = how;
}

/* On n ranks, busbw / algbw is (n - 1) / n, and twice that for an allreduce. Returns n if the
 * printed digits allow only one, or else 0. `agrees` says whether they allow the `listed` ranks. */
static int ranks_by_bandwidths(const char *collective, const fc_nccl_row *row, int listed,
                               bool *agrees)
{
    static const double HALF_DIGIT = 0.00501;
    int kind =
        collective ? fc_name_index(collective, "allreduce allgather reduce-scatter alltoall") : -1;
    *agrees = true;
    if (kind < 0 || row->algbw < LEAST_TELLING_GBps)
        return 0;
    double passes = kind == 0 ? 2 : 1,
           low = (row->busbw - HALF_DIGIT) / (row->algbw + HALF_DIGIT) / passes,
           high = (row->busbw + HALF_DIGIT) / (row->algbw - HALF_DIGIT) / passes;
    double least = low < 1 ? ceil(1 / (1 - low)) : INFINITY,
           most = high < 1 ? floor(1 / (1 - high)) : INFINITY;
    *agrees = least > most || low >= 1 || (least <= listed && listed <= most);
    return least == most && most <= FC_MAX_RANKS ? (int)most : 0;
}

/* The figures count over the rank list, which may have been shortened or pasted from another run.
 */
static void check_ranks(fc_nccl_run *run, const fc_nccl_row *row)
{
    fc_log *log = &run->log;
    bool agrees = true;
    int listed = log->listed.ranks,
        ranks =
            ranks_by_bandwidths(fc_curve_metadata(log->curve, "collective"), row, listed, &agrees);
    if (log->curve->ranks_are_sure || run->is_first_form)
        return;
    log->curve->ranks_are_sure = ranks > 0;
    log->curve->doubts_ranks = listed > 0 && !agrees && ranks == 0;
    if (ranks == 0 || ranks == listed)
        return;
    if (listed)
        fc_warn(log->diagnostics, log->curve->at,
                "the rank list has %d rank%s, but busbw / algbw is that of %d, which counts",
                listed, listed == 1 ? "" : "s", ranks);
    fc_log_set_ranks(log, ranks);
}

/* Without MPI, each process that the launcher starts is a job of its own, with a rank 0. */
static void check_company(fc_nccl_run *run, const fc_nccl_row *row)
{
    const fc_rank_list *listed = &run->log.listed;
    bool is_alone = listed->ranks == 1 && (row->busbw == 0 || row->busbw == row->algbw);
    if (listed->starts > 1)
        fc_nccl_run_fail(
            run,
            "did not communicate: each process ran alone, so the benchmark was built without MPI; "
            "build nccl-tests with MPI=1");
    else if (is_alone)
        fc_nccl_run_fail(run, "was alone on one GPU; if mpirun or srun started it, the "
                              "benchmark was built without MPI");
    run->log.curve->ran_alone |= listed->starts > 1 || is_alone;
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
        fc_nccl_run_fail(run, "gave wrong results");
    } else if (run->is_batched && row->size < LEAST_BATCHED_BYTES) {
        fc_log_skip(log, "below 128 MiB, since with 'agg iters' or a CUDA graph their times are "
                         "not those of single calls");
    } else {
        choose_curve(run, row, types[type].datatype);
        if (!fc_curve_metadata(log->curve, "collective"))
            fc_log_set(log, "collective",
                       infer(run, row, row->size >= 2 * row->count * types[type].bytes));
        check_company(run, row);
        check_ranks(run, row);
        fc_log_add(log, row->size, row->time_s);
    }
}

void fc_nccl_run_clear(fc_nccl_run *run)
{
    fc_log_close(&run->log);
    g_free(run->device);
    g_free(run->process);
}
