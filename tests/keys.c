/* Reading a mapping into a struct by its key table. */
#include "base/keys.h"
#include "base/yaml.h"
#include "tests/support.h"

typedef struct {
    uint64_t bytes;
    int ways;
} cache;

typedef struct {
    const char *name;
    int kind;
    bool is_shared;
    double latency_s;
    cache cache;
} processor;

static const fc_key cache_rows[] = {
    {"size", FC_KEY_SIZE, FC_FIELD(cache, bytes), .required = "1MiB"},
    {"ways", FC_KEY_INT, "8", FC_FIELD(cache, ways), .least = 1, .most = 64},
    {0}};
static const fc_key_table cache_keys = {.what = "a cache", .rows = cache_rows};

static const fc_key timing_rows[] = {{"latency", FC_KEY_TIME, FC_FIELD(processor, latency_s)}, {0}};
static const fc_key_table timing_keys = {.rows = timing_rows};

static const fc_key processor_rows[] = {
    {"name", FC_KEY_TEXT, "unnamed", FC_FIELD(processor, name)},
    {"kind", FC_KEY_CHOICE, "gpu", FC_FIELD(processor, kind), .choices = "cpu gpu fpga"},
    {"shared", FC_KEY_BOOL, "true", FC_FIELD(processor, is_shared)},
    {FC_INCLUDE(timing_keys), FC_SAME_STRUCT},
    {"cache", FC_KEY_MAPPING, FC_FIELD(processor, cache), .table = &cache_keys},
    {0}};
static const fc_key_table processor_keys = {.what = "a processor", .rows = processor_rows};

FC_TEST(given_keys_fill_their_fields_through_included_and_nested_tables)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) map = fc_yaml_parse(
        &diagnostics,
        "{name: x, Kind: FPGA, shared: no, latency: 2ms, cache: {size: 2KiB, ways: 4}}", "test");
    processor read = {0};
    g_assert_true(fc_keys_read(&diagnostics, map, &processor_keys, &read));
    g_assert_cmpstr(read.name, ==, "x");
    g_assert_cmpint(read.kind, ==, 2);
    g_assert_false(read.is_shared);
    assert_exact(read.latency_s, 2e-3);
    g_assert_cmpuint(read.cache.bytes, ==, 2048);
    g_assert_cmpint(read.cache.ways, ==, 4);
}

FC_TEST(a_missing_key_takes_its_default_or_leaves_its_field)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    processor read = {.latency_s = 5};
    g_assert_true(fc_keys_read(&diagnostics, NULL, &processor_keys, &read));
    g_assert_cmpstr(read.name, ==, "unnamed");
    g_assert_cmpint(read.kind, ==, 1);
    g_assert_true(read.is_shared);
    assert_exact(read.latency_s, 5);
    g_assert_cmpint(read.cache.ways, ==, 8);
}

FC_TEST(a_bad_value_does_not_cost_the_keys_after_it)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) map = fc_yaml_parse(&diagnostics, "{kind: dsp, latency: 2s}", "test");
    processor read = {0};
    g_assert_false(fc_keys_read(&diagnostics, map, &processor_keys, &read));
    g_assert_cmpint(read.kind, ==, 1);
    assert_exact(read.latency_s, 2);
}

FC_TEST(a_mistake_is_refused_with_what_would_be_right)
{
    static const char *const cases[][2] = {
        {"{latncy: 1us}", "unknown key 'latncy' in a processor; did you mean 'latency'?"},
        {"fast", "its keys are name, kind, shared, latency, cache"},
        {"{cache: {ways: 2}}", "'size' is missing; add it, as in 'size: 1MiB'"},
        {"{cache: {size: 1, ways: 65}}", "give a whole number from 1 to 64"},
        {"{kind: dsp}", "the choices are cpu, gpu, fpga"},
        {"{latency: [1us]}", "'latency' takes a single value"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(fc_diagnostics) diagnostics = {0};
        g_autoptr(fc_value) map = fc_yaml_parse(&diagnostics, cases[i][0], "test");
        processor read = {0};
        g_assert_false(fc_keys_read(&diagnostics, map, &processor_keys, &read));
        assert_contains(diagnostics.error->message, cases[i][1]);
    }
}
