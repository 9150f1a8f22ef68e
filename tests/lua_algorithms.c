/* Algorithms that users write in Lua. */
#include "tests/support.h"

/* Writes mine.lua: the example ring, changed by a script for sed. */
static void edit_ring(const char *script)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("sed '%s' '%s' > mine.lua", script,
                      fc_test_source("scenarios/algorithms/ring-allreduce.lua"));
    g_assert_cmpint(outcome.status, ==, 0);
}

FC_TEST(a_short_ring_in_lua_is_right_and_takes_the_built_in_time)
{
    edit_ring("");
    g_auto(fc_outcome) lines =
        fc_test_shell("test $(wc -l < mine.lua) -le 25 && fabricast check mine.lua");
    g_assert_cmpint(lines.status, ==, 0);
    g_autoptr(json_t) document = fc_test_json(
        "run --platform edr-64 --algorithm ring,mine.lua --ranks 2,7,48 --size 1000,64KiB,3MiB");
    const json_t *results = fc_test_at(document, "results");
    g_assert_cmpuint(json_array_size(results), ==, 18);
    for (size_t i = 0; i < 18; i += 2)
        assert_near(fc_test_number(json_array_get(results, i + 1), "time_s"),
                    fc_test_number(json_array_get(results, i), "time_s"), 0);
}

FC_TEST(each_typical_mistake_gets_its_line_and_its_fix)
{
    static const struct {
        const char *edit, *kind;
        int line;
        const char *advice;
    } mistakes[] = {
        {"s/recv_add/recv/", "overwritten", 9, "Use recv_add while a sum is being collected"},
        {"s/rank - step - 1/rank - step/", "mismatch", 9, "work out what the peer sends"},
        {"s/  recv(left/  recv_add(left/", "added-twice", 16, "Take a finished sum with recv"},
        {"8s/$/ wait()/", "deadlock", 8, "its receive before the same wait()"},
        {"7s/2/1/", "added-twice", 9, "the loop runs once too often"},
        {"/wait()/d", "overwritten", 15, "put wait() between the two"},
        {"8s/(rank - step) % ranks/{first = 0}/", "program", 8, "a list of blocks has no names"},
        {"s/(rank + 1) % ranks,/rank + 1,/", "program", 8, "write (...) % ranks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        edit_ring(mistakes[i].edit);
        g_auto(fc_outcome) outcome = fc_test_shell("fabricast check mine.lua --format json");
        g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
        const json_t *row = fc_test_at(document, "checks.0");
        g_assert_cmpint(outcome.status, ==, 1);
        g_assert_true(json_is_false(json_object_get(row, "passed")));
        g_assert_cmpstr(fc_json_get_text(row, "fault_kind"), ==, mistakes[i].kind);
        assert_near(fc_json_get_number(row, "fault_line"), mistakes[i].line, 0);
        assert_contains(fc_json_get_text(row, "fault"), mistakes[i].advice);
    }
}

FC_TEST(a_wrong_algorithm_is_shown_and_never_timed)
{
    edit_ring("s/recv_add/recv/");
    fc_test_refused(1, "so it is not timed", "run --platform ideal --ranks 4 --algorithm mine.lua");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast teach mine.lua");
    g_assert_cmpint(outcome.status, ==, 1);
    assert_contains(outcome.out, "Step 1\n   0 -> 1   block 0\n");
    assert_contains(outcome.out, "mine.lua is wrong on 4 ranks");
    g_assert_null(strstr(outcome.out, "Simulated"));
}

FC_TEST(a_lesson_finds_a_fault_on_other_ranks_than_its_own)
{
    fc_test_write("mine.lua", "collective 'barrier'\nlocal d = 1\nwhile d < ranks do\n"
                              "send(rank ~ d) recv(rank ~ d) wait() d = 2 * d end");
    g_auto(fc_outcome) any = fc_test_shell("fabricast teach mine.lua");
    assert_contains(any.out, "mine.lua is wrong on 3 ranks");
    g_autoptr(json_t) lesson = fc_test_json("teach mine.lua --ranks 8");
    assert_exact(fc_test_number(lesson, "algorithms.0.time_s"), 3e-6);
}

FC_TEST(a_lua_algorithm_gets_a_formula_and_a_place_among_the_others)
{
    edit_ring("");
    g_autoptr(json_t) lesson = fc_test_json("teach allreduce mine.lua --ranks 8");
    g_assert_cmpstr(json_string_value(fc_test_at(lesson, "algorithms.0.formula")), ==,
                    "14 alpha + 14 n/P beta + 7 n/P gamma");
    g_assert_cmpstr(json_string_value(fc_test_at(lesson, "pairs.0.always")), ==, "ties");
    g_assert_cmpstr(json_string_value(fc_test_at(lesson, "pairs.0.slower")), ==, "ring");
}

FC_TEST(a_class_is_marked_past_a_file_that_does_not_load)
{
    edit_ring("");
    fc_test_write("broken.lua", "collective 'allreduce'\nfor");
    fc_test_write("endless.lua", "collective 'allreduce'\nwhile true do end");
    fc_test_write("prying.lua", "collective 'allreduce'\nio.open('mine.lua')");
    fc_test_write("other.lua", "collective 'bcast'");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast check allreduce broken.lua endless.lua "
                                               "prying.lua other.lua mine.lua --format json");
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    static const char *const kinds[] = {"unusable", "program", "program", "unusable", NULL};
    g_assert_cmpint(outcome.status, ==, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_assert_cmpstr(
            fc_json_get_text(json_array_get(fc_test_at(document, "checks"), i), "fault_kind"), ==,
            kinds[i]);
    g_assert_true(json_is_true(fc_test_at(document, "checks.4.passed")));
}

FC_TEST(a_lua_file_goes_wherever_a_name_does)
{
    static const char *const uses[] = {
        "--platform ideal --ranks 6 --script sums.lua --algorithm ",
        "--platform ideal --ranks 6 --script sums.lua --set algorithm.allreduce=",
        "--platform ideal --ranks 6 --model resnet50 --batch 8 --step-time 1ms --tolerance 0 "
        "--algorithm ",
        "--platform ideal-pairs --ranks 12 --collective allreduce --size 1MiB --algorithm "
        "hierarchical --set between=",
    };
    edit_ring("");
    fc_test_write("sums.lua", "allreduce('1MiB')");
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        g_autoptr(json_t) in_lua = fc_test_json("run %smine.lua", uses[i]),
                          built_in = fc_test_json("run %sring", uses[i]);
        assert_near(fc_test_number(in_lua, "results.0.time_s"),
                    fc_test_number(built_in, "results.0.time_s"), 0);
    }
    fc_test_write("sums.lua", "allreduce('1MiB', {algorithm = 'mine.lua'})");
    fc_test_refused(2, "a script can reach no file",
                    "run --platform ideal --ranks 2 --script sums.lua");
}

FC_TEST(parcels_and_roots_are_checked_too)
{
    fc_test_write("swap.lua",
                  "collective 'alltoall'\nfor d = 1, ranks - 1 do\n"
                  "local to, from = (rank + d) % ranks, (rank - d) % ranks\n"
                  "send(to, parcel(rank, to)) recv(from, parcel(from, rank)) wait() end");
    g_autoptr(json_t) lesson = fc_test_json("teach swap.lua --size 1MB");
    assert_exact(fc_test_number(lesson, "algorithms.0.time_s"), 3 * 21e-6);
    fc_test_write("rootless.lua", "collective 'bcast'\nif rank > 0 then recv(0) return end\n"
                                  "for to = 1, ranks - 1 do send(to) end");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast check rootless.lua");
    assert_contains(outcome.out, "wrong on 2 ranks, with root 1");
}
