/* Reads the file that nccl-tests writes with -J (NVIDIA/nccl-tests, src/util.cu). Its "env" holds
 * the user's whole environment, so no text of the file goes into a message or a curve. */
#include <string.h>

#include "validate/readers/nccl_tests.h"

static bool recognise(const char *text)
{
    return text[strspn(text, " \t\n")] == '{' &&
           (strstr(text, "\"nccl_version\"") || strstr(text, "\"out_of_place\""));
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = fc_json_get_text(object, key);
    return text ? text : "";
}

/* Releases write a switch as the string "true", or as a number. */
static bool is_on(const json_t *value)
{
    return json_is_true(value) || json_number_value(value) > 0 ||
           !g_strcmp0(json_string_value(value), "true");
}

static void read_config(fc_nccl_run *run, const json_t *config)
{
    const json_t *devices = json_object_get(config, "devices");
    /* A process lists only its first GPU. */
    int gpus = (int)CLAMP(
        fc_json_get_number(config, "ngpus") * fc_json_get_number(config, "nthreads"), 1, 64);
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        for (int gpu = 0; gpu < gpus; gpu++)
            fc_rank_list_add(&run->log.listed, (int)i * gpus + gpu, text_of(device, "hostname"), 0);
        if (fc_json_get_number(device, "group") > 0)
            fc_fail(run->log.diagnostics, run->log.at,
                    "the run was split into groups, which Fabricast does not simulate");
    }
    run->device = g_strndup(text_of(json_array_get(devices, 0), "device_info"), 60);
    run->iterations = fc_json_get_number(config, "iterations");
    run->blocks = is_on(json_object_get(config, "blocking_collectives"));
    run->is_batched = fc_json_get_number(config, "aggregated_iterations") > 1 ||
                      is_on(json_object_get(config, "graph"));
}

static void read_result(fc_nccl_run *run, const json_t *result)
{
    const json_t *times = json_object_get(result, "out_of_place"),
                 *in_place = json_object_get(result, "in_place");
    if (!json_object_get(times, "time")) {
        fc_log_skip(&run->log, "without an out-of-place time");
        return;
    }
    fc_nccl_row row = {fc_json_get_number(result, "size"),
                       fc_json_get_number(result, "count"),
                       text_of(result, "type"),
                       fc_json_get_text(result, "redop"),
                       *text_of(result, "root") ? g_ascii_strtod(text_of(result, "root"), NULL)
                                                : -1,
                       fc_json_get_number(times, "time") / 1e6,
                       fc_json_get_number(times, "alg_bw"),
                       fc_json_get_number(times, "bus_bw"),
                       fc_json_get_number(times, "nwrong") > 0,
                       json_is_number(json_object_get(times, "nwrong")),
                       json_is_number(json_object_get(in_place, "nwrong"))};
    fc_nccl_run_add(run, &row);
}

static void read_log(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    json_error_t error;
    g_autoptr(json_t) document = json_loads(text, 0, &error);
    g_auto(fc_nccl_run) run = {.log = fc_log_open(diagnostics, path, text, curves),
                               .has_redop_column = true,
                               .has_root_column = true};
    if (!document) {
        fc_fail(diagnostics, (fc_position){run.log.at.source, error.line, error.column},
                "the JSON is broken or cut short here; use the text that the run printed");
        return;
    }
    const char *program = json_string_value(json_array_get(json_object_get(document, "args"), 0));
    fc_nccl_run_name(&run, program ? program : "");
    fc_nccl_run_release(&run, fc_json_get_number(document, "nccl_version"));
    read_config(&run, json_object_get(document, "config"));
    const json_t *results = json_object_get(document, "results");
    for (size_t i = 0; i < json_array_size(results); i++)
        read_result(&run, json_array_get(results, i));
    if (json_array_size(results) == 0)
        fc_nccl_run_fail(&run, FC_NO_ROWS);
}

const fc_log_format fc_log_nccl_json = {"nccl-tests' JSON", false, recognise, read_log};
