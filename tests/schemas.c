/* Holds the generated schemas and reference to the key tables, and the schemas to the loader. An
 * unknown name makes the loader list what it knows at that place, and the schema must have just
 * those names there. */
#include "base/catalogue.h"
#include "base/yaml.h"
#include "build-tools/reference/reference.h"
#include "build-tools/reference/tables.h"
#include "sim/analysis/plan/plan.h"
#include "sim/study/scenario.h"
#include "sim/study/study.h"
#include "tests/support.h"

#define RUN(platform, workload)                                                                    \
    "{platform: {extends: ideal, " platform "}, ranks: 2, workload: {" workload "}}"
#define PLATFORM(keys) RUN(keys, "collective: barrier")
#define NODES(keys) PLATFORM("nodes: {" keys "}")
#define NETWORK(keys) PLATFORM("network: {" keys "}")
#define LINK(keys) NETWORK("link: {" keys "}")
#define GRAPH(keys) NETWORK("topology: {kind: graph, switches: a, " keys "}")
#define JOB "kind: training, model: lenet, batch: 1, "
#define TRAINING(keys) RUN("", JOB keys)
#define PROFILE(keys) RUN("training: [{" keys "}]", JOB "exchange: bigdl")
#define TRANSFORMER(keys)                                                                          \
    RUN("", "kind: training, batch: 1, model: {hidden: 8, layers: 2, heads: 2, sequence: "         \
            "8}, " keys)
#define SCENARIO(keys) "{platform: ideal, ranks: 2, workload: {collective: barrier}, " keys "}"

/* A definition, or a "definition.key" that has choices. @ marks where a key or a choice goes. */
static const char *const places[][2] = {
    {"platform", PLATFORM("@")},
    {"nodes", NODES("@")},
    {"cache", NODES("cache: {@}")},
    {"device", NODES("device: {@}")},
    {"device.type", NODES("device: {type: @}")},
    {"nodes.internal_topology", NODES("ranks_per_node: 2, internal_topology: @")},
    {"network", NETWORK("@")},
    {"network.routing", NETWORK("routing: @")},
    {"transport", NETWORK("transport: {@}")},
    {"link", LINK("@")},
    {"link.protocol", LINK("protocol: @")},
    {"loggp", LINK("loggp: {@}")},
    {"range", LINK("ranges: [{@}]")},
    {"range_loggp", LINK("ranges: [{from: 8, loggp: {@}}]")},
    {"registration", LINK("registration: {@}")},
    {"topology", NETWORK("topology: {@}")},
    {"topology.kind", NETWORK("topology: @")},
    {"graph_nodes", GRAPH("nodes: [{@}]")},
    {"graph_link", GRAPH("nodes: [{name: 'n[1-1024]', switches: a}], links: [{@}]")},
    {"fault", PLATFORM("faults: [{@}]")},
    {"noise", PLATFORM("noise: {@}")},
    {"interruptions", PLATFORM("noise: {interruptions: {@}}")},
    {"platform.buffers", PLATFORM("buffers: @")},
    {"library", PLATFORM("library: {@}")},
    {"library.family", PLATFORM("library: {family: @}")},
    {"library_settings", PLATFORM("libraries: {mpi: {@}}")},
    {"nccl", PLATFORM("nccl: {@}")},
    {"nccl_costs", PLATFORM("library: {preset: nccl, costs: {@}}")},
    {"nccl_constants", PLATFORM("library: {preset: nccl, constants: {@}}")},
    {"nccl_search", PLATFORM("nccl: {graphs: [{@}]}")},
    {"nccl_graph", PLATFORM("nccl: {graphs: [{ranks_per_node: 1, ring: {@}}]}")},
    {"nccl_choice", PLATFORM("nccl: {choices: [{@}]}")},
    {"sites", NETWORK("sites: {@}")},
    {"fitted_on", PLATFORM("nccl: {fitted_on: {@}}")},
    {"primitive", PLATFORM("primitives: [{@}]")},
    {"line", PLATFORM("primitives: [{collective: bcast, nodes: 2, ranks: 2, lines: [{@}]}]")},
    {"correction", PLATFORM("corrections: [{@}]")},
    {"typical", PLATFORM("typical: {@}")},
    {"calibration", PLATFORM("calibration: {@}")},
    {"adjust", PLATFORM("adjust: {@}")},
    {"prices", PLATFORM("prices: {@}")},
    {"md_system", RUN("md: {@}", "kind: md, atoms: 1000")},
    {"profile", PROFILE("@")},
    {"profile_condition", PROFILE("when: {@}")},
    {"profile_settings", PROFILE("set: {@}")},
    {"scenario", "{@}"},
    {"scenario.link_model", SCENARIO("link_model: @")},
    {"scenario.solver", SCENARIO("solver: @")},
    {"scenario.method", SCENARIO("method: @")},
    {"placement", SCENARIO("placement: {@}")},
    {"placement.launcher", SCENARIO("placement: {hostfile: hosts, launcher: @}")},
    {"target", SCENARIO("prices: {node: 1}, target: {@}")},
    {"workload.kind", RUN("", "kind: @")},
    {"primitive.collective", RUN("", "collective: @")},
    {"collective_workload", RUN("", "kind: collective, @")},
    {"group", RUN("", "collective: barrier, group: {@}")},
    {"calls_workload", RUN("", "kind: calls, @")},
    {"call", RUN("", "kind: calls, calls: [{@}]")},
    {"script_workload", RUN("", "kind: script, @")},
    {"replay_workload", RUN("", "kind: replay, @")},
    {"md_workload", RUN("", "kind: md, @")},
    {"md_workload.gpu_location", RUN("", "kind: md, atoms: 1000, gpu_location: @")},
    {"overlap_workload", RUN("", "kind: overlap, @")},
    {"overlap_workload.computes", RUN("", "kind: overlap, size: 8, compute: 1us, computes: @")},
    {"overlap_workload.early", RUN("", "kind: overlap, size: 8, compute: 1us, early: @")},
    {"training_workload", RUN("", "kind: training, @")},
    {"model", RUN("", "kind: training, batch: 1, model: {@}")},
    {"layer", RUN("", "kind: training, batch: 1, model: {layers: [{@}]}")},
    {"jobs_workload", RUN("", "kind: jobs, @")},
    {"jobs_workload.allocation",
     RUN("", "kind: jobs, jobs: [{ranks: 2, workload: {collective: barrier}}], allocation: @")},
    {"shared_job", RUN("", "kind: jobs, jobs: [{@}]")},
    {"job", TRAINING("jobs: [{@}, {ranks: 1}]")},
    {"training_workload.allocation", TRAINING("jobs: [{ranks: 1}, {ranks: 1}], allocation: @")},
    {"training_workload.phase", TRAINING("phase: @")},
    {"input", TRAINING("input: {@}")},
    {"spark", TRAINING("spark: {@}")},
    {"stack_costs", TRAINING("exchange: bigdl, over_rdma: {@}")},
    {"training_workload.server_nodes", TRAINING("exchange: parameter-server, server_nodes: @")},
    {"training_workload.recompute", TRANSFORMER("recompute: @")},
    {"training_workload.order", TRANSFORMER("order: @")},
};

#define UNKNOWN "zzzzzzzzzzzz"

/* The loader's error, or an empty text. */
static char *load_with(const char *place, const char *name, bool is_key)
{
    g_autoptr(GString) text = g_string_new(place);
    g_autofree char *entry = g_strconcat(name, is_key ? ": 1" : "", NULL);
    g_string_replace(text, "@", entry, 1);
    g_string_replace(text, "ideal, }", "ideal}", 1);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) scenario = fc_yaml_parse(&diagnostics, text->str, "test");
    g_autoptr(fc_study) study = fc_study_new();
    if (fc_scenario_check(&diagnostics, scenario))
        fc_study_add(&diagnostics, study, scenario, NULL, NULL);
    if (study->len && fc_value_get(scenario, "target"))
        fc_decision_prepare(&diagnostics, study, fc_value_get(scenario, "target"));
    return g_strdup(diagnostics.error ? diagnostics.error->message : "");
}

/* A long list ends in "and 7 more". */
static size_t count_choices(const char *message)
{
    const char *list = strstr(message, "choices are "), *more = list ? strstr(list, " and ") : NULL;
    g_auto(GStrv) names = g_strsplit(list ? list : "", ", ", -1);
    return g_strv_length(names) + (more ? g_ascii_strtoull(more + strlen(" and "), NULL, 10) : 0);
}

static void compare(const char *name, json_t *definition, const char *place)
{
    json_t *keys = json_object_get(definition, "properties"), *unused = NULL;
    const json_t *choices =
        json_object_get(definition, json_object_get(definition, "enum") ? "enum" : "examples");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *key = NULL;
    json_object_foreach(keys, key, unused) g_ptr_array_add(names, (void *)key);
    for (size_t i = 0; !keys && i < json_array_size(choices); i++)
        g_ptr_array_add(names, (void *)json_string_value(json_array_get(choices, i)));
    g_autofree char *listing = load_with(place, UNKNOWN, keys);
    assert_contains(listing, UNKNOWN);
    fc_test_near(name, names->len, (double)count_choices(listing), 0);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *error = load_with(place, names->pdata[i], keys),
                        *refusal = g_strdup_printf("^test: unknown [a-z_ ]+ '\\Q%s\\E'",
                                                   (char *)names->pdata[i]);
        if (g_regex_match_simple(refusal, error, 0, 0))
            g_test_fail_printf("%s: %s", name, error);
    }
}

FC_TEST(the_schemas_have_the_loaders_keys_and_choices)
{
    g_autoptr(json_t) platform = json_load_file(fc_test_source("schemas/platform.schema.json"),
                                                JSON_REJECT_DUPLICATES, NULL),
                      scenario = json_load_file(fc_test_source("schemas/scenario.schema.json"),
                                                JSON_REJECT_DUPLICATES, NULL);
    json_t *definitions = json_object_get(platform, "definitions"), *definition = NULL;
    json_object_update(definitions, json_object_get(scenario, "definitions"));
    g_autoptr(GHashTable) compared = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_auto(GStrv) path = g_strsplit(places[i][0], ".", 2);
        definition = json_object_get(definitions, path[0]);
        if (path[1])
            definition = json_object_get(json_object_get(definition, "properties"), path[1]);
        compare(places[i][0], definition, places[i][1]);
        g_hash_table_add(compared, definition);
    }
    const char *name = NULL;
    json_object_foreach(definitions, name, definition)
    {
        if (json_is_false(json_object_get(definition, "additionalProperties")) &&
            !g_hash_table_contains(compared, definition))
            g_test_fail_printf("nothing holds '%s' to the loader", name);
    }
}

FC_TEST(the_generated_files_are_up_to_date)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fc_reference_files); i++) {
        g_autofree char *stored = NULL, *generated = fc_reference_files[i].generate();
        g_file_get_contents(fc_test_source(fc_reference_files[i].path), &stored, NULL, NULL);
        if (g_strcmp0(stored, generated) != 0)
            g_test_fail_printf("%s is stale; run 'make reference'", fc_reference_files[i].path);
    }
}

/* The C types that can hold a value of each type of key. */
static bool field_suits(const fc_key *key)
{
    switch (key->field) {
    case FC_FIELD_BOOL:
        return key->type == FC_KEY_BOOL || key->type == FC_KEY_CHOICE;
    case FC_FIELD_INT:
        return key->type == FC_KEY_INT || key->type == FC_KEY_CHOICE;
    case FC_FIELD_UINT64:
        return key->type == FC_KEY_INT || key->type == FC_KEY_SIZE;
    case FC_FIELD_DOUBLE:
        return key->type == FC_KEY_INT || fc_key_parser(key);
    case FC_FIELD_STRUCT:
        return key->table;
    default:
        return true;
    }
}

FC_TEST(every_row_has_a_valid_default_and_a_field_that_suits_its_type)
{
    g_autoptr(GPtrArray) tables = fc_reference_tables(FC_OTHER_TABLES);
    for (guint i = 0; i < tables->len; i++) {
        const fc_key_table *table = tables->pdata[i];
        g_autoptr(GPtrArray) keys = fc_reference_keys(table);
        for (guint j = 0; j < keys->len; j++) {
            const fc_key *key = keys->pdata[j];
            double number = 0;
            bool has_bad_default = key->fallback && fc_key_parser(key) && key->shape == FC_ONE &&
                                   !fc_key_parser(key)(key->fallback, &number, NULL);
            if (has_bad_default || !field_suits(key))
                g_test_fail_printf("the row of %s.%s is wrong", table->id, key->name);
        }
    }
}

/* Scalars become what an editor takes them for. */
static json_t *as_json(const fc_value *value)
{
    if (value->text) {
        json_t *plain = json_loads(value->text, JSON_DECODE_ANY, NULL);
        return plain ? plain : json_string(value->text);
    }
    json_t *whole = value->keys ? json_object() : json_array();
    for (guint i = 0; i < fc_value_count(value); i++)
        if (value->keys)
            json_object_set_new(whole, fc_value_key(value, i)->text,
                                as_json(fc_value_item(value, i)));
        else
            json_array_append_new(whole, as_json(fc_value_item(value, i)));
    return whole;
}

/* Debian's own Python has the validator. */
static fc_outcome validate(const char *kind, GStrv paths)
{
    g_autoptr(GString) instances = g_string_new(NULL);
    for (guint i = 0; paths[i]; i++) {
        g_auto(fc_diagnostics) diagnostics = {0};
        g_autoptr(fc_value) tree =
            g_str_has_suffix(paths[i], ".yaml") ? fc_yaml_load(&diagnostics, paths[i]) : NULL;
        g_autoptr(json_t) document = tree ? as_json(tree) : NULL;
        g_autofree char *name = g_strdup_printf("instance-%u.json", i);
        if (json_dump_file(document, name, 0) == 0 && document)
            g_string_append_printf(instances, " -i %s", name);
    }
    const char *folder = fc_test_source("schemas");
    return fc_test_shell("/usr/bin/jsonschema --base-uri 'file://%s/' %s '%s/%s.schema.json'",
                         folder, instances->str, folder, kind);
}

FC_TEST(the_schemas_accept_the_catalogue_and_mark_mistakes)
{
    static const char *const folders[][2] = {{"platform", "platforms"},
                                             {"platform", "tests/fuzz/seeds/platform"},
                                             {"scenario", "scenarios"},
                                             {"scenario", "tests/fuzz/seeds/scenario"}};
    if (!fc_test_has_programs("/usr/bin/jsonschema"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_auto(GStrv) paths = fc_folder_files(fc_test_source(folders[i][1]));
        g_auto(fc_outcome) outcome = validate(folders[i][0], paths);
        if (outcome.status)
            g_test_fail_printf("%s: %s", folders[i][1], outcome.err);
    }
    fc_test_write("wrong.yaml", "{platform: {network: {link: {latency: 5}, routing: fastest}}, "
                                "workload: {collective: bcast, sise: 8}}");
    g_auto(fc_outcome) wrong = validate("scenario", (char *[]){"wrong.yaml", NULL});
    assert_contains(wrong.err, "'sise' was unexpected");
    assert_contains(wrong.err, "'latency': 5");
    fc_test_write("two.yaml", "{target: {time: 1s, throughput: 5}}");
    g_auto(fc_outcome) two = validate("scenario", (char *[]){"two.yaml", NULL});
    assert_contains(two.err, "too many properties");
    fc_test_write("varied.yaml", "{workload: {kind: md}, vary: {atoms: [1000, 2000]}}");
    fc_test_write("shape.yaml", "{workload: {kind: training, model: {hidden: 8, layers: 2}}}");
    g_auto(fc_outcome) right = validate("scenario", (char *[]){"varied.yaml", "shape.yaml", NULL});
    g_assert_cmpstr(right.err, ==, "");
}
