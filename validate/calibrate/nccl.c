/* Fits NCCL: first the costs inside a node to the runs on one node, and then those of the network
 * to the others. A scale-up domain counts as one node. */
#include "base/names.h"
#include "validate/calibrate/nccl_fit.h"

/* Removes what an earlier fit found of a part, so that the new one starts from the typical costs.
 * `fitted_on` has the hardware of that fit, while the new costs belong to the present hardware. */
static void forget_earlier_fit(fc_calibration *self, fc_nccl_part part)
{
    static const char *const hardware[][4] = {
        [FC_INSIDE_NODES] = {"internal_bandwidth", "internal_latency", "reduction_rate"},
        [FC_BETWEEN_NODES] = {"network_bandwidth", "gap"}};
    for (const char *const *name = hardware[part]; *name; name++) {
        g_autofree char *key = g_strconcat("nccl.fitted_on.", *name, NULL);
        fc_calibration_set(self, key, NULL);
    }
    g_autoptr(fc_value) fitted = fc_value_ref(fc_value_at(self->platform, "calibration.intervals"));
    for (guint i = 0; fitted && fitted->keys && i < fc_value_count(fitted); i++) {
        const char *key = strstr(fc_value_key(fitted, i)->text, "nccl.");
        for (fc_nccl_cost cost = 0; key && cost < FC_NCCL_COST_COUNT; cost++) {
            g_autofree char *name = g_strconcat("nccl.", fc_nccl_cost_key(cost)->name, ".", NULL);
            if (fc_nccl_cost_is_networked(cost) == (part == FC_BETWEEN_NODES) && strstr(key, name))
                fc_calibration_set(self, strstr(key, name), NULL);
        }
    }
}

/* The curves of one part of the machine. */
typedef struct {
    GPtrArray *collectives, *grouped_sends;
} part_curves;

static void sort_curve(const fc_calibration *self, fc_curve *curve, part_curves *parts)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trials) trials = fc_trials_new();
    fc_trials_add(&quiet, &trials, curve, self->platform, self->settings, INFINITY);
    if (trials.study->len == 0)
        return;
    const json_t *result = fc_study_point(trials.study, 0)->result;
    part_curves *own = &parts[fc_result_domains(result) > 1 ? FC_BETWEEN_NODES : FC_INSIDE_NODES];
    g_ptr_array_add(g_str_equal(fc_json_get_text(result, "algorithm"), "nccl-p2p")
                        ? own->grouped_sends
                        : own->collectives,
                    curve);
}

static bool has_curves(part_curves curves)
{
    return curves.collectives->len + curves.grouped_sends->len > 0;
}

static void fit_costs(fc_calibration *self, const GPtrArray *curves, fc_nccl_part part)
{
    if (curves->len == 0 || !fc_is_ok(self->diagnostics))
        return;
    g_autoptr(GArray) parameters = fc_fit_nccl_costs(self, curves, part, false).parameters;
    fc_calibration_adopt(self, parameters);
}

/* Grouped sends come last, since they take their latency from the collectives. */
static void fit_part(fc_calibration *self, part_curves curves, fc_nccl_part part)
{
    if (curves.collectives->len && fc_is_ok(self->diagnostics))
        fc_infer_nccl_setup(self, curves.collectives, part);
    fit_costs(self, curves.collectives, part);
    fit_costs(self, curves.grouped_sends, part);
}

void fc_calibrate_nccl(fc_calibration *self, const GPtrArray *curves)
{
    fc_adopt_logged_setup(self, curves);
    g_autoptr(fc_platform) platform = fc_calibration_platform(self, curves->pdata[0]);
    const fc_link *internal = platform ? platform->node.internal : NULL;
    if (internal && fc_name_equal(internal->family, "memory") && !platform->node.device.is_gpu)
        fc_fail(self->diagnostics, ((const fc_curve *)curves->pdata[0])->at,
                "NCCL ran on GPUs, and the platform has none; give it nodes.device and "
                "nodes.internal, or calibrate on all the logs at once without --platform");
    if (platform)
        fc_typical_write_nccl(platform, &self->platform);
    part_curves parts[] = {{g_ptr_array_new(), g_ptr_array_new()},
                           {g_ptr_array_new(), g_ptr_array_new()}};
    for (guint i = 0; i < curves->len; i++)
        sort_curve(self, curves->pdata[i], parts);
    for (fc_nccl_part part = FC_INSIDE_NODES; part <= FC_BETWEEN_NODES; part++)
        if (has_curves(parts[part]))
            forget_earlier_fit(self, part);
    for (fc_nccl_part part = FC_INSIDE_NODES; part <= FC_BETWEEN_NODES; part++) {
        fit_part(self, parts[part], part);
        g_ptr_array_unref(parts[part].collectives);
        g_ptr_array_unref(parts[part].grouped_sends);
    }
}
