/* The sharing leaves a joined flow off the lists of links that have room. That changes no rate. */
#include "sim/network/flow/sharing.h"
#include "tests/support.h"

enum { NICS = 24, CABLES = 96, SUBFLOWS = 4, FLOWS = 40, CHANGES = 4000 };

static double capacity(const void *links G_GNUC_UNUSED, int link)
{
    return link < NICS ? 100 : 40 + link % 7 * 10;
}

/* From one NIC to another over four cables, or as a single flow over one. */
static fc_share *draw_flow(GRand *random)
{
    int subflows = g_rand_int_range(random, 0, 8) ? SUBFLOWS : 1;
    fc_share *flow = g_malloc0(sizeof *flow + (2 + SUBFLOWS) * sizeof(fc_crossing));
    *flow = (fc_share){.limit_Bps = g_rand_double_range(random, 5, 25),
                       .limited = true,
                       .crossing_count = (uint16_t)(2 + subflows)};
    for (int end = 0; end < 2; end++)
        flow->crossings[end] = (fc_crossing){
            .link = 2 * g_rand_int_range(random, 0, NICS / 2) + end, .units = subflows};
    for (int i = 0; i < subflows; i++)
        flow->crossings[2 + i] = (fc_crossing){
            .link = NICS + SUBFLOWS * g_rand_int_range(random, 0, CABLES / SUBFLOWS) + i,
            .units = 1};
    return flow;
}

static fc_share *copy_unlisted(const fc_share *flow)
{
    fc_share *copy = g_memdup2(flow, sizeof *flow + (2 + SUBFLOWS) * sizeof(fc_crossing));
    if (flow->crossing_count == 2 + SUBFLOWS) {
        copy->crossing_count = 2;
        copy->unlisted_count = SUBFLOWS;
    }
    return copy;
}

FC_TEST(flows_get_the_same_rates_whether_their_cables_list_them_or_not)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    fc_solver_setup setup = {
        .link_count = NICS + CABLES, .route_units = 1, .capacity_Bps = capacity};
    fc_sharing *listing = fc_sharing_new(&setup), *sparing = fc_sharing_new(&setup);
    fc_share *listed[FLOWS] = {0}, *spared[FLOWS] = {0};
    int unlisted = 0, held_by_cables = 0;
    for (int change = 0; change < CHANGES + FLOWS; change++) {
        /* The flows come in waves, and at last all go. Some changes share an update. */
        int i = change % FLOWS;
        bool is_wanted = change < CHANGES && g_rand_int_range(random, 0, 6) < change / FLOWS % 7;
        if (listed[i]) {
            fc_sharing_remove(listing, listed[i]);
            fc_sharing_remove(sparing, spared[i]);
            g_clear_pointer(&listed[i], g_free);
            g_clear_pointer(&spared[i], g_free);
        }
        if (is_wanted) {
            listed[i] = draw_flow(random);
            spared[i] = copy_unlisted(listed[i]);
            fc_sharing_add(listing, listed[i]);
            fc_sharing_add(sparing, spared[i]);
        }
        if (change % 4 != 3)
            continue;
        size_t count = 0;
        fc_sharing_update(listing, &count);
        fc_sharing_update(sparing, &count);
        for (int j = 0; j < FLOWS; j++)
            if (listed[j]) {
                fc_test_near("a rate", spared[j]->rate_Bps, listed[j]->rate_Bps, 1e-8);
                unlisted += spared[j]->unlisted_count > 0;
                held_by_cables += listed[j]->bottleneck >= NICS;
            }
    }
    g_assert_cmpint(unlisted, >, 100);
    g_assert_cmpint(held_by_cables, >, 50);
    fc_sharing_free(listing);
    fc_sharing_free(sparing);
}
