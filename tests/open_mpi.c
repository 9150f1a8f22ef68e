/* Fabricast's messages against those that a real Open MPI sends, pair by pair. */
#include "tests/support.h"

/* Both print "from to messages bytes" for each pair of ranks. */
#define TOTALS "END { for (pair in count) print pair, count[pair], bytes[pair] }' | sort"
#define OF_GOAL                                                                                    \
    "<out.goal awk '$1 == \"rank\" { from = $2 } $2 == \"send\" { count[from \" \" $5]++; "        \
    "bytes[from \" \" $5] += $3 } " TOTALS
#define OF_PROFILES                                                                                \
    "cat seen.*.prof | awk '$1 == \"I\" && $2 != $3 { count[$2 \" \" $3] += $6; bytes[$2 \" \" "   \
    "$3] += $4 } " TOTALS

static bool build_program(void)
{
    g_auto(fc_outcome) found =
        fc_test_shell("ompi_info --version | grep 'v4\\.1' && ompi_info | grep 'pml: monitoring'");
    if (found.status) {
        g_test_skip("Open MPI 4.1 with pml_monitoring is not installed");
        return false;
    }
    g_auto(fc_outcome) built =
        fc_test_shell("mpicc -o collectives '%s'", fc_test_source("tests/mpi/collectives.c"));
    g_assert_cmpint(built.status, ==, 0);
    return true;
}

static void compare(const char *collective, int ranks, int count, const char *mpi_flags,
                    const char *own_flags)
{
    g_auto(fc_outcome) real =
        fc_test_shell("rm -f seen.*; " FC_TEST_MPIRUN
                      " -np %d --mca pml ob1,monitoring --mca btl self,vader --mca coll "
                      "tuned,basic,libnbc,monitoring --mca pml_monitoring_enable 2 "
                      "--mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename seen %s "
                      "./collectives %s %d >&2 && " OF_PROFILES,
                      ranks, mpi_flags, collective, count);
    g_auto(fc_outcome) own = fc_test_shell("fabricast run --platform ideal --collective %s --ranks "
                                           "%d --size %d %s --export-goal out.goal >&2 && " OF_GOAL,
                                           collective, ranks, 4 * count, own_flags);
    if (*real.out && strcmp(real.out, own.out) == 0)
        return;
    g_test_message("%s on %d ranks, %s: Open MPI sent\n%s%sand Fabricast\n%s%s", collective, ranks,
                   own_flags, real.out, real.err, own.out, own.err);
    g_test_fail();
}

/* Open MPI's linear all-to-all is absent: its monitoring reports no messages for that one. */
FC_TEST(forced_algorithms_send_what_open_mpi_sends)
{
    static const struct {
        const char *collective, *numbers;
        int ranks, count, segment_bytes;
    } cases[] = {
        {"allreduce", "12346", 7, 1003, 0},    {"allreduce", "5", 5, 3000, 1024},
        {"bcast", "1234567", 10, 1000, 1024},  {"bcast", "89", 8, 1000, 0},
        {"allgather", "12345", 6, 100, 0},     {"allgather", "3", 8, 100, 0},
        {"allgather", "6", 2, 100, 0},         {"alltoall", "234", 7, 100, 0},
        {"alltoall", "5", 2, 100, 0},          {"reduce", "1234567", 7, 1000, 2048},
        {"reduce-scatter", "1234", 6, 100, 0}, {"gather", "123", 6, 1000, 1024},
        {"scatter", "123", 6, 100, 0},
    };
    if (!build_program())
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        for (const char *number = cases[i].numbers; *number; number++) {
            g_autofree char *name = g_strdelimit(g_strdup(cases[i].collective), "-", '_');
            g_autofree char *mpi_flags = g_strdup_printf(
                "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_%s_algorithm %c --mca "
                "coll_tuned_%s_algorithm_segmentsize %d",
                name, *number, name, cases[i].segment_bytes);
            g_autofree char *own_flags =
                g_strdup_printf("--library openmpi-4.1 --algorithm %c --segment %d", *number,
                                cases[i].segment_bytes);
            compare(cases[i].collective, cases[i].ranks, cases[i].count, mpi_flags, own_flags);
        }
}

FC_TEST(the_fixed_rules_and_a_rules_file_choose_what_open_mpi_chooses)
{
    if (!build_program())
        return;
    compare("allreduce", 6, 2047, "", "--library openmpi-4.1");
    compare("allreduce", 6, 2048, "", "--library openmpi-4.1");
    compare("bcast", 6, 262144, "", "--library openmpi-4.1");
    fc_test_write("rules.conf", "1\n0 # allgather\n1\n4 2\n0 2 0 0\n2400 4 0 0\n");
    for (int count = 99; count <= 100; count++)
        compare("allgather", 6, count,
                "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename "
                "rules.conf",
                "--library rules.conf");
}

/* On this link recursive doubling wins below 440,000 bytes. The fixed rules have it only below 8
 * KiB. */
FC_TEST(open_mpi_follows_exported_rules)
{
    if (!build_program())
        return;
    g_auto(fc_outcome) exported =
        fc_test_shell("fabricast run --platform ideal --collective allreduce,allgather --algorithm "
                      "ring,recursive-doubling --ranks 4,8 "
                      "--size 64KiB..1MiB --export-rules best.conf >/dev/null && cat best.conf");
    assert_contains(exported.out, "8 # ranks\n2 # rules: from bytes, algorithm, fan-out, segment\n"
                                  "0 3 0 0 # recursive-doubling\n524288 4 0 0 # ring\n");
    /* Open MPI takes the line that the file gives, whether or not it has han and hcoll. */
    assert_contains(exported.out, "mpirun --mca coll ^han,hcoll ");
    g_auto(fc_outcome) as_printed = fc_test_shell(
        FC_TEST_MPIRUN " -np 2 --mca pml ob1 --mca btl self,vader $(sed -n 's/FILE$/best.conf/; "
                       "s/^# *mpirun//p' best.conf) ./collectives allreduce 1");
    g_assert_cmpint(as_printed.status, ==, 0);
    static const char flags[] =
        "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_dynamic_rules_filename best.conf";
    compare("allreduce", 8, 65536, flags, "--algorithm recursive-doubling");
    compare("allreduce", 8, 131072, flags, "--algorithm ring");
    compare("allreduce", 8, 131072, flags, "--library best.conf");
    fc_test_refused(2, "rules cannot depend on 'network.link'",
                    "run --platform ideal --collective bcast --ranks 4 --vary network.link=edr,ndr "
                    "--export-rules x.conf");
}
