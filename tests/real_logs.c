/* The readers on real logs. Each expected figure is worked out from its file's last row. */
#include <glob.h>

#include "tests/logs.h"

static const char *const expectations[][2] = {
    {"samples/imb-two-networks/imb_result_infiniband", "pingpong 2/? loop mpi 24 4194304:1789\n"},
    {"samples/nccl-tests/error-column_allgather.txt",
     "allgather 8/1 nccl-tests nccl 29 8589934592:3.365e+04\n"},
    {"samples/nccl-tests/error-column_alltoall.txt",
     "alltoall 8/1 nccl-tests nccl 29 8589934592:3.351e+04\n"},
    {"samples/nccl-tests/error-column_info-lines_2019.txt",
     "allreduce 16/2 nccl-tests nccl-2.4 21 8388608:4616\n"},
    {"samples/nccl-tests/error-column_reduce-with-root.txt",
     "reduce 8/1 nccl-tests nccl 32 8589934592:3.761e+04\n"},
    {"samples/nccl-tests/error-column_validation-off.txt",
     "allreduce 4/4 nccl-tests nccl 17 536870912:1.602e+05\n"},
    {"samples/nccl-tests/incomplete-run.txt", "the run failed before its first row"},
    {"samples/nccl-tests/mpirun-tags-inside-rows_info-lines.txt",
     "allreduce 16/2 nccl-tests nccl-2.22 32 17179869184:6.602e+04\n"},
    {"samples/nccl-tests/rccl-tests_2node.txt",
     "allreduce 16/2 nccl-tests rccl 32 17179869184:9.012e+04\n"},
    {"samples/nccl-tests/several-tests_2026.txt",
     "\nsendrecv 8/1 nccl-tests nccl-2.29 10 17179869184:"},
    {"samples/netgauge/RDMA/netgauge_run_2347.stdout",
     "send-overhead 2/? ? mpi 128 130049:10.24\n"},
    {"samples/osu-imb/imb-2019-barrier.txt",
     "barrier 4/? imb mpi 1 0:80.9\nbarrier 4/? imb mpi 1 0:91.24\n"},
    {"samples/osu-imb/imb-2019-multi-pingpong.txt", "pingpong 4/? loop mpi 2 2048:66.4\n"},
    {"samples/osu-imb/imb-2019-out-of-mem.txt", "alltoall 896/? imb mpi 20 524288:2.6e+06\n"},
    {"samples/osu-imb/imb-2019-time-out.txt", "alltoallv 288/? imb mpi 21 1048576:1.809e+06\n"},
    {"samples/osu-imb/imb-4.1-all.txt", "barrier 2/? loop mpi 1 0:287.4\n"},
    {"samples/osu-imb/imb-biband.txt", "stream 2/? loop mpi 24 4194304:487\n"},
    {"samples/osu-imb/osu-3.1.1-latency.txt", "pingpong 2/? osu mpi 12 1024:6.31\n"},
    {"samples/osu-imb/osu-4.2-get_latency.txt", "skipped 'OSU One Sided MPI_Get latency'"},
    {"samples/osu-imb/osu-5.7-barrier-full.txt", "barrier 8/2 osu mpi 1 0:41.14\n"},
    {"samples/osu-imb/osu-5.7-iallreduce.txt", "skipped 'OSU MPI Non-blocking Allreduce Latency'"},
    {"samples/osu-imb/osu-7.4-allreduce-validation-fail.txt", "allreduce ?/? osu mpi 4 8:1.51\n"},
    {"samples/osu-imb/osu-7.4-mbw_mr.txt", "stream 208/? osu mpi 14 8192:17.26\n"},
    {"samples/perftest/old-ib_send_bw-ud.txt", "stream 2/? ? mpi 11 2048:0.6689\n"},
    {"samples/perftest/superbench/ib_loopback_8M_size.log", "stream 2/? ? mpi 1 8388608:332.5\n"},
    {"measured/abci-v100-edr/nccl/bcast_n02_g4.txt",
     "bcast 8/2 nccl-tests nccl 24 33554432:1850\n"},
    {"measured/alps-gh200-slingshot/plugin-1.13.0/allreduce_n0064_g4.txt",
     "allreduce 256/64 nccl-tests nccl 30 4294967296:9.278e+04\n"},
    {"measured/azure-hc44rs/netgauge/ng_one_one_mpi_conc1.cmdout",
     "pingpong 2/? ? mpi 25 16777216:1453\n"},
    {"measured/azure-hc44rs/netgauge/ng_one_one_mpi_conc1.out",
     "do not say whether 'rtt' is a round trip"},
};

FC_TEST(real_logs_give_their_figures_or_the_cause)
{
    for (size_t i = 0; i < G_N_ELEMENTS(expectations); i++) {
        const char *path = fc_test_shared(expectations[i][0]);
        g_autofree char *found = path ? fc_test_read_log(path) : NULL;
        if (found)
            assert_contains(found, expectations[i][1]);
    }
}

FC_TEST(no_real_log_is_unknown_or_has_a_row_that_cannot_be_read)
{
    const char *shared = fc_test_shared(".");
    if (!shared)
        return;
    g_autofree char *pattern = g_strconcat(
        shared,
        "/{samples/{imb*/imb*,nccl*/*.txt,netgauge/*/*,osu*/*.txt,perftest/{*.txt,*/*}},"
        "measured/{abci*/{nccl,osu*}/*,alaska/*/*,alps*/*/*,azure-hc*/netgauge/ng*,hkbu*/nccl/*/"
        "*}}",
        NULL);
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    g_assert_cmpuint(found.gl_pathc, >=, 169);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        g_autofree char *text = fc_test_read_log(found.gl_pathv[i]);
        bool is_refused = strstr(text, "holds no times"), has_cause = strchr(text, '\n');
        if (strstr(text, "no known title") || strstr(text, "cut short") || *text == '?' ||
            (is_refused && !has_cause)) {
            g_test_message("%s: %s", found.gl_pathv[i], text);
            g_test_fail();
        }
    }
    globfree(&found);
}
