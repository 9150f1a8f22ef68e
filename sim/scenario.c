/* Scenario files, and the settings that flags, `vary` and `variants` lay over them. */
#include "sim/scenario.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/workload/workload.h"

#define SETTABLE_KEYS                                                                              \
    "platform ranks node_count ranks_per_node placement workload link_model solver tolerance "     \
    "seed repeat method iterations"
#define SCENARIO_KEYS "version name description " SETTABLE_KEYS " buffers library vary variants"

struct fc_cases {
    fc_value *scenario, *settings, *variants;
    fc_value *axes; /* key -> list */
    size_t count;
};

fc_value *fc_scenario_load(fc_reader *reader, const fc_value *name)
{
    g_autoptr(fc_value) scenario = fc_catalogue_load(reader, FC_SCENARIO_FOLDER, name, "scenario");
    fc_read_version(reader, scenario);
    if (fc_value_get(scenario, "network") && !fc_value_get(scenario, "workload"))
        fc_reader_fail(reader, scenario->at,
                       "this is a platform, not a scenario; give it with --platform");
    return fc_read_keys(reader, scenario, "a scenario", SCENARIO_KEYS) ? g_steal_pointer(&scenario)
                                                                       : NULL;
}

void fc_settings_add(fc_value **settings, const char *key, const char *text)
{
    g_autoptr(fc_value) old = *settings;
    *settings = fc_value_new(FC_MAP, FC_NOWHERE);
    for (guint i = 0; i < fc_value_count(old); i++)
        fc_value_append(*settings, fc_value_ref(fc_value_key(old, i)),
                        fc_value_ref(fc_value_item(old, i)));
    fc_value_append(*settings, fc_value_scalar(key, FC_NOWHERE), fc_value_scalar(text, FC_NOWHERE));
}

/* A key in full: under "platform." or "workload." where its first word belongs to one of those. */
static char *full_key(fc_reader *reader, const fc_value *key)
{
    g_autofree char *first = g_strndup(key->text, strcspn(key->text, "."));
    if (g_str_has_suffix(key->text, ".") || strstr(key->text, "..") || !*first)
        fc_reader_fail(reader, key->at, "'%s' is no key; write one such as network.link.latency",
                       key->text);
    if (fc_name_index(first, SETTABLE_KEYS) >= 0)
        return g_strdup(key->text);
    if (fc_name_index(first, FC_PLATFORM_KEYS) >= 0)
        return g_strconcat("platform.", key->text, NULL);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if (fc_name_index(first, (*kind)->keys) >= 0)
            return g_strconcat("workload.", key->text, NULL);
    g_autoptr(fc_value) word = fc_value_scalar(first, key->at);
    fc_reader_unknown(reader, word, "key",
                      SETTABLE_KEYS " nodes network buffers library libraries nccl faults noise");
    return g_strdup(key->text);
}

static bool has_key(fc_reader *reader, const fc_value *settings, const fc_value *key)
{
    g_autofree char *wanted = full_key(reader, key);
    for (guint i = 0; i < fc_value_count(settings) && fc_reader_ok(reader); i++) {
        g_autofree char *other = full_key(reader, fc_value_key(settings, i));
        if (fc_name_equal(wanted, other))
            return true;
    }
    return false;
}

static void add_axis(fc_reader *reader, fc_cases *cases, const fc_value *key,
                     const fc_value *values)
{
    enum { MOST_AXES = 64 };
    fc_value *list = values->kind == FC_SCALAR ? fc_series_read(reader, values, NULL)
                                               : fc_value_ref(fc_read_list(reader, values, NULL));
    if (list && fc_value_count(list) == 0)
        fc_reader_fail(reader, values->at, "the list is empty; give at least one value");
    if (fc_value_count(cases->axes) == MOST_AXES || has_key(reader, cases->axes, key))
        fc_reader_fail(reader, key->at, "'%s' is varied twice, or is one of more than %d keys",
                       key->text, MOST_AXES);
    cases->count *= fc_value_count(list);
    if (cases->count > FC_MAX_POINTS)
        fc_reader_fail(reader, values->at, "the sweep is above the limit of a million points");
    fc_value_append(cases->axes, fc_value_ref(key), list ? list : fc_value_ref(values));
}

/* Variants are a list of settings that each have a `name`, or a mapping from names to settings. */
static fc_value *read_variants(fc_reader *reader, const fc_value *given)
{
    fc_value *variants = fc_value_new(FC_MAP, given->at);
    for (guint i = 0; i < fc_value_count(given) && fc_reader_ok(reader); i++) {
        fc_value *settings = fc_value_ref(fc_value_item(given, i));
        if (settings->kind != FC_MAP)
            fc_reader_fail(reader, settings->at,
                           "a variant is a mapping, as in '- {name: slow, network.link: edr}'");
        const fc_value *name =
            given->keys
                ? fc_value_key(given, i)
                : fc_read_scalar(reader, fc_read_required(reader, settings, "name", "slow"), NULL);
        fc_value *kept_name = fc_value_ref(name ? name : given);
        if (!given->keys)
            fc_value_set(&settings, "name", NULL);
        fc_value_append(variants, kept_name, settings);
    }
    return variants;
}

/* Several methods, in a flag or in the file, are varied like any other key. */
static void add_methods(fc_reader *reader, fc_cases *cases, const fc_value *varied)
{
    const fc_value *given = fc_value_get(cases->settings, "method");
    given = given ? given : fc_value_get(cases->scenario, "method");
    g_autoptr(fc_value) methods = fc_series_read(reader, given, NULL);
    if (!methods || (given->text && fc_value_count(methods) == 1) || fc_value_get(varied, "method"))
        return;
    g_autoptr(fc_value) key = fc_value_scalar("method", given->at);
    add_axis(reader, cases, key, methods);
}

fc_cases *fc_cases_new(fc_reader *reader, const fc_value *scenario, const fc_value *settings,
                       const fc_value *varied)
{
    g_autoptr(fc_cases) cases = g_new0(fc_cases, 1);
    cases->scenario = fc_value_ref(scenario);
    cases->settings = fc_value_ref(settings);
    cases->axes = fc_value_new(FC_MAP, scenario->at);
    const fc_value *variants = fc_value_get(scenario, "variants"),
                   *vary = fc_value_get(scenario, "vary");
    cases->variants = variants ? read_variants(reader, variants) : NULL;
    cases->count = MAX(fc_value_count(cases->variants), 1);
    fc_value_set(&cases->scenario, "variants", NULL);
    fc_value_set(&cases->scenario, "vary", NULL);

    const fc_value *platforms = fc_value_get(scenario, "platform");
    g_autoptr(fc_value) platform_key = fc_value_scalar("platform", scenario->at);
    if (platforms && platforms->kind == FC_LIST && !has_key(reader, settings, platform_key) &&
        !has_key(reader, varied, platform_key))
        add_axis(reader, cases, platform_key, platforms);
    add_methods(reader, cases, varied);
    if (vary && vary->kind != FC_MAP)
        fc_reader_fail(reader, vary->at,
                       "vary maps keys to lists, as in 'network.link: [edr, hdr]'");
    for (guint i = 0; i < fc_value_count(vary) && fc_reader_ok(reader); i++) {
        const fc_value *key = fc_value_key(vary, i);
        if (!has_key(reader, settings, key) && !has_key(reader, varied, key))
            add_axis(reader, cases, key, fc_value_item(vary, i));
    }
    for (guint i = 0; i < fc_value_count(varied) && fc_reader_ok(reader); i++) {
        const fc_value *key = fc_value_key(varied, i);
        if (has_key(reader, settings, key))
            fc_reader_fail(reader, key->at, "'%s' is both set and varied; keep one", key->text);
        add_axis(reader, cases, key, fc_value_item(varied, i));
    }
    return fc_reader_ok(reader) ? g_steal_pointer(&cases) : NULL;
}

void fc_cases_free(fc_cases *cases)
{
    fc_value_unref(cases->scenario);
    fc_value_unref(cases->settings);
    fc_value_unref(cases->variants);
    fc_value_unref(cases->axes);
    g_free(cases);
}

size_t fc_cases_count(const fc_cases *cases)
{
    return cases->count;
}

static json_t *parameter_value(const fc_value *value)
{
    g_autofree char *text = fc_value_text(value);
    double number = 0;
    if (fc_parse_number(text, &number, NULL))
        return number == floor(number) ? fc_json_count(number) : json_real(number);
    int truth = fc_name_index(text, "false true");
    return truth >= 0 ? json_boolean(truth) : fc_json_text(text);
}

static void add_setting(fc_reader *reader, fc_value *all, const fc_value *key,
                        const fc_value *value)
{
    g_autofree char *full = full_key(reader, key);
    fc_value_append(all, fc_value_scalar(full, key->at), fc_value_ref(value));
}

/* A variant's `network: {link: edr}` changes the link alone, as `network.link: edr` does. */
static void add_variant(fc_reader *reader, fc_value *all, const fc_value *variant)
{
    for (guint i = 0; i < fc_value_count(variant); i++) {
        const fc_value *key = fc_value_key(variant, i), *value = fc_value_item(variant, i);
        if (!value->keys || fc_name_index(key->text, "nodes network workload") < 0)
            add_setting(reader, all, key, value);
        else
            for (guint j = 0; j < fc_value_count(value); j++) {
                const fc_value *inner = fc_value_key(value, j);
                g_autofree char *path = g_strconcat(key->text, ".", inner->text, NULL);
                g_autoptr(fc_value) joined = fc_value_scalar(path, inner->at);
                add_setting(reader, all, joined, fc_value_item(value, j));
            }
    }
}

/* The last key of `vary` changes fastest, and the variant slowest. */
static fc_value *choose(fc_reader *reader, const fc_cases *cases, size_t index, json_t *parameters)
{
    fc_value *all = fc_value_new(FC_MAP, cases->scenario->at);
    size_t period = cases->count;
    if (fc_value_count(cases->variants)) {
        period /= fc_value_count(cases->variants);
        json_object_set_new(parameters, "variant",
                            fc_json_text(fc_value_key(cases->variants, index / period)->text));
        add_variant(reader, all, fc_value_item(cases->variants, index / period));
    }
    for (guint i = 0; i < fc_value_count(cases->settings); i++)
        add_setting(reader, all, fc_value_key(cases->settings, i),
                    fc_value_item(cases->settings, i));
    for (guint i = 0; i < fc_value_count(cases->axes); i++) {
        const fc_value *key = fc_value_key(cases->axes, i), *values = fc_value_item(cases->axes, i);
        period /= fc_value_count(values);
        const fc_value *value = fc_value_item(values, index / period % fc_value_count(values));
        add_setting(reader, all, key, value);
        g_autofree char *name = g_utf8_make_valid(key->text, -1);
        json_object_set_new(parameters, name, parameter_value(value));
    }
    return all;
}

/* Applies the settings of the platform's keys, or else the others. */
static void apply(fc_value **tree, const fc_value *settings, bool of_platform)
{
    size_t prefix = strlen("platform.");
    for (guint i = 0; i < fc_value_count(settings); i++) {
        const char *key = fc_value_key(settings, i)->text;
        if ((g_ascii_strncasecmp(key, "platform.", prefix) == 0) == of_platform)
            fc_value_set(tree, key + (of_platform ? prefix : 0), fc_value_item(settings, i));
    }
}

static void override_platform(fc_case *one, const fc_value *settings)
{
    static const char *const shared_keys[] = {"buffers", "library"};
    for (size_t i = 0; i < G_N_ELEMENTS(shared_keys); i++)
        if (fc_value_get(one->scenario, shared_keys[i]))
            fc_value_set(&one->platform, shared_keys[i],
                         fc_value_get(one->scenario, shared_keys[i]));
    apply(&one->platform, settings, true);
}

/* The settings may choose the library, and they also count over what that library changes. */
static void settle_platform(fc_reader *reader, fc_case *one, const fc_value *settings)
{
    g_autoptr(fc_value) own_library = fc_value_ref(fc_value_get(one->platform, "library"));
    override_platform(one, settings);
    g_autoptr(fc_value) library = fc_library_overlay(reader, &one->platform, own_library);
    override_platform(one, settings);
    fc_value_set(&one->platform, "library", library);
    const fc_value *model = fc_read_scalar(reader, one->scenario, "link_model");
    if (model && fc_name_equal(model->text, "primitives"))
        fc_value_set_text(&one->platform, FC_PRIMITIVES_IN_USE, "true", model->at);
}

fc_case fc_cases_get(fc_reader *reader, const fc_cases *cases, size_t index)
{
    fc_case one = {fc_value_ref(cases->scenario), NULL, json_object()};
    g_autoptr(fc_value) settings = choose(reader, cases, index, one.parameters);
    apply(&one.scenario, settings, false);
    const fc_value *platform = fc_value_get(one.scenario, "platform");
    if (!platform)
        fc_reader_fail(reader, one.scenario->at,
                       "no platform is given; name one with --platform, "
                       "from 'fabricast list platforms' or as a file");
    if (platform && fc_reader_ok(reader))
        one.platform = fc_platform_resolve(reader, platform);
    if (!one.platform) {
        fc_case_clear(&one);
        return one;
    }
    settle_platform(reader, &one, settings);
    fc_value_set(&one.scenario, "platform", NULL);
    return one;
}

void fc_case_clear(fc_case *one)
{
    g_clear_pointer(&one->scenario, fc_value_unref);
    g_clear_pointer(&one->platform, fc_value_unref);
    g_clear_pointer(&one->parameters, json_decref);
}
