/* Stores, and studies that are divided into shards. */
#include "tests/support.h"

#define STUDY                                                                                      \
    "fabricast run --platform edr-64 --collective alltoall --ranks 24,32 --size 1KiB..8KiB "       \
    "--placement random --repeat 2 --format json"
#define RECORDS "find kept -name '*.json' ! -name store.json"

static void assert_prints(const char *expected, const char *command)
{
    g_auto(fc_outcome) outcome = fc_test_shell("%s", command);
    g_assert_cmpstr(outcome.err, ==, "");
    g_assert_cmpstr(outcome.out, ==, expected);
}

static void start_afresh(void)
{
    assert_prints("", "rm -rf kept && " STUDY " >plain.json");
}

/* A run that is simulated again replaces its file, so unchanged files show that none was. */
static void assert_gathers_without_running(void)
{
    assert_prints("16\n", RECORDS " | xargs ls -i >before && " STUDY
                                  " --store kept | cmp - plain.json && " RECORDS
                                  " | xargs ls -i | cmp - before && wc -l <before");
}

FC_TEST(a_study_that_is_killed_at_random_moments_resumes_to_the_same_bytes)
{
    start_afresh();
    for (int wanted = 1; wanted < 16; wanted += g_test_rand_int_range(1, 4)) {
        g_auto(fc_outcome) killed = fc_test_shell(
            STUDY " --jobs 1 --store kept >/dev/null & while kill -0 $! && [ $(" RECORDS
                  " | wc -l) -lt %d ]; do :; done; sleep %f; kill -KILL $!; wait",
            wanted, g_test_rand_double_range(0, 0.003));
    }
    assert_prints("", STUDY " --store kept | cmp - plain.json");
    assert_gathers_without_running();
}

FC_TEST(shares_counted_from_either_end_make_up_the_study)
{
    for (int first = 0; first <= 1; first++) {
        start_afresh();
        g_autofree char *shares =
            g_strdup_printf("for i in $(seq %d %d); do " STUDY
                            " --store kept --shard $i/4; " RECORDS " | wc -l; done",
                            first, first + 3);
        assert_prints("4\n8\n12\n16\n", shares);
        assert_gathers_without_running();
    }
}

FC_TEST(a_real_mpirun_shares_out_a_study)
{
    if (!fc_test_has_programs("mpirun"))
        return;
    start_afresh();
    g_auto(fc_outcome) launched =
        fc_test_shell(FC_TEST_MPIRUN " -np 3 " STUDY " --store kept --shard auto");
    g_assert_cmpint(launched.status, ==, 0);
    g_assert_cmpstr(launched.out, ==, "");
    assert_gathers_without_running();
}

/* These are the variables that Slurm 22.05 gives a script of `sbatch --ntasks=4`. */
FC_TEST(a_batch_script_without_srun_takes_the_whole_study)
{
    start_afresh();
    assert_prints("", "ENVIRONMENT=BATCH SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=4 " STUDY
                      " --store kept --shard auto");
    assert_gathers_without_running();
}

FC_TEST(shares_record_what_a_page_needs)
{
    assert_prints(
        "16\n16\n",
        "rm -rf kept page.html; for i in 1 2; do " STUDY
        " --store kept --report page.html --shard $i/2; done; test ! -e page.html && " RECORDS
        " | wc -l; " STUDY " --store kept --report page.html >/dev/null; " RECORDS " | wc -l");
}

FC_TEST(the_steps_of_a_job_array_each_take_a_share)
{
    start_afresh();
    assert_prints("4\n8\n12\n16\n", "export SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_MIN=5 "
                                    "SLURM_ARRAY_TASK_MAX=7 SLURM_ARRAY_TASK_STEP=2 "
                                    "SLURM_STEP_NUM_TASKS=2; for id in 5 7; do for task in 0 1; do "
                                    "SLURM_ARRAY_TASK_ID=$id SLURM_PROCID=$task " STUDY
                                    " --store kept --shard auto; " RECORDS " | wc -l; done; done");
    assert_gathers_without_running();
    fc_test_refused(2, "not under srun", "run jacobi --store kept --shard auto");
    fc_test_refused(2, "is no share", "run jacobi --store kept --shard 5/4");
    fc_test_refused(2, "give --store", "run jacobi --shard 1/4");
}

FC_TEST(a_full_disk_is_an_error_that_corrupts_nothing)
{
    start_afresh();
    assert_prints("", STUDY " --store kept --shard 0/2");
    g_auto(fc_outcome) full = fc_test_shell("ulimit -f 0; " STUDY " --store kept");
    g_assert_cmpint(full.status, ==, 4);
    assert_contains(full.err, "cannot write kept/");
    assert_prints("9\n", "find kept -type f | wc -l");
    assert_prints("", STUDY " --store kept | cmp - plain.json");
}

FC_TEST(a_damaged_record_is_simulated_again_and_a_later_store_is_refused)
{
    start_afresh();
    assert_prints("", STUDY " --store kept >/dev/null && sed -i 's/\"time_s\":/&1/' $(" RECORDS
                            " | head -1)");
    g_auto(fc_outcome) again = fc_test_shell(STUDY " --store kept | cmp - plain.json");
    g_assert_cmpint(again.status, ==, 0);
    assert_contains(again.err, "is damaged");
    fc_test_write("kept/store.json", "{\"format\": \"fabricast-store\", \"version\": 2}");
    fc_test_refused(2, "upgrade Fabricast", "run jacobi --store kept");
}

static double stored_us(const char *arguments)
{
    g_autoptr(json_t) found = fc_test_json("run %s --store kept", arguments);
    return 1e6 * fc_test_number(found, "results.0.time_s");
}

FC_TEST(a_change_in_any_file_that_a_run_reads_is_noticed)
{
    assert_prints("", "rm -rf kept");
    fc_test_write("machine.yaml", "nodes: {count: 2}\nnetwork: {link: outer.yaml}\n");
    fc_test_write("outer.yaml", "preset: inner.yaml\n");
    fc_test_write("list.txt", "first.txt\nsecond.txt\n");
    fc_test_write("second.txt", "1 init\n1 finalize\n");
    for (int figure = 1; figure <= 2; figure++) {
        g_autofree char *link = g_strdup_printf("{bandwidth: 1GB/s, latency: %dus}\n", figure);
        g_autofree char *script = g_strdup_printf("compute(%de-6)\n", figure);
        g_autofree char *actions = g_strdup_printf("0 init\n0 compute %d000\n0 finalize\n", figure);
        fc_test_write("inner.yaml", link);
        fc_test_write("work.lua", script);
        fc_test_write("first.txt", actions);
        assert_exact(stored_us("--platform machine.yaml --collective pingpong --size 0"), figure);
        assert_exact(stored_us("--platform ideal --ranks 2 --script work.lua"), figure);
        assert_exact(stored_us("--platform ideal --replay list.txt --set host_speed=1e9"), figure);
    }
}

FC_TEST(new_prices_or_more_seeds_reuse_the_runs)
{
    assert_prints(
        "2\n3\n",
        "rm -rf kept; for n in 2 3; do fabricast run --platform edr-64 --collective barrier "
        "--ranks 8 "
        "--placement random --repeat $n --set prices.nic=$n --store kept >/dev/null; " RECORDS
        " | wc -l; done");
}
