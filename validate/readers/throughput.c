/* Reads a CSV of training runs. Each row is a curve of one sample, and its columns are the job's
 * keys. */
#include <math.h>

#include "base/names.h"
#include "validate/readers/sheet.h"

#define METADATA "nodes ranks library use"
#define COUNTS                                                                                     \
    "sequence batch global_batch micro_batch tensor_parallel pipeline_parallel data_parallel "     \
    "context_parallel expert_parallel expert_tensor_parallel interleave servers threads"
#define CHOICES                                                                                    \
    "model framework precision gradient_precision exchange overlap algorithm bucket cycle "        \
    "partition server_nodes asynchronous local_sum zero recompute sequence_parallel "              \
    "flash_attention order schedule layer_split per_tensor fused_loss dispatch expert_spread "     \
    "overlap_tensor "                                                                              \
    "overlap_experts step_time phase"
#define SHAPE                                                                                      \
    "hidden layers heads kv_heads ffn gated bias tied vocabulary experts top_k head_dim "          \
    "value_dim q_rank kv_rank rope_dim causal window windowed_layers shared_experts dense_layers " \
    "expert_interval dense_ffn expert_groups top_groups"
#define MEASURES "samples_per_s tokens_per_s time_ms time_s"

/* If a row has several of these columns, the first counts. */
static const struct {
    const char *name;
    fc_timed_unit unit;
    double scale, power; /* the time in seconds is scale * figure^power */
} measures[] = {{"samples_per_s", FC_TIMES_SAMPLE, 1, -1},
                {"tokens_per_s", FC_TIMES_TOKEN, 1, -1},
                {"time_ms", FC_TIMES_ALL, 1e-3, 1},
                {"time_s", FC_TIMES_ALL, 1, 1}};

static void check_header(fc_diagnostics *diagnostics, const fc_value *header)
{
    if (!fc_value_get(header, "model") && !fc_value_get(header, "hidden"))
        fc_fail(diagnostics, header->at,
                "the header lacks the column 'model'; that of training runs should read "
                "model,batch,nodes,ranks,samples_per_s");
}

static void read_row(fc_diagnostics *diagnostics, const fc_value *row, GPtrArray *curves,
                     guint first_curve G_GNUC_UNUSED)
{
    size_t measure = 0;
    while (measure < G_N_ELEMENTS(measures) && !fc_value_get(row, measures[measure].name))
        measure++;
    if (measure == G_N_ELEMENTS(measures)) {
        fc_fail(diagnostics, row->at,
                "this row has no throughput or time; fill it in, or start the line with # "
                "to leave it out");
        return;
    }
    fc_curve *curve = fc_curve_add(curves, row->at);
    curve->unit = measures[measure].unit;
    fc_value_set_text(&curve->metadata, "collective", "training", row->at);
    fc_value_set_text(&curve->workload, "kind", "training", row->at);
    for (int of_shape = 0; of_shape < 2; of_shape++)
        for (guint i = 0; i < fc_value_count(row); i++) {
            const char *key = fc_value_key(row, i)->text;
            g_autofree char *path = g_strconcat(of_shape ? "model." : "", key, NULL);
            if (fc_name_index(key, of_shape ? SHAPE : METADATA " " COUNTS " " CHOICES) >= 0)
                fc_value_set(fc_name_index(key, METADATA) >= 0 ? &curve->metadata
                                                               : &curve->workload,
                             path, fc_value_item(row, i));
        }
    double figure = fc_read_quantity(diagnostics, row, measures[measure].name, fc_parse_number, 1);
    if (!fc_curve_add_sample(
            curve, (fc_sample){0, measures[measure].scale * pow(figure, measures[measure].power)}))
        fc_warn(diagnostics, row->at, "skipped a row " FC_TIMELESS_ROW);
}

static const char *const aliases[][2] = {{"gpus", "ranks"},
                                         {"batch_per_gpu", "batch"},
                                         {"batch_size", "batch"},
                                         {"samples/s", "samples_per_s"},
                                         {"images/s", "samples_per_s"},
                                         {"images_per_s", "samples_per_s"},
                                         {"tokens/s", "tokens_per_s"},
                                         {"time_(ms)", "time_ms"},
                                         {NULL}};
static const fc_sheet_format format = {MEASURES,
                                       METADATA " " COUNTS " " CHOICES " " SHAPE " " MEASURES,
                                       "nodes ranks hidden ffn vocabulary " COUNTS,
                                       MEASURES,
                                       aliases,
                                       check_header,
                                       read_row};

static bool recognise(const char *text)
{
    return fc_sheet_recognise(&format, text);
}

static void read_table(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    fc_sheet_read(&format, diagnostics, path, text, curves);
}

const fc_log_format fc_log_throughput = {"a CSV of training runs", false, recognise, read_table};
