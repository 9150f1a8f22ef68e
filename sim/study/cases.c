/* Expands the `variants` and `vary` of a scenario into cases, and applies the settings of each. */
#include <string.h>

#include "base/limits.h"
#include "base/names.h"
#include "models/workload/workload.h"
#include "sim/network/link_models.h"
#include "sim/study/scenario.h"

struct fc_cases {
    fc_value *scenario, *settings, *variants;
    fc_value *axes; /* each varied key, with its list of values */
    size_t count;
};

static bool has_key(fc_diagnostics *diagnostics, const fc_value *settings, const fc_value *key)
{
    g_autofree char *wanted = fc_settings_full_key(diagnostics, key);
    for (guint i = 0; i < fc_value_count(settings) && fc_is_ok(diagnostics); i++) {
        g_autofree char *other = fc_settings_full_key(diagnostics, fc_value_key(settings, i));
        if (fc_name_equal(wanted, other))
            return true;
    }
    return false;
}

static void add_axis(fc_diagnostics *diagnostics, fc_cases *cases, const fc_value *key,
                     const fc_value *values)
{
    enum { MOST_AXES = 64 };
    fc_value *list = values->kind == FC_SCALAR
                         ? fc_series_read(diagnostics, values, NULL)
                         : fc_value_ref(fc_read_list(diagnostics, values, NULL));
    if (list && fc_value_count(list) == 0)
        fc_fail(diagnostics, values->at, "the list is empty; give at least one value");
    if (fc_value_count(cases->axes) == MOST_AXES || has_key(diagnostics, cases->axes, key))
        fc_fail(diagnostics, key->at, "'%s' is varied twice, or is one of more than %d keys",
                key->text, MOST_AXES);
    cases->count *= fc_value_count(list);
    if (cases->count > FC_MAX_POINTS)
        fc_fail(diagnostics, values->at, "the sweep is above the limit of a million points");
    fc_value_append(cases->axes, fc_value_ref(key), list ? list : fc_value_ref(values));
}

/* Variants are a list of settings that each have a `name`, or a mapping from names to settings. */
static fc_value *read_variants(fc_diagnostics *diagnostics, const fc_value *given)
{
    fc_value *variants = fc_value_new(FC_MAP, given->at);
    for (guint i = 0; i < fc_value_count(given) && fc_is_ok(diagnostics); i++) {
        fc_value *settings = fc_value_ref(fc_value_item(given, i));
        if (settings->kind != FC_MAP)
            fc_fail(diagnostics, settings->at,
                    "a variant is a mapping, as in '- {name: slow, network.link: edr}'");
        const fc_value *name =
            given->keys
                ? fc_value_key(given, i)
                : fc_read_scalar(diagnostics,
                                 fc_read_required(diagnostics, settings, "name", "slow"), NULL);
        fc_value *kept_name = fc_value_ref(name ? name : given);
        if (!given->keys)
            fc_value_set(&settings, "name", NULL);
        fc_value_append(variants, kept_name, settings);
    }
    return variants;
}

/* Several methods, in a flag or in the file, are varied like any other key. */
static void add_methods(fc_diagnostics *diagnostics, fc_cases *cases, const fc_value *varied)
{
    const fc_value *given = fc_value_get(cases->settings, "method");
    given = given ? given : fc_value_get(cases->scenario, "method");
    g_autoptr(fc_value) methods = fc_series_read(diagnostics, given, NULL);
    if (!methods || (given->text && fc_value_count(methods) == 1) || fc_value_get(varied, "method"))
        return;
    g_autoptr(fc_value) key = fc_value_scalar("method", given->at);
    add_axis(diagnostics, cases, key, methods);
}

/* Several platforms are varied too. A flag separates them with commas, unless its whole text is the
 * name of a file. */
static void add_platforms(fc_diagnostics *diagnostics, fc_cases *cases, const fc_value *varied)
{
    g_autoptr(fc_value) key = fc_value_scalar("platform", cases->scenario->at);
    const fc_value *given = fc_value_get(cases->settings, "platform");
    bool has_commas = given && given->text && strchr(given->text, ',') &&
                      !g_file_test(given->text, G_FILE_TEST_EXISTS);
    given = given ? given : fc_value_get(cases->scenario, "platform");
    if (given && (has_commas || given->kind == FC_LIST) && !has_key(diagnostics, varied, key))
        add_axis(diagnostics, cases, key, given);
}

fc_cases *fc_cases_new(fc_diagnostics *diagnostics, const fc_value *scenario,
                       const fc_value *settings, const fc_value *varied)
{
    g_autoptr(fc_cases) cases = g_new0(fc_cases, 1);
    cases->scenario = fc_value_ref(scenario);
    cases->settings = fc_value_ref(settings);
    cases->axes = fc_value_new(FC_MAP, scenario->at);
    const fc_value *variants = fc_value_get(scenario, "variants"),
                   *vary = fc_value_get(scenario, "vary");
    cases->variants = variants ? read_variants(diagnostics, variants) : NULL;
    cases->count = MAX(fc_value_count(cases->variants), 1);
    fc_value_set(&cases->scenario, "variants", NULL);
    fc_value_set(&cases->scenario, "vary", NULL);

    add_platforms(diagnostics, cases, varied);
    add_methods(diagnostics, cases, varied);
    if (vary && vary->kind != FC_MAP)
        fc_fail(diagnostics, vary->at, "vary maps keys to lists, as in 'network.link: [edr, hdr]'");
    for (guint i = 0; i < fc_value_count(vary) && fc_is_ok(diagnostics); i++) {
        const fc_value *key = fc_value_key(vary, i);
        if (!has_key(diagnostics, settings, key) && !has_key(diagnostics, varied, key))
            add_axis(diagnostics, cases, key, fc_value_item(vary, i));
    }
    for (guint i = 0; i < fc_value_count(varied) && fc_is_ok(diagnostics); i++) {
        const fc_value *key = fc_value_key(varied, i);
        if (has_key(diagnostics, settings, key))
            fc_fail(diagnostics, key->at, "'%s' is both set and varied; keep one", key->text);
        add_axis(diagnostics, cases, key, fc_value_item(varied, i));
    }
    return fc_is_ok(diagnostics) ? g_steal_pointer(&cases) : NULL;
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

static void add_setting(fc_diagnostics *diagnostics, fc_value *all, const fc_value *key,
                        const fc_value *value)
{
    g_autofree char *full = fc_settings_full_key(diagnostics, key);
    fc_value_append(all, fc_value_scalar(full, key->at), fc_value_ref(value));
}

/* A variant's `network: {link: edr}` changes the link alone, as `network.link: edr` does. */
static void add_variant(fc_diagnostics *diagnostics, fc_value *all, const fc_value *variant)
{
    for (guint i = 0; i < fc_value_count(variant); i++) {
        const fc_value *key = fc_value_key(variant, i), *value = fc_value_item(variant, i);
        if (!value->keys || fc_name_index(key->text, "nodes network workload") < 0)
            add_setting(diagnostics, all, key, value);
        else
            for (guint j = 0; j < fc_value_count(value); j++) {
                const fc_value *inner = fc_value_key(value, j);
                g_autofree char *path = g_strconcat(key->text, ".", inner->text, NULL);
                g_autoptr(fc_value) joined = fc_value_scalar(path, inner->at);
                add_setting(diagnostics, all, joined, fc_value_item(value, j));
            }
    }
}

/* Warns where a flag or `vary` replaces a key of the variant, whose settings are the first
 * `of_variant` of `all`. Variants that differ only in that key would run alike under different
 * names. */
static void warn_of_overrides(fc_diagnostics *diagnostics, const fc_value *all, guint of_variant)
{
    for (guint i = 0; i < of_variant; i++)
        for (guint j = of_variant; j < fc_value_count(all); j++)
            if (fc_name_equal(fc_value_key(all, i)->text, fc_value_key(all, j)->text))
                fc_warn(diagnostics, fc_value_key(all, i)->at,
                        "this key of the variant has no effect, since it is also set or "
                        "varied for all of them");
}

/* Returns all the settings of case number `index`, and fills in its parameters and choices. From
 * case to case the last key of `vary` changes fastest, and the variant slowest. */
static fc_value *gather_settings(fc_diagnostics *diagnostics, const fc_cases *cases, size_t index,
                                 fc_case *one)
{
    fc_value *all = fc_value_new(FC_MAP, cases->scenario->at);
    size_t period = cases->count;
    if (fc_value_count(cases->variants)) {
        period /= fc_value_count(cases->variants);
        json_object_set_new(one->parameters, "variant",
                            fc_json_text(fc_value_key(cases->variants, index / period)->text));
        json_object_update(one->choices, one->parameters);
        add_variant(diagnostics, all, fc_value_item(cases->variants, index / period));
    }
    guint of_variant = fc_value_count(all);
    for (guint i = 0; i < fc_value_count(cases->settings); i++)
        add_setting(diagnostics, all, fc_value_key(cases->settings, i),
                    fc_value_item(cases->settings, i));
    for (guint i = 0; i < fc_value_count(cases->axes); i++) {
        const fc_value *key = fc_value_key(cases->axes, i), *values = fc_value_item(cases->axes, i);
        period /= fc_value_count(values);
        const fc_value *value = fc_value_item(values, index / period % fc_value_count(values));
        add_setting(diagnostics, all, key, value);
        g_autofree char *name = g_utf8_make_valid(key->text, -1);
        json_object_set_new(one->parameters, name, parameter_value(value));
        const fc_value *label = fc_value_get(value, "name");
        g_autofree char *text = fc_value_text(label ? label : value);
        if (fc_value_count(values) > 1)
            json_object_set_new(one->choices, name, fc_json_text(text));
    }
    warn_of_overrides(diagnostics, all, of_variant);
    return all;
}

/* A scenario may give these keys of its platform itself. */
static void take_shared_keys(const fc_value *scenario, fc_value **platform)
{
    static const char *const shared_keys[] = {"buffers", "library"};
    for (size_t i = 0; i < G_N_ELEMENTS(shared_keys); i++)
        if (fc_value_get(scenario, shared_keys[i]))
            fc_value_set(platform, shared_keys[i], fc_value_get(scenario, shared_keys[i]));
    if (fc_value_get(scenario, "prices")) {
        g_autoptr(fc_value) prices =
            fc_value_merge(fc_value_get(*platform, "prices"), fc_value_get(scenario, "prices"));
        fc_value_set(platform, "prices", prices);
    }
}

/* Applies the settings to the platform. The order matters: settings may gather_settings the
 * library, the library brings its own values from `libraries`, and settings must win over those
 * too. So the library is first found from a draft. */
static void apply_to_platform(fc_diagnostics *diagnostics, fc_case *one, const fc_value *settings)
{
    g_autoptr(fc_value) asked = NULL;
    take_shared_keys(one->scenario, &asked);
    fc_settings_apply(&asked, settings, FC_OF_PLATFORM | FC_OF_LIBRARIES);
    g_autoptr(fc_value) draft = fc_value_ref(one->platform);
    take_shared_keys(one->scenario, &draft);
    fc_settings_apply(&draft, settings, FC_OF_PLATFORM | FC_OF_LIBRARIES);
    g_autoptr(fc_value) library = fc_library_settle(draft, fc_value_get(one->platform, "library"));

    fc_settings_override(diagnostics, &one->platform, settings, FC_OF_LIBRARIES);
    fc_library_overlay(diagnostics, &one->platform, library, fc_value_get(asked, "buffers"));
    take_shared_keys(one->scenario, &one->platform);
    fc_settings_override(diagnostics, &one->platform, settings, FC_OF_PLATFORM);
    fc_value_set(&one->platform, "library", library);
    const fc_value *model = fc_read_scalar(diagnostics, one->scenario, "link_model");
    const fc_link_model *named = model ? fc_link_model_named(model->text) : NULL;
    if (named && named->uses_primitives)
        fc_value_set_text(&one->platform, FC_PRIMITIVES_IN_USE, "true", model->at);
}

fc_case fc_cases_get(fc_diagnostics *diagnostics, const fc_cases *cases, size_t index)
{
    fc_case one = {.scenario = fc_value_ref(cases->scenario),
                   .overrides = fc_value_new(FC_MAP, FC_NOWHERE),
                   .parameters = json_object(),
                   .choices = json_object()};
    const fc_value *settings = one.settings = gather_settings(diagnostics, cases, index, &one);
    fc_settings_apply(&one.scenario, settings, FC_OF_SCENARIO);
    const fc_value *platform = fc_value_get(one.scenario, "platform");
    if (!platform)
        fc_fail(diagnostics, one.scenario->at,
                "no platform is given; name one with --platform, "
                "from 'fabricast list platforms' or as a file");
    if (platform && fc_is_ok(diagnostics))
        one.platform = fc_platform_resolve_noting(diagnostics, platform, one.overrides);
    if (!one.platform) {
        fc_case_clear(&one);
        return one;
    }
    apply_to_platform(diagnostics, &one, settings);
    fc_value_set(&one.scenario, "platform", NULL);
    return one;
}

fc_case fc_case_only(fc_diagnostics *diagnostics, const fc_value *scenario,
                     const fc_value *settings)
{
    g_autoptr(fc_cases) cases = fc_cases_new(diagnostics, scenario, settings, NULL);
    if (cases && cases->count > 1)
        fc_fail(diagnostics, FC_NOWHERE,
                "several platforms or methods are given, and this takes one; 'fabricast "
                "run' compares them");
    return cases && fc_is_ok(diagnostics) ? fc_cases_get(diagnostics, cases, 0) : (fc_case){0};
}

void fc_case_clear(fc_case *one)
{
    g_clear_pointer(&one->scenario, fc_value_unref);
    g_clear_pointer(&one->platform, fc_value_unref);
    g_clear_pointer(&one->settings, fc_value_unref);
    g_clear_pointer(&one->overrides, fc_value_unref);
    g_clear_pointer(&one->parameters, json_decref);
    g_clear_pointer(&one->choices, json_decref);
}
