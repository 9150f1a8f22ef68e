/* Turns the circumstances of a prediction into the factors of its range. */
#include "sim/study/spread.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/yaml.h"

/* Two runs of one benchmark on one machine differ by about this much. */
static const double LEAST_REACH = 0.05;

const char *const fc_basis_names[] = {"measured", "calibrated", "presets"};

const char *const fc_term_names[] = {"software",
                                     "collective",
                                     "distance",
                                     "latency",
                                     "distance_and_latency",
                                     "near_switch",
                                     "network",
                                     "distance_and_network",
                                     "misfit",
                                     "one_node",
                                     "sockets"};

json_t *fc_circumstances_json(const fc_circumstances *self)
{
    return json_pack("{sssssisfsbsbsbsbsfsf}", "errors_of", self->kind, "basis",
                     fc_basis_names[self->basis], "nodes", self->nodes, "doublings",
                     self->doublings, "is_collective", self->is_collective, "latency_bound",
                     self->is_latency_bound, "near_switch", self->is_near_switch,
                     "unmeasured_sockets", self->has_unmeasured_sockets, "network_share",
                     self->network_share, "misfit", self->misfit);
}

fc_circumstances fc_circumstances_of(const json_t *object)
{
    fc_basis basis = FC_MEASURED;
    while (basis < FC_PRESETS &&
           g_strcmp0(fc_basis_names[basis], fc_json_get_text(object, "basis")) != 0)
        basis++;
    return (fc_circumstances){g_intern_string(fc_json_get_text(object, "errors_of")),
                              basis,
                              (int)fc_json_get_number(object, "nodes"),
                              fc_json_get_number(object, "doublings"),
                              json_is_true(json_object_get(object, "is_collective")),
                              json_is_true(json_object_get(object, "latency_bound")),
                              json_is_true(json_object_get(object, "near_switch")),
                              json_is_true(json_object_get(object, "unmeasured_sockets")),
                              fc_json_get_number(object, "network_share"),
                              fc_json_get_number(object, "misfit")};
}

/* The first doubling adds most to the error, since a job then first meets what two nodes lack. */
void fc_circumstances_terms(const fc_circumstances *self, double *terms)
{
    double distance = log2(1 + self->doublings);
    const double all[FC_TERM_COUNT] = {1 - self->network_share,
                                       self->is_collective,
                                       distance,
                                       self->is_latency_bound,
                                       self->is_latency_bound * distance,
                                       self->is_near_switch,
                                       self->network_share,
                                       self->network_share * distance,
                                       MIN(self->misfit, 1),
                                       self->nodes == 1,
                                       self->has_unmeasured_sockets * self->network_share};
    memcpy(terms, all, sizeof all);
}

fc_range fc_spread_range(const fc_spread *spread, const fc_circumstances *circumstances)
{
    double terms[FC_TERM_COUNT], faster = 0, slower = 0;
    fc_circumstances_terms(circumstances, terms);
    for (int i = 0; i < FC_TERM_COUNT; i++) {
        faster += spread->faster[i] * terms[i];
        slower += spread->slower[i] * terms[i];
    }
    return (fc_range){exp(-MAX(faster, LEAST_REACH)), exp(MAX(slower, LEAST_REACH))};
}

fc_value *fc_spreads_load(fc_diagnostics *diagnostics)
{
    g_autofree char *path = fc_catalogue_folder("platforms/ranges/measured-clusters.yaml");
    return fc_yaml_load(diagnostics, path);
}

fc_spread fc_spreads_choose(const fc_value *spreads, const fc_circumstances *circumstances)
{
    const fc_value *of_kind = fc_value_get(spreads, circumstances->kind), *weights = NULL;
    for (int basis = circumstances->basis; basis < FC_BASIS_COUNT && !weights; basis++)
        weights = fc_value_get(of_kind, fc_basis_names[basis]);
    fc_spread spread;
    g_auto(fc_diagnostics) quiet = {0};
    for (int i = 0; i < FC_TERM_COUNT; i++) {
        spread.faster[i] = fc_read_quantity(&quiet, fc_value_get(weights, "faster"),
                                            fc_term_names[i], fc_parse_number, 0);
        spread.slower[i] = fc_read_quantity(&quiet, fc_value_get(weights, "slower"),
                                            fc_term_names[i], fc_parse_number, 0);
    }
    return spread;
}

fc_range fc_spreads_range(const fc_value *spreads, const fc_circumstances *circumstances)
{
    fc_spread spread = fc_spreads_choose(spreads, circumstances);
    return fc_spread_range(&spread, circumstances);
}
