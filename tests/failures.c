/* How a command ends when its input is past a limit, or the machine fails it. */
#include "base/limits.h"
#include "tests/support.h"

/* AddressSanitizer reserves terabytes of addresses, so it cannot run under a cap on them. */
#ifdef __SANITIZE_ADDRESS__
#define CAPS "ulimit -t 60; "
#else
#define CAPS "ulimit -t 10; ulimit -v 500000; "
#endif

#define IDEAL "run --platform ideal "

static void expect(int status, const char *message, const char *line)
{
    g_auto(fc_outcome) outcome = fc_test_shell("%s", line);
    fc_test_near(line, outcome.status, status, 0);
    fc_test_contains(line, outcome.err, message);
    g_assert_cmpstr(outcome.out, ==, "");
}

static void write_bombs(void)
{
    g_autofree char *brackets = g_strnfill(100000, '['),
                    *text = g_strnfill(FC_MAX_YAML_BYTES / 2, 'x');
    g_autoptr(GString) lists = g_string_new("a0: &a0 [x, x]\n"),
                       merges = g_string_new("a0: &a0 {x: 1}\n"), texts = g_string_new(NULL);
    g_string_printf(texts, "- &a %s\n", text);
    for (int i = 1; i < 60; i++) {
        g_string_append_printf(lists, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        g_string_append_printf(merges, "a%d: &a%d {<<: [*a%d, *a%d]}\n", i, i, i - 1, i - 1);
        g_string_append(texts, "- *a\n");
    }
    fc_test_write("deep.yaml", brackets);
    fc_test_write("lists.yaml", lists->str);
    fc_test_write("merges.yaml", merges->str);
    fc_test_write("texts.yaml", texts->str);
}

FC_TEST(each_limit_is_enforced_under_caps_on_memory_and_time)
{
    static const char *const cases[][2] = {
        {"from 1 to 16777216", IDEAL "--collective barrier --set nodes.count=16777217"},
        {"from 1 to 16777216",
         IDEAL "--collective barrier --set nodes.count=16777216 --ranks 16777217"},
        {"2^24 ranks",
         IDEAL "--collective barrier --set nodes.count=16777216 --set nodes.ranks_per_node=2"},
        {"2^50 bytes", IDEAL "--collective bcast --size 1125899906842625"},
        {"a million points", IDEAL
         "--collective barrier --vary seed=$(seq -s, 1001) --vary nodes.count=$(seq -s, 1001)"},
        {"a million points", IDEAL "--collective allreduce --algorithm all --size 1..1T --ranks "
                                   "2..1024 --vary seed=$(seq -s, 1000)"},
        {"limit of 16 MiB", "run huge.yaml"},
        {"64 levels", "run deep.yaml"},
        {"a million nodes, with aliases", "run lists.yaml"},
        {"a million nodes, with aliases", "run merges.yaml"},
        {"16 MiB, with aliases", "run texts.yaml"},
        {"limit of 256 MiB", "validate --platform ideal huge.txt"},
        {"limit of 2 GiB", IDEAL "--replay huge.goal"},
    };
    write_bombs();
    expect(0, "",
           "truncate -s 16777217 huge.yaml && truncate -s 257M huge.txt && echo num_ranks 2 > "
           "huge.goal && truncate -s 3G huge.goal");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat(CAPS "fabricast ", cases[i][1], NULL);
        expect(2, cases[i][0], line);
    }
}

FC_TEST(a_run_that_exhausts_memory_ends_with_a_message)
{
    if (!strstr(CAPS, "-v")) {
        g_test_skip("it needs a cap on memory");
        return;
    }
    expect(4, "this machine allows 510 MB",
           CAPS "fabricast " IDEAL
                "--collective alltoall --algorithm linear --size 8 --set nodes.count=65536");
    expect(
        4, "the simulation stopped: out of memory",
        CAPS
        "fabricast " IDEAL "--set max_memory=100TB "
        "--collective alltoall --algorithm linear --size 8 --set nodes.count=65536 --tolerance 0");
    expect(4, "out of memory",
           "ulimit -v 150000; fabricast " IDEAL
           "--collective allreduce --size 1..1T --ranks 2..1024 --vary seed=$(seq -s, 2000)");
}

FC_TEST(a_closed_pipe_is_silent_and_loses_no_file)
{
    g_auto(fc_outcome) outcome = fc_test_shell(
        "{ fabricast " IDEAL "--collective bcast --ranks 2..16 --size 1..1T --format json --report "
        "piped.html; echo $? >&2; } | true; test -s piped.html");
    g_assert_cmpstr(outcome.err, ==, "141\n");
    g_assert_cmpint(outcome.status, ==, 0);
}

/* A limit of no blocks on the size of files stands in for the disk. */
FC_TEST(a_full_disk_is_an_error_that_keeps_the_old_file)
{
    fc_test_write("kept.txt", "old");
    expect(4, "cannot write kept.txt",
           "ulimit -f 0; fabricast " IDEAL "--collective barrier -o kept.txt");
    expect(4, "cannot write the output",
           "ulimit -f 0; fabricast " IDEAL "--collective barrier > full.txt");
    expect(4, "cannot write the output", "ulimit -f 0; fabricast run --help > full.txt");
    expect(0, "", "test \"$(cat kept.txt*)\" = old");
}

/* Sends a signal to the first child of a process, once it has one. */
#define STRIKE(signal, generations)                                                                \
    "fabricast " IDEAL "--set nodes.count=32768 --collective allgather --algorithm ring --size 8 " \
    "--tolerance 0 & victim=$!; "                                                                  \
    "for _ in " generations "; do until child=$(cat /proc/$victim/task/$victim/children) && [ "    \
    "\"$child\" ]; do sleep 0.05; done; "                                                          \
    "victim=${child% }; done; kill -" signal " $victim; wait $!"

FC_TEST(a_crashed_run_or_worker_is_an_error)
{
    expect(4, "the simulation crashed: it was killed", STRIKE("KILL", "worker run"));
    expect(4, "the simulation crashed", STRIKE("ABRT", "worker run"));
    expect(4, "the worker stopped before it had finished", STRIKE("KILL", "worker"));
}
