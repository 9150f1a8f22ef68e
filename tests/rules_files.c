/* Open MPI's rules files of version 2 and in JSON. */
#include "tests/support.h"

#define RUN "run --platform edr-64 --library rules.txt "
#define JSON(collectives)                                                                          \
    "{\"rule_file_version\": 3, \"module\": \"tuned\", \"collectives\": {" collectives "}}"

static json_t *run(const char *collective, int ranks, int bytes)
{
    return fc_test_simulate(
        "platform: edr-64, library: rules.txt, ranks: %d, workload: {collective: %s, size: %d}",
        ranks, collective, bytes);
}

static void expect(const char *collective, int ranks, int bytes, const char *algorithm)
{
    g_autoptr(json_t) result = run(collective, ranks, bytes);
    g_assert_cmpstr(fc_json_get_text(result, "algorithm"), ==, algorithm);
}

static void expect_number(const char *collective, int bytes, const char *key, double number)
{
    g_autoptr(json_t) result = run(collective, 8, bytes);
    assert_exact(fc_json_get_number(result, key), number);
}

/* An all-to-all's rules count all 8 blocks. */
FC_TEST(version_2_takes_a_fifth_number_only_from_the_same_line)
{
    fc_test_write("rules.txt", "\xef\xbb\xbfrule-file-version-2\r\n\r\n1\r\n3 1\r\n8 3\r\n"
                               "0 4 0 0\t3 # three at a time\r\n\r\n800 2 0 0\r\n8000 4 0 0 5");
    expect_number("alltoall", 99, "window", 3);
    expect("alltoall", 8, 100, "pairwise");
    expect_number("alltoall", 1000, "window", 5);
}

/* On 8 to 15 ranks, the fixed rules have recursive doubling below 8 KiB. */
FC_TEST(json_takes_the_first_matching_item_and_then_its_first_matching_rule)
{
    fc_test_write(
        "rules.txt",
        "\xef\xbb\xbf\r\n" JSON(
            "\r\n\t\"allreduce\": [{\"comm_size_min\": 8, \"comm_size_max\":9, \"rules\": [\r\n"
            "\t{\"msg_size_min\": 100, \"msg_size_max\": 200, \"alg\": \"basic_linear\",},\r\n\r\n"
            "\t{\"msg_size_min\": 100, \"msg_size_max\": \"inf\", \"alg\": 4}]},\r\n"
            "\t{\"rules\": [{\"alg\": \"nonoverlapping\"}]}]"));
    expect("allreduce", 8, 96, "recursive-doubling");
    expect("allreduce", 8, 100, "linear");
    expect("allreduce", 9, 200, "linear");
    expect("allreduce", 9, 204, "ring");
    expect("allreduce", 7, 96, "reduce-bcast");
    expect("allreduce", 10, 204, "reduce-bcast");
}

FC_TEST(json_sets_parameters_and_tells_how_the_ranks_lie)
{
    fc_test_write(
        "rules.txt",
        JSON("\"bcast\": [{\"rules\": [{\"alg\": \"chain\", \"faninout\": 3, \"seg_size\": 512}]}],"
             "\"alltoall\": [{\"rules\": [{\"alg\": \"linear_sync\", \"reqs\": 2}]}], \"scan\": [],"
             "\"gather\": [{\"rules\": []}], \"reduce_scatter\": ["
             "{\"comm_rank_distribution\": \"one-per-node\", \"rules\": [{\"alg\": \"ring\"}]},"
             "{\"comm_rank_distribution\": \"single-node\", \"rules\": [{\"alg\": \"butterfly\"}]},"
             "{\"rules\": [{\"alg\": \"non-overlapping\"}]}]"));
    expect_number("bcast", 4096, "radix", 3);
    expect_number("bcast", 4096, "segment_bytes", 512);
    expect_number("alltoall", 8, "window", 2);
    expect("scan", 8, 8, "linear");
    expect("gather", 8, 8, "binomial");
    expect("reduce-scatter", 4, 8, "butterfly");
    expect("reduce-scatter", 8, 8, "non-overlapping");
}

FC_TEST(a_rules_file_switches_han_off)
{
    fc_test_write("rules.txt", "1\n2 1\n8 2\n0 0 0 0\n1024 4 0 0\n");
    g_autoptr(json_t) document = fc_test_json(
        "run --platform edr-64 --set 'library={preset: openmpi-5.0, rules_file: rules.txt}' "
        "--collective allreduce --ranks 8 --size 64,1024");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "results.0.algorithm")), ==,
                    "recursive-doubling");
    g_assert_cmpstr(json_string_value(fc_test_at(document, "results.1.algorithm")), ==, "ring");
}

FC_TEST(what_has_no_effect_in_a_rules_file_draws_a_warning)
{
    static const char *const cases[][2] = {
        {"1\n0 1\n8 1\n0 7 0 0\n", "does not simulate the allgather algorithm sparbit"},
        {"1\n3 1\n8 1\n0 4 0 0 16\n", "only if the file starts with rule-file-version-2"},
        {"# mine\nrule-file-version-2\n0\n", "at the very start of the file"},
        {"rule-file-version-2\n1\n11 1\n8 1\n0 3 0 0 4\n", "a limit on a reduce's requests"},
        {JSON("\"exscan\": [{\"rules\": [{\"alg\": 1}]}]"), "(exscan)"},
        {JSON("\"bcast\": [{\"rules\": [{\"alg\": 1, \"segsize\": 8}]}]"),
         "'segsize' has no effect"},
        {JSON("\"bcast\": [{\"comm_size_min\": 9, \"comm_size_max\": 8, \"rules\": []}]"),
         "never applies"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fc_test_write("rules.txt", cases[i][0]);
        g_auto(fc_outcome) outcome =
            fc_test_shell("fabricast " RUN "--collective allgather --ranks 8 --size 8");
        g_assert_cmpint(outcome.status, ==, 0);
        assert_contains(outcome.err, cases[i][1]);
    }
}

FC_TEST(a_bad_rules_file_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"rule-file-version-9\n0\n", "rules.txt:1:19: '9' cannot be the file's version"},
        {"rule-file-version-2\n1\n3 1\n8 1\n0 4 0 0 1x\n", "'1x' cannot be a number of requests"},
        {"// mine\n{}", "no comments that start with '/'"},
        {"{\"collectives\": {", "rules.txt:"},
        {"{\"module\": \"han\", \"collectives\": {}}", "'han'"},
        {"{\"rule_file_version\": 4, \"collectives\": {}}", "'4' cannot be rule_file_version"},
        {"{\"module\": \"tuned\"}", "collectives"},
        {JSON("\"alreduce\": []"), "unknown collective 'alreduce'"},
        {JSON("\"bcast\": {}"), "'bcast' must be an array"},
        {JSON("\"bcast\": [3]"), "a communicator rule must be an object"},
        {JSON("\"bcast\": [{}]"), "rules"},
        {JSON("\"bcast\": [{\"rules\": [{}]}]"), "alg"},
        {JSON("\"bcast\": [{\"rules\": [{\"alg\": \"ring\"}]}]"), "'ring'"},
        {JSON("\"bcast\": [{\"rules\": [{\"alg\": 10}]}]"), "'10' cannot be alg"},
        {JSON("\"bcast\": [{\"rules\": [{\"alg\": 1, \"msg_size_min\": -1}]}]"),
         "'-1' cannot be msg_size_min"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        fc_test_write("rules.txt", cases[i][0]);
        fc_test_refused(2, cases[i][1], RUN "--collective barrier");
    }
}
