/* The keys of a scenario. Those of its placement, run options and workload are declared beside the
 * code that reads them. */
#include "sim/study/scenario_keys.h"

#include "base/limits.h"
#include "models/platform/prices.h"
#include "sim/run/options.h"

static const fc_key target_rows[] = {
    {"time", FC_KEY_TIME, .meaning = "The longest `time_s` that will do. `--target-time` sets it"},
    {"throughput", FC_KEY_NUMBER,
     .meaning = "The fewest samples of training, or steps of molecular dynamics, in a second. "
                "`--target-throughput` sets it"},
    {"tokens_per_s", FC_KEY_NUMBER, .meaning = "The fewest tokens a second, of a transformer"},
    {"busbw", FC_KEY_BANDWIDTH, .meaning = "The lowest bus bandwidth, of a collective"},
    {0}};
const fc_key_table fc_target_keys = {
    "target", "target", target_rows, .schema = "{'maxProperties': 1}",
    .summary = "What a [plan](planning.md) must meet. Give one of these keys."};

static const fc_key settable_rows[] = {
    {"platform", FC_KEY_MAPPING, .shape = FC_ONE_OR_LIST, .table = &fc_platform_keys,
     .schema = "{'type': 'string'}", .type_text = "a name or a file",
     .meaning = "The machine: a name from `fabricast list platforms`, a path relative to this "
                "file, or its keys. A list of platforms compares them"},
    {"ranks", FC_KEY_INT, .shape = FC_SWEEP, .least = 1, .most = FC_MAX_RANKS,
     .default_text = "what the workload implies, or else all that the platform has",
     .meaning = "The number of ranks"},
    {FC_INCLUDE(fc_placement_keys)},
    {"workload", FC_KEY_MAPPING, .table = &fc_workload_keys, .meaning = "What the ranks do"},
    {FC_INCLUDE(fc_run_option_keys)},
    {0}};
const fc_key_table fc_settable_keys = {"settable", "a scenario", settable_rows,
                                       .summary = "What to run, and how."};

static const fc_key scenario_rows[] = {
    {"version", FC_KEY_INT, "1", .least = 1, .most = 1,
     .meaning = "The version of the file format"},
    {"name", FC_KEY_TEXT,
     .meaning = "A label. An HTML report shows it if there is no `description`"},
    {"description", FC_KEY_TEXT,
     .meaning = "One line on what this is, which `fabricast list` and a page show"},
    {FC_INCLUDE(fc_settable_keys)},
    {FC_INCLUDE(fc_buffers_keys)},
    {"library", FC_KEY_MAPPING, .table = &fc_library_keys, .default_text = "the platform's",
     .meaning = "The [library](libraries.md) whose rules choose the algorithms"},
    {"prices", FC_KEY_MAPPING, .table = &fc_price_keys, .default_text = "the platform's",
     .meaning = "Prices for [planning](planning.md), which replace the platform's prices for the "
                "same parts"},
    {"vary", FC_KEY_ANY, .type_text = "a mapping",
     .schema = "{'type': 'object', 'additionalProperties': {'type': ['array', 'string', 'number', "
               "'boolean']}}",
     .meaning = "Dotted keys of the scenario, its workload or its platform, each with a list of "
                "values. Every combination is run"},
    {"variants", FC_KEY_ANY, .type_text = "a list or a mapping",
     .schema = "{'type': ['array', 'object'], 'items': {'type': 'object', 'required': ['name']}, "
               "'additionalProperties': {'type': 'object'}}",
     .meaning = "Named sets of settings, each of which is run, as in `- {name: slow, network.link: "
                "edr}`. A mapping from the names to the settings also works"},
    {"baseline", FC_KEY_TEXT, .default_text = "the first variant or platform",
     .meaning = "The variant, platform or `KEY=VALUE` that "
                "[speed-ups](studies.md#baselines-and-seeds) are measured against"},
    {"target", FC_KEY_MAPPING, .table = &fc_target_keys,
     .meaning = "What `fabricast plan` must meet"},
    {0}};
const fc_key_table fc_scenario_keys = {
    "scenario", "a scenario", scenario_rows,
    .summary =
        "A [scenario](scenarios.md) says what to run on which platform. Flags override its keys."};
