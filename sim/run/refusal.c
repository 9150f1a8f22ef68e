/* Words the refusal of a run whose estimate is above a limit. */
#include "sim/run/refusal.h"

#include "sim/run/remedies.h"

/* Any machine that has started the program has so much, and asking it would slow a fit's runs. */
static const double SURE_BYTES = 32e6;

static void append_estimate(GString *text, const fc_estimate *estimate)
{
    g_string_append_printf(text, "would simulate about %s messages",
                           fc_format_rough_count(estimate->work.simulated).text);
    if (estimate->packets > 0)
        g_string_append_printf(text, " and %s packets",
                               fc_format_rough_count(estimate->packets).text);
    g_string_append_printf(text, " and need about %s of memory",
                           fc_format_rough_size(estimate->bytes).text);
}

/* The first attempt did fit, so only a wider tolerance is known to help a later one. */
static void append_remedies(GString *text, const fc_platform *platform, const fc_value *scenario,
                            const fc_estimate *estimate, fc_run_limits limits, int attempt)
{
    if (attempt > 0) {
        g_string_append(text, "\n  A wider --tolerance may let it keep its shortcuts.");
        return;
    }
    g_autoptr(GPtrArray) remedies = fc_remedies_find(platform, scenario, estimate, limits);
    for (guint i = 0; i < remedies->len; i++)
        g_string_append_printf(text, "\n  %s with %s", i ? "or" : "It would fit",
                               (const char *)remedies->pdata[i]);
    g_string_append(text, remedies->len ? "." : "\n  Try fewer ranks, or a smaller workload.");
}

bool fc_refuse_unless_feasible(fc_diagnostics *diagnostics, const fc_platform *platform,
                               const fc_value *scenario, const fc_estimate *estimate, int attempt)
{
    fc_run_options options = fc_run_options_read(diagnostics, scenario);
    bool is_too_long = fc_estimate_simulated(estimate) > options.most_messages;
    if (!is_too_long && !options.most_bytes && estimate->bytes < SURE_BYTES)
        return true;
    fc_run_limits limits = fc_run_limits_of(&options);
    bool is_too_large = estimate->bytes > limits.bytes;
    if (!is_too_long && !is_too_large)
        return true;

    g_autoptr(GString) text = g_string_new(
        attempt > 0 ? "the shortcuts missed the tolerance, and with fewer the run " : "the run ");
    append_estimate(text, estimate);
    if (is_too_long)
        g_string_append_printf(text, "; the limit is %s messages",
                               fc_format_rough_count(limits.messages).text);
    if (is_too_large)
        g_string_append_printf(text, "%s %s allows %s", is_too_long ? ", and" : ";",
                               options.most_bytes ? "max_memory" : "this machine",
                               fc_format_rough_size(limits.bytes).text);
    append_remedies(text, platform, scenario, estimate, limits, attempt);
    if (!is_too_large)
        g_string_append_printf(text, "\n  To run it all the same, give --set max_messages=%.0e",
                               2 * fc_estimate_simulated(estimate));
    else if (!is_too_long && !options.most_bytes)
        g_string_append(
            text,
            "\n  A shortcut may need less. To try, raise the limit with --set max_memory=SIZE");
    if (fc_is_ok(diagnostics))
        diagnostics->error = g_error_new_literal(
            FC_ERROR, is_too_long ? FC_ERROR_INPUT : FC_ERROR_SYSTEM, text->str);
    return false;
}
