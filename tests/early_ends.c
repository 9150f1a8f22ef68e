/* What a command leaves behind when a signal or an error ends it early. */
#include "base/text.h"
#include "tests/support.h"

/* Its first point is done at once, and the second takes minutes. */
#define LONG_STUDY                                                                                 \
    "--platform ideal --set nodes.count=32768 --collective allgather --algorithm ring --size 8 "   \
    "--ranks 2,32768 --tolerance 0 --jobs 1"

/* The second variant has no route, so its run fails. */
#define BROKEN_STUDY                                                                               \
    "platform: {extends: ideal, nodes: {count: 4}, prices: {nic: 10}}\n"                           \
    "workload: {collective: pingpong, size: 1MB}\n"                                                \
    "variants: [{name: sound}, {name: cut, faults: [{switch: switch0, failed: true}]}]\n"

/* Waits until `watched` names a process that has computed for half a second. */
#define UNTIL_BUSY(watched)                                                                        \
    "until [ \"$(cut -d' ' -f14 /proc/" watched "/stat)\" -ge 50 ] || ! kill -0 $command; "        \
    "do sleep 0.05; done 2>/dev/null"

/* A simulation is the child of the worker, which is the child of the command. */
#define A_SIMULATION "$(child $(child $command))"

/* Signals a command once it is deep in its work. A shell starts a job in the background with Ctrl-C
 * ignored, which `env` undoes. */
static fc_outcome stop(const char *signal, const char *wait, const char *arguments)
{
    return fc_test_shell(
        "child() { tr -d ' ' < /proc/$1/task/$1/children; }; "
        "env --default-signal=INT fabricast %s & command=$!; %s; kill -%s $command; wait $command",
        arguments, wait, signal);
}

static void assert_file_has(const char *path, const char *part)
{
    g_autoptr(GString) text = fc_text_bytes(path, 1 << 24, NULL);
    fc_test_contains(path, text ? text->str : "no such file", part);
}

static void assert_kept(const char *path)
{
    g_autoptr(GString) text = fc_text_bytes(path, 1 << 24, NULL);
    g_assert_cmpstr(text ? text->str : NULL, ==, "old");
}

FC_TEST(ctrl_c_keeps_the_old_files_and_puts_what_had_finished_beside_them)
{
    fc_test_write("times.json", "old");
    fc_test_write("times.html", "old");
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY(A_SIMULATION),
             "run " LONG_STUDY " --format json -o times.json --report times.html");
    g_assert_cmpint(outcome.status, ==, 130);
    assert_contains(outcome.err, "the partial output is in times.partial.json");
    assert_kept("times.json");
    assert_kept("times.html");
    assert_file_has("times.partial.html", "interrupted with 1 of 2 points finished");
    g_autoptr(json_t) document = json_load_file("times.partial.json", 0, NULL);
    g_assert_true(json_is_true(json_object_get(document, "partial")));
    g_assert_cmpuint(json_array_size(json_object_get(document, "results")), ==, 1);
    assert_exact(fc_test_number(document, "results.0.time_s"), 1e-6 + 8 / 50e9);
}

FC_TEST(sigterm_is_taken_as_ctrl_c_is_and_partial_output_never_gets_the_name_asked_for)
{
    g_auto(fc_outcome) outcome =
        stop("TERM", UNTIL_BUSY(A_SIMULATION), "run " LONG_STUDY " -o table");
    g_assert_cmpint(outcome.status, ==, 143);
    g_assert_false(g_file_test("table", G_FILE_TEST_EXISTS));
    assert_file_has("table.partial",
                    "PARTIAL RESULTS: the command was interrupted with 1 of 2 points finished.\n");
}

FC_TEST(an_interrupted_explanation_keeps_its_breakdown_and_gives_no_advice)
{
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY(A_SIMULATION), "explain " LONG_STUDY " --format json");
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    g_assert_true(json_is_true(json_object_get(document, "partial")));
    assert_exact(fc_test_number(document, "results.0.breakdown.latency"), 1e-6);
    assert_contains(outcome.out, "No cause or remedy is named");
    g_assert_null(strstr(outcome.out, "No doubled bandwidth"));
}

FC_TEST(an_interrupted_plan_gives_its_finished_candidates_and_chooses_none)
{
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY(A_SIMULATION),
             "plan " LONG_STUDY " --set prices.nic=1 --target-time 1s --format json");
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    g_assert_cmpint(outcome.status, ==, 130);
    g_assert_true(json_is_true(fc_test_at(document, "results.0.meets_target")));
    g_assert_true(json_is_null(fc_test_at(document, "plan.chosen")));
}

FC_TEST(an_interrupted_validation_is_marked_and_passes_no_judgement)
{
    fc_test_write("long.csv", "collective,nodes,ranks,bytes,time_us\nallgather,2,2,8,50\n"
                              "allgather,32768,32768,8,50\n");
    fc_test_write("errors.csv", "old");
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY(A_SIMULATION),
             "validate long.csv --platform ideal --set nodes.count=32768 --algorithm ring "
             "--tolerance 0 --jobs 1 --max-error 1% --format csv -o errors.csv");
    g_assert_cmpint(outcome.status, ==, 130);
    g_assert_null(strstr(outcome.err, "above the limit"));
    assert_kept("errors.csv");
    assert_file_has("errors.partial.csv", "\ntrue,ideal,allgather,ring,2,2,");
}

FC_TEST(an_interrupted_check_gives_the_algorithms_that_it_had_proved)
{
    fc_test_write("proofs.txt", "old");
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY("$command"),
             "check all --ranks 2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20 -o proofs.txt");
    g_assert_cmpint(outcome.status, ==, 130);
    assert_kept("proofs.txt");
    assert_file_has("proofs.partial.txt", "PARTIAL RESULTS: the command was interrupted with ");
    assert_file_has("proofs.partial.txt", "correct");
}

FC_TEST(an_interrupted_lesson_or_calibration_replaces_no_file)
{
    static const char *const commands[][2] = {
        {"until [ \"$(child $command)\" ] || ! kill -0 $command; do sleep 0.01; done",
         "teach allgather --ranks 1024 --jobs 1 -o kept.txt"},
        {UNTIL_BUSY("$command"), "calibrate --platform hdr-256 large.csv --jobs 1 -o kept.txt"}};
    fc_test_write("large.csv",
                  "collective,nodes,ranks,bytes,time_us\nalltoall,256,1024,65536,9000\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        fc_test_write("kept.txt", "old");
        g_auto(fc_outcome) outcome = stop("INT", commands[i][0], commands[i][1]);
        g_assert_cmpint(outcome.status, ==, 130);
        assert_kept("kept.txt");
    }
}

FC_TEST(an_interrupted_run_keeps_the_old_rules_and_marks_no_algorithm_as_the_fastest)
{
    fc_test_write("rules.conf", "old");
    g_auto(fc_outcome) outcome =
        stop("INT", UNTIL_BUSY(A_SIMULATION),
             "run --platform ideal --set nodes.count=32768 --collective allgather --size 8 "
             "--algorithm bruck,ring "
             "--ranks 4,32768 --tolerance 0 --jobs 1 --export-rules rules.conf");
    assert_contains(outcome.out, "bruck");
    g_assert_null(strstr(outcome.out, "fastest"));
    assert_kept("rules.conf");
}

FC_TEST(an_error_marks_the_finished_points_in_every_format_and_keeps_the_old_files)
{
    static const char *const marks[][2] = {
        {"table", "PARTIAL RESULTS: the command failed with 1 of 2 points finished ("},
        {"csv", "partial,platform,"},
        {"json", "\"partial\": true"}};
    static const char *const commands[] = {"run", "explain", "plan"};
    fc_test_write("broken.yaml", BROKEN_STUDY);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(marks); j++) {
            fc_test_write("out.txt", "old");
            fc_test_write("out.html", "old");
            g_auto(fc_outcome) outcome =
                fc_test_shell("rm -f out.partial.*; fabricast %s broken.yaml --format %s -o "
                              "out.txt --report out.html",
                              commands[i], marks[j][0]);
            g_assert_cmpint(outcome.status, ==, FC_ERROR_STUCK);
            assert_kept("out.txt");
            assert_kept("out.html");
            assert_file_has("out.partial.txt", marks[j][1]);
            assert_file_has("out.partial.txt", "sound");
            assert_file_has("out.partial.html", "PARTIAL RESULTS");
        }
}

FC_TEST(a_failed_run_keeps_the_old_timeline_and_schedule)
{
    fc_test_write("trace.json", "old");
    fc_test_write("run.goal", "old");
    fc_test_refused(FC_ERROR_STUCK, "route",
                    "run --platform ideal --collective pingpong --size 8 --timeline trace.json "
                    "--export-goal run.goal --set 'faults=[{switch: switch0, failed: true}]'");
    assert_kept("trace.json");
    assert_kept("run.goal");
}

FC_TEST(partial_output_is_as_private_as_the_old_file_and_replaces_no_input)
{
    fc_test_write("own.partial.yaml", BROKEN_STUDY);
    fc_test_refused(2, "partial results would go to", "run own.partial.yaml -o own.yaml");
    g_auto(fc_outcome) outcome =
        fc_test_shell("touch secret && chmod 600 secret; fabricast run own.partial.yaml -o secret; "
                      "stat -c %%a secret.partial");
    g_assert_cmpstr(outcome.out, ==, "600\n");
}

FC_TEST(a_validation_that_fails_on_one_log_still_gives_the_others)
{
    fc_test_write("two.csv",
                  "collective,nodes,ranks,bytes,time_us\nbarrier,2,2,0,1\nbarrier,4,4,0,2\n");
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast validate two.csv --platform ideal --format json "
                      "--set 'faults=[{link: [node3, switch0], failed: true}]'");
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    g_assert_cmpint(outcome.status, ==, FC_ERROR_STUCK);
    g_assert_true(json_is_true(json_object_get(document, "partial")));
    assert_exact(fc_test_number(document, "points.0.predicted_s"), 1e-6);
}
