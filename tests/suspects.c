/* Runs on pairs of hosts are compared with one another, and have to lead back to a planted fault.
 */
#include <gsl/gsl_randist.h>

#include "sim/study/settings.h"
#include "tests/logs.h"
#include "validate/diagnose/overview.h"

enum { HOSTS = 64, ROUNDS = 6, PAIRS = HOSTS / 2 * ROUNDS };
#define HEADER "collective,ranks,hosts,bytes,time_us\n"

/* Two rails, each with four leaves of 16 nodes, under four spines. */
#define FABRIC                                                                                     \
    "{nodes: {count: 64, ranks_per_node: 2, nics: 2, device: a100, internal: nvlink3}, library: "  \
    "nccl, "                                                                                       \
    "network: {link: hdr, topology: {kind: fat-tree, leaf_size: 16, radix: 32, rails: true}}, "    \
    "faults: [%s]}"

typedef struct {
    int hosts[2];
    double time_us;
} pair;

/* In each round, every host runs with one other. */
static void choose_pairs(gsl_rng *random, pair *pairs)
{
    int order[HOSTS];
    for (int i = 0; i < HOSTS; i++)
        order[i] = i;
    for (int i = 0; i < PAIRS; i++) {
        int place = 2 * i % HOSTS;
        if (place == 0)
            gsl_ran_shuffle(random, order, HOSTS, sizeof *order);
        pairs[i] = (pair){{order[place], order[place + 1]}, 1000};
    }
}

/* What validate finds without its predictions, from the times with noise of that deviation. */
static json_t *compare(const char *platform, const pair *pairs, gsl_rng *random, double noise)
{
    g_autoptr(GString) table = g_string_new(HEADER);
    for (int i = 0; i < PAIRS; i++)
        g_string_append_printf(table, "sendrecv,4,node%d node%d,67108864,%.2f\n", pairs[i].hosts[0],
                               pairs[i].hosts[1],
                               pairs[i].time_us * gsl_ran_lognormal(random, 0, noise));
    fc_test_write("pairs.csv", table->str);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_logs) logs = {0};
    g_autoptr(fc_value) name = fc_value_scalar("pairs.csv", FC_NOWHERE), settings = NULL;
    fc_settings_add(&settings, "platform", platform);
    fc_logs_add(&diagnostics, &logs, name, NULL);
    g_auto(fc_machine) machine = fc_machine_new(&diagnostics, &logs, settings, NULL);
    g_assert_no_error(diagnostics.error);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    json_t *document = json_object();
    fc_overview_add(&logs, &machine, none, document);
    return document;
}

/* The hosts and the parts that are named, one a line. The caller frees them. */
static char *named_in(const json_t *document)
{
    static const char *const keys[][2] = {{"suspects", "host"}, {"suspect_parts", "part"}};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        for (size_t j = 0; j < json_array_size(json_object_get(document, keys[i][0])); j++)
            g_string_append_printf(
                text, "%s\n",
                fc_json_get_text(json_array_get(json_object_get(document, keys[i][0]), j),
                                 keys[i][1]));
    return g_string_free(text, FALSE);
}

/* Each pair is a point of one study. */
static void simulate(const char *fault, pair *pairs)
{
    g_autoptr(GString) scenario = g_string_new(NULL);
    g_string_printf(scenario,
                    "platform: " FABRIC
                    "\nworkload: {collective: allgather, size: 64MiB}\nvary: {placement.hosts: [",
                    fault);
    for (int i = 0; i < PAIRS; i++)
        g_string_append_printf(scenario, "'node%d*2,node%d*2%*s', ", pairs[i].hosts[0],
                               pairs[i].hosts[1], i, "");
    fc_test_write("pairs.yaml", g_string_append(scenario, "]}\n")->str);
    g_autoptr(json_t) document = fc_test_json("run pairs.yaml");
    for (int i = 0; i < PAIRS; i++)
        pairs[i].time_us =
            1e6 * fc_json_get_number(json_array_get(fc_test_at(document, "results"), i), "time_s");
}

FC_TEST(a_planted_fault_is_found_in_nine_cases_of_ten)
{
    enum { SEEDS = 10 };
    static const struct {
        const char *fault, *named;
    } cases[] = {
        {"{link: [node21, leaf2], speed: 50%}", "node21\n"},
        {"{link: [node40, leaf5], failed: true}", "node40\n"},
        {"{link: [node9, leaf0], speed: 70%}, {link: [node9, leaf1], speed: 70%}", "node9\n"},
        {"{switch: spine2, speed: 50%}", "the switch spine2\n"},
        {"{link: [leaf4, spine1], cables: 1, speed: 50%}",
         "cable 1 of the 4 between leaf4 and spine1\n"},
    };
    g_autofree char *healthy = g_strdup_printf(FABRIC, "");
    fc_test_write("fabric.yaml", healthy);
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        pair pairs[PAIRS];
        choose_pairs(random, pairs);
        simulate(cases[i].fault, pairs);
        int found = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            g_autoptr(json_t) document = compare("fabric.yaml", pairs, random, 0.03);
            g_autofree char *named = named_in(document);
            found += g_str_equal(named, cases[i].named);
            if (!g_str_equal(named, cases[i].named))
                g_test_message("%s gives '%s'", cases[i].fault, named);
        }
        g_assert_cmpint(found, >=, SEEDS * 9 / 10);
    }
    gsl_rng_free(random);
}

FC_TEST(nobody_is_named_in_a_healthy_set_whatever_its_noise)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (int percent = 0; percent <= 12; percent++) {
        pair pairs[PAIRS];
        choose_pairs(random, pairs);
        /* Other jobs slow a few runs. */
        for (int i = 0; i < PAIRS; i += 40)
            pairs[i].time_us *= 3;
        g_autoptr(json_t) document = compare("a100-hdr", pairs, random, percent / 100.0);
        g_autofree char *named = named_in(document);
        g_assert_cmpstr(named, ==, "");
        g_assert_cmpuint(json_array_size(fc_test_at(document, "groups")), ==, 0);
    }
    gsl_rng_free(random);
}

FC_TEST(groups_are_found_from_a_few_of_the_pairs_and_a_bad_host_among_them)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    pair pairs[PAIRS];
    choose_pairs(random, pairs);
    for (int i = 0; i < PAIRS; i++)
        pairs[i].time_us *= pairs[i].hosts[0] % 2 != pairs[i].hosts[1] % 2 ||
                                    pairs[i].hosts[0] == 7 || pairs[i].hosts[1] == 7
                                ? 2
                                : 1;
    g_autoptr(json_t) document = compare("ideal", pairs, random, 0.02);
    g_autofree char *named = named_in(document);
    g_assert_cmpstr(named, ==, "node7\n");
    g_assert_cmpuint(json_array_size(fc_test_at(document, "groups")), ==, 2);
    g_assert_cmpuint(json_array_size(fc_test_at(document, "groups.0")), ==, 32);
    g_assert_cmpuint(json_array_size(fc_test_at(document, "groups.1")), ==, 31);
    gsl_rng_free(random);
}

static void write_osu(const char *name, double rate_MBps)
{
    g_autofree char *text = g_strdup_printf(
        "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n4194304  %.2f\n", rate_MBps);
    g_autofree char *path = g_strconcat("runs/osu_bw.", name, ".txt", NULL);
    fc_test_write(path, rate_MBps > 0 ? text : "");
}

FC_TEST(files_name_the_hosts_and_empty_ones_are_failed_runs)
{
    g_assert_cmpint(g_mkdir_with_parents("runs", 0700), ==, 0);
    for (int a = 1; a <= 6; a++)
        for (int b = a + 1; b <= 6; b++) {
            g_autofree char *name = g_strdup_printf("cn-%d_cn-%d", a, b);
            write_osu(name, a == 2 || b == 2 ? 0 : a == 5 || b == 5 ? 9000 : 12300);
        }
    g_autoptr(json_t) document = fc_test_json("validate runs/* --platform edr-64");
    g_autofree char *named = named_in(document);
    g_assert_cmpstr(named, ==, "cn-2\ncn-5\n");
    g_assert_cmpuint(json_array_size(fc_test_at(document, "failures")), ==, 5);
    g_auto(fc_outcome) checked =
        fc_test_shell("rm runs/*cn-2*; fabricast validate runs --platform edr-64 --fail-on slower");
    g_assert_cmpint(checked.status, ==, 1);
    assert_contains(checked.err, "cn-5 is a suspect");
    g_auto(fc_outcome) mended =
        fc_test_shell("rm runs/*cn-5*; fabricast validate runs --platform edr-64 --fail-on slower");
    g_assert_cmpint(mended.status, ==, 0);
    assert_contains(mended.out, "there is no suspect");
}

FC_TEST(one_run_for_each_host_is_enough_where_it_ran_alone)
{
    fc_test_write("nodes.csv",
                  HEADER "allreduce,8,a1,1073741824,8200\nallreduce,8,a2,1073741824,"
                         "8210\nallreduce,8,a3,1073741824,11000\nallreduce,8,a4,1073741824,8190\n");
    g_autoptr(json_t) document =
        fc_test_json("validate nodes.csv --platform a100-hdr --verdicts false");
    g_autofree char *named = named_in(document);
    g_assert_cmpstr(named, ==, "a3\n");
}

FC_TEST(a_host_that_is_in_every_run_is_not_cleared)
{
    fc_test_write("star.csv",
                  HEADER "stream,2,a1 a2,4194304,340\nstream,2,a1 a3,4194304,341\nstream,2,a1 "
                         "a4,4194304,680\nstream,2,a1 a5,4194304,340\n");
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast validate star.csv --platform edr-64");
    assert_contains(outcome.out, "Suspect a4: its only run was slow");
    assert_contains(outcome.out, "a1 is in every run");
}
