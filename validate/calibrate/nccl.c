/* Fits NCCL's costs, for each protocol and algorithm that it chose in the logs: those inside a node
 * to the runs on one node, and then those of the network to the others. */
#include "base/names.h"
#include "models/workload/groups.h"
#include "validate/calibrate/stage.h"

#define ASK_ONE_NODE "nccl-tests on one node from 8 B up, on two GPUs and on all"
#define ASK_TWO_NODES                                                                              \
    "nccl-tests on two nodes from 8 B up, once with NCCL_ALGO=Ring and once with Tree"

static void add_inside(const fc_plan *plan, const char *protocol, GArray *parameters)
{
    const fc_algorithm *algorithm = plan->method.algorithm;
    fc_scope any = {.protocol = plan->protocol},
             own = {.protocol = plan->protocol, .algorithm = algorithm->name};
    double share_Bps = fc_link_payload_rate(plan->style.internal) / plan->method.channels;
    fc_parameters_add(parameters,
                      (fc_parameter){.value = plan->launch_s, .scope = any, .advice = ASK_ONE_NODE},
                      "nccl.launch.%s", protocol);
    fc_parameters_add(
        parameters,
        (fc_parameter){.value = plan->inside.latency_s, .scope = any, .advice = ASK_ONE_NODE},
        "nccl.internal_latency.%s", protocol);
    fc_parameters_add(parameters,
                      (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                     .value = MIN(plan->inside.channel_Bps, 2 * share_Bps),
                                     .scope = own,
                                     .advice = ASK_ONE_NODE},
                      "nccl.channel_bandwidth.%s.%s", protocol, algorithm->nccl);
    fc_parameters_add(parameters,
                      (fc_parameter){.unit = FC_AS_SHARE,
                                     .value = plan->inside.efficiency,
                                     .most = 1,
                                     .scope = own,
                                     .advice = ASK_ONE_NODE},
                      "nccl.internal_efficiency.%s.%s", protocol, algorithm->nccl);
}

static void add_between(const fc_plan *plan, const char *protocol, GArray *parameters)
{
    const fc_algorithm *algorithm = plan->method.algorithm;
    fc_scope own = {.protocol = plan->protocol, .algorithm = algorithm->name};
    fc_parameters_add(
        parameters,
        (fc_parameter){.value = plan->between.latency_s, .scope = own, .advice = ASK_TWO_NODES},
        "nccl.network_latency.%s.%s", protocol, algorithm->nccl);
    fc_parameters_add(parameters,
                      (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                     .value = MIN(plan->between.channel_Bps,
                                                  fc_link_payload_rate(plan->platform->link)),
                                     .scope = own,
                                     .advice = ASK_TWO_NODES},
                      "nccl.network_channel_bandwidth.%s.%s", protocol, algorithm->nccl);
    fc_parameters_add(parameters,
                      (fc_parameter){.unit = FC_AS_SHARE,
                                     .value = plan->between.efficiency,
                                     .most = 1,
                                     .scope = own,
                                     .advice = ASK_TWO_NODES},
                      "nccl.network_efficiency.%s.%s", protocol, algorithm->nccl);
}

static void fit_some(fc_calibration *self, const GPtrArray *curves,
                     void (*add)(const fc_plan *plan, const char *protocol, GArray *parameters))
{
    g_auto(fc_trials) trials = fc_calibration_trials(self, curves);
    g_autoptr(fc_platform) platform =
        curves->len ? fc_calibration_platform(self, curves->pdata[0]) : NULL;
    g_autoptr(GArray) parameters = fc_parameters_new();
    for (guint i = trials.trials->len; platform && i-- > 0;) {
        const fc_point *point = fc_trials_point(&trials, i);
        g_autoptr(fc_platform) own = fc_platform_read(self->reader, point->platform);
        g_autoptr(fc_placement) placement =
            fc_placement_read(self->reader, point->scenario, own,
                              (int)fc_json_get_number(point->result, "ranks"), point->seed);
        g_autoptr(GPtrArray) plans =
            fc_groups_plan(self->reader, fc_value_get(point->scenario, "workload"),
                           &(fc_setting){own, placement, point->seed}, true);
        const fc_plan *plan = plans ? plans->pdata[0] : NULL;
        g_autofree char *protocol = plan && plan->protocol ? fc_name_fold(plan->protocol) : NULL;
        if (protocol && plan->call.ranks > 1)
            add(plan, protocol, parameters);
    }
    fc_fit(self->reader, &trials, parameters);
    fc_calibration_adopt(self, parameters);
}

void fc_calibrate_nccl(fc_calibration *self, const GPtrArray *curves)
{
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    g_autoptr(GPtrArray) between = g_ptr_array_new();
    for (guint i = 0; i < curves->len; i++)
        g_ptr_array_add(fc_curve_nodes(curves->pdata[i]) == 1 ? inside : between, curves->pdata[i]);
    fit_some(self, inside, add_inside);
    fit_some(self, between, add_between);
}
