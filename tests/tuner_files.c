/* Files for NCCL's example tuner plugin. */
#include "tests/support.h"

#define STUDY                                                                                      \
    "--platform h100-ndr --library nccl --ranks 16 --collective allreduce --size 64KiB..4MiB"

/* "algorithm protocol channels" of the first row that matches a call, as the plugin finds it. */
static char *look_up(const char *collective, double bytes, int nodes, int ranks)
{
    g_auto(fc_outcome) found =
        fc_test_shell("awk -F, '$1 == \"%s\" && $2 <= %.0f && %.0f <= $3 && ($7 == -1 || $7 == %d) "
                      "&& ($8 == -1 || $8 == %d) "
                      "{ printf \"%%s %%s %%s\", $4, $5, $6; exit }' tuner.conf",
                      collective, bytes, bytes, nodes, ranks);
    return g_strdup(found.out);
}

static char *as_row(const json_t *result)
{
    g_autofree char *row =
        g_strdup_printf("%s %s %.0f", fc_json_get_text(result, "algorithm") + strlen("nccl-"),
                        fc_json_get_text(result, "protocol"), fc_test_number(result, "channels"));
    return g_ascii_strdown(g_strdelimit(row, "-", '_'), -1);
}

FC_TEST(the_file_has_the_fastest_choice_at_each_size_that_was_timed)
{
    g_autoptr(json_t) document = fc_test_json("run " STUDY " --export-rules tuner.conf");
    const json_t *results = json_object_get(document, "results");
    for (int bytes = 64 << 10; bytes <= 4 << 20; bytes *= 2) {
        const json_t *best = NULL;
        for (size_t i = 0; i < json_array_size(results); i++) {
            const json_t *one = json_array_get(results, i);
            if (fc_test_number(one, "bytes") == bytes &&
                (!best || fc_test_number(one, "time_s") < fc_test_number(best, "time_s")))
                best = one;
        }
        g_autofree char *wanted = as_row(best), *found = look_up("allreduce", bytes, 2, 16);
        g_assert_cmpstr(found, ==, wanted);
    }
}

/* The plugin gives one channel to a call that matches no row, and to a row with -1 channels. */
FC_TEST(every_other_call_keeps_nccls_own_choice)
{
    g_autoptr(json_t) document = fc_test_json("run " STUDY " --export-rules tuner.conf");
    static const char *const calls[][2] = {{"allreduce", "allreduce"},
                                           {"allgather", "allgather"},
                                           {"reduce-scatter", "reducescatter"},
                                           {"bcast", "broadcast"},
                                           {"reduce", "reduce"}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(json_t) own = fc_test_simulate(
            "platform: h100-ndr, ranks: 16, workload: {collective: %s, total_size: 64MiB}",
            calls[i][0]);
        g_autofree char *wanted = as_row(own), *found = look_up(calls[i][1], 64 << 20, 2, 16),
                        *elsewhere = look_up(calls[i][1], 1e15, 300, 2400);
        g_assert_cmpstr(found, ==, wanted);
        g_assert_true(g_str_has_suffix(elsewhere, " 0"));
    }
}

FC_TEST(only_what_nccl_could_choose_is_compared)
{
    g_auto(fc_outcome) run =
        fc_test_shell("fabricast run --platform h100-ndr --set nccl.network_ll128=false --ranks 16 "
                      "--collective allgather --size 1KiB --algorithm all --protocol all");
    assert_contains(run.out, "Simple");
    g_assert_null(strstr(run.out, "LL128"));
    g_assert_null(strstr(run.out, "nccl-pat"));
    fc_test_refused(2, "a tuner chooses among NCCL's algorithms",
                    "run --platform h100-ndr --library nccl --ranks 16 --collective alltoall "
                    "--export-rules t.conf");
    fc_test_refused(2, "cannot depend on",
                    "run " STUDY " --vary network.link=hdr,ndr --export-rules t.conf");
}

/* NCCL counts a rack as one node. */
FC_TEST(a_file_for_one_rack_suits_parts_of_it_and_several)
{
    g_autoptr(json_t) document =
        fc_test_json("run --platform gb200-nvl72 --library nccl --ranks 72 --collective allreduce "
                     "--size 8KiB --export-rules tuner.conf");
    g_autofree char *part = look_up("allreduce", 16 << 20, 1, 64),
                    *several = look_up("allreduce", 8 << 10, 2, 144);
    g_assert_cmpstr(part, ==, "nvls simple 0");
    g_assert_cmpstr(several, ==, "tree ll 0");
}
