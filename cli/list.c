/* fabricast list: what the catalogue and the registries hold. */
#include "base/catalogue.h"
#include "base/names.h"
#include "base/yaml.h"
#include "cli/command.h"
#include "cli/report/algorithms.h"
#include "cli/report/table.h"
#include "models/platform/prices.h"
#include "models/workload/training/job/job.h"
#include "sim/study/scenario.h"
#include "validate/readers/logs.h"

static json_t *describe_platform(fc_diagnostics *diagnostics, const fc_value *file)
{
    g_autoptr(fc_value) tree = fc_platform_resolve(diagnostics, file);
    g_autoptr(fc_platform) platform = tree ? fc_platform_read(diagnostics, tree) : NULL;
    return !platform ? NULL
                     : json_pack("{sisissss}", "nodes", platform->nodes, "ranks",
                                 fc_platform_ranks(platform), "link", platform->link->name,
                                 "topology", platform->topology->kind->name);
}

static json_t *describe_link(fc_diagnostics *diagnostics, const fc_value *file)
{
    g_autoptr(fc_link) link = fc_link_read(diagnostics, file);
    if (!link)
        return NULL;
    return json_pack("{sssfsfso*sI}", "family", link->family, "bandwidth_Bps", link->bandwidth_Bps,
                     "latency_s", link->ranges[0].latency_s, "mtu_bytes",
                     link->mtu_bytes ? json_integer((json_int_t)link->mtu_bytes) : NULL,
                     "packet_overhead_bytes", (json_int_t)link->packet_overhead_bytes);
}

static json_t *describe_device(fc_diagnostics *diagnostics, const fc_value *file)
{
    fc_device device;
    fc_device_read(diagnostics, file, &device);
    fc_device_clear(&device);
    return json_pack("{sssfsfsIsf}", "type", device.is_gpu ? "gpu" : "cpu", "fp32_tflops",
                     device.fp32_flops / 1e12, "fp16_tflops", device.fp16_flops / 1e12,
                     "memory_bytes", (json_int_t)device.memory_bytes, "memory_Bps",
                     device.memory_Bps);
}

static json_t *describe_model(fc_diagnostics *diagnostics, const fc_value *file)
{
    fc_model model;
    fc_model_read(diagnostics, file, &model);
    json_t *row = json_pack("{soso*}", "parameters", fc_json_count(model.parameters), "tensors",
                            model.tensors ? json_integer(model.tensors->len) : NULL);
    fc_model_clear(&model);
    return row;
}

static json_t *list_workloads(void)
{
    json_t *rows = json_array();
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        json_array_append_new(
            rows, json_pack("{ssss}", "name", (*kind)->name, "description", (*kind)->summary));
    return rows;
}

typedef struct {
    const char *name;
    json_t *(*list)(void); /* for what is built in... */
    const char *folder;    /* ...or for files, with more about each if wanted */
    json_t *(*describe)(fc_diagnostics *diagnostics, const fc_value *file);
} topic;

static const topic topics[] = {
    {"platforms", NULL, FC_PLATFORM_FOLDER, describe_platform},
    {"links", NULL, FC_LINK_FOLDER, describe_link},
    {"transports", NULL, FC_TRANSPORT_FOLDER, NULL},
    {"devices", NULL, FC_DEVICE_FOLDER, describe_device},
    {"libraries", NULL, FC_LIBRARY_FOLDER, NULL},
    {"prices", NULL, FC_PRICE_FOLDER, NULL},
    {"algorithms", fc_algorithms_list, NULL, NULL},
    {"workloads", list_workloads, NULL, NULL},
    {"models", NULL, FC_MODEL_FOLDER, describe_model},
    {"exchanges", NULL, FC_EXCHANGE_FOLDER, NULL},
    {"scenarios", NULL, FC_SCENARIO_FOLDER, NULL},
    {"measurements", NULL, FC_MEASURED_FOLDER, NULL},
};

static const fc_column columns[] = {
    {"collective", "collective", FC_SHOW_TEXT},
    {"name", "name", FC_SHOW_TEXT},
    {"openmpi_number", "Open MPI", FC_SHOW_COUNT},
    {"nodes", "nodes", FC_SHOW_COUNT},
    {"ranks", "ranks", FC_SHOW_COUNT},
    {"link", "link", FC_SHOW_TEXT},
    {"topology", "topology", FC_SHOW_TEXT},
    {"bandwidth_Bps", "data rate", FC_SHOW_LINK_RATE},
    {"latency_s", "latency", FC_SHOW_TIME},
    {"mtu_bytes", "MTU", FC_SHOW_COUNT},
    {"packet_overhead_bytes", "headers", FC_SHOW_COUNT},
    {"fp32_tflops", "fp32 TFLOP/s", FC_SHOW_TEXT},
    {"fp16_tflops", "fp16 TFLOP/s", FC_SHOW_TEXT},
    {"memory_bytes", "memory", FC_SHOW_SIZE},
    {"memory_Bps", "bandwidth", FC_SHOW_BANDWIDTH},
    {"parameters", "parameters", FC_SHOW_COUNT},
    {"tensors", "tensors", FC_SHOW_COUNT},
    {"description", "description", FC_SHOW_TEXT},
};

static json_t *list_files(fc_diagnostics *diagnostics, const topic *chosen)
{
    json_t *rows = json_array();
    g_auto(GStrv) names = fc_catalogue_names(chosen->folder);
    for (char **name = names; *name && fc_is_ok(diagnostics); name++) {
        g_autofree char *path = fc_catalogue_find(chosen->folder, *name);
        g_autoptr(fc_value) file = path ? fc_yaml_load(diagnostics, path) : NULL;
        if (!file)
            continue;
        json_t *row = json_pack("{so}", "name", fc_json_text(*name));
        if (chosen->describe)
            json_object_update_new(row, chosen->describe(diagnostics, file));
        json_object_update_new(row, json_pack("{ssss*}", "description",
                                              fc_read_text(diagnostics, file, "description", ""),
                                              "source",
                                              fc_read_text(diagnostics, file, "source", NULL)));
        json_array_append_new(rows, row);
    }
    return rows;
}

static void write_table(GString *out, const json_t *document)
{
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        if (json_object_get(document, topics[i].name))
            fc_table_write(out, json_object_get(document, topics[i].name), columns,
                           G_N_ELEMENTS(columns));
}

static void list(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    g_autofree char *names = FC_NAMES_OF(topics);
    g_autofree char *what = g_strconcat("one of: ", names, NULL);
    if (!fc_command_expect(invocation, 1, 1, what))
        return;
    g_autoptr(fc_value) name = fc_command_operand(invocation, 0);
    const topic *chosen = &topics[fc_read_choice(diagnostics, name, NULL, names, 0)];
    json_t *rows = chosen->list ? chosen->list() : list_files(diagnostics, chosen);
    g_autoptr(json_t) document = json_pack("{siso}", "version", 1, chosen->name, rows);
    if (chosen->list == fc_algorithms_list &&
        fc_name_equal(fc_read_text(diagnostics, invocation->flags, "format", ""), "markdown")) {
        g_autoptr(GString) page = g_string_new(NULL);
        fc_algorithms_write_page(page, rows);
        fc_command_emit(invocation, page);
    } else if (fc_command_check_format(invocation))
        fc_command_print(invocation, document, chosen->name, write_table);
}

const fc_command fc_command_list = {
    .name = "list",
    .operands = "TOPIC",
    .summary = "List what is built in",
    .examples = "Topics: platforms, links, transports, devices, libraries, prices, algorithms, "
                "workloads, models, exchanges, scenarios, measurements.\n\nExamples:\n  fabricast "
                "list platforms\n  fabricast list algorithms --format markdown\n",
    .flags = (const fc_flag *const[]){fc_output_flags, NULL},
    .has_own_formats = true,
    .run = list,
};
