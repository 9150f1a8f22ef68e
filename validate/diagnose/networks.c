/* Simulates a log's largest size on each common network. */
#include "validate/diagnose/networks.h"

/* One link of each rate. RoCE, Slingshot and EFA of the same rate give about the same bandwidth. */
static const char *const links[] = {"eth-1", "eth-10", "roce-25", "qdr", "fdr",
                                    "edr",   "hdr",    "ndr",     "xdr"};
enum { FIRST_FOR_RAILS = 5 }; /* nodes do not have several NICs of the links before that */

/* Of measured over predicted time. It is narrower than a verdict's, so that few logs fit two
 * generations. */
static const fc_range FITS = {0.85, 1.4};

/* Of the rate that the log attained over a network's. */
static const fc_range WORTH_TRYING = {0.125, 2.5};

/* Of networks whose times are within this factor, the one with more and slower NICs is named. */
static const double ALIKE = 1.05;

fc_networks fc_networks_that_fit(const fc_inquiry *inquiry, const fc_judged *log)
{
    const json_t *result = fc_judged_point(log, 0)->result;
    int on_node = (int)(fc_json_get_number(result, "ranks") / fc_json_get_number(result, "nodes")),
        most_nics = json_object_get(result, "protocol") ? on_node : 1;
    g_autoptr(GArray) changes = fc_changes_new();
    double attained_Bps = log->ceiling.bytes / fc_judged_sample(log, log->largest).time_s;
    g_auto(fc_diagnostics) quiet = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autoptr(fc_link) link = fc_ceiling_preset(&quiet, links[i]);
        for (int nics = 1; link && nics <= (i < FIRST_FOR_RAILS ? 1 : most_nics); nics *= 2) {
            double share = attained_Bps / (nics * link->bandwidth_Bps);
            if (attained_Bps == 0 || (WORTH_TRYING.low <= share && share <= WORTH_TRYING.high))
                FC_ADD_CHANGE(changes, g_strdup_printf("%d x %s", nics, links[i]), "network.link",
                              links[i], "nodes.nics", fc_format_exact(nics).text);
        }
    }
    g_autofree double *factors = fc_inquiry_try(inquiry, log, &log->largest, 1, changes);
    fc_networks found = {.fitting = json_array()};
    fc_range nearest = {0, INFINITY};
    for (guint i = 0; i < changes->len; i++) {
        const char *name = g_array_index(changes, fc_change, i).name;
        if (FITS.low <= factors[i] && factors[i] <= FITS.high) {
            json_array_append_new(found.fitting, json_string(name));
        } else if (factors[i] < 1 && factors[i] > nearest.low * ALIKE) {
            nearest.low = factors[i];
            g_strlcpy(found.slower.text, name, sizeof found.slower.text);
        } else if (factors[i] > 1 && factors[i] * ALIKE < nearest.high) {
            nearest.high = factors[i];
            g_strlcpy(found.faster.text, name, sizeof found.faster.text);
        }
    }
    return found;
}
