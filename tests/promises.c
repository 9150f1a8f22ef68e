/* What users stored with the release still opens whole, and what their programs read is still
 * there. tests/released/README.md describes the files. */
#include "base/catalogue.h"
#include "base/text.h"
#include "sim/study/store/store.h"
#include "tests/support.h"

/* Makes a copy of the files, in which commands may write. */
static void copy_released_files(void)
{
    g_auto(fc_outcome) copied = fc_test_shell(
        "rm -rf released cases && cp -r '%s' released && cp -r '%s' cases && chmod -R u+w .",
        fc_test_source("tests/released"), fc_test_source("tests/cases"));
    g_assert_cmpint(copied.status, ==, 0);
}

/* The JSON of a command that must succeed without a warning. */
static json_t *open_quietly(const char *arguments)
{
    copy_released_files();
    g_auto(fc_outcome) outcome =
        fc_test_shell("cd released && fabricast %s --format json", arguments);
    g_assert_cmpint(outcome.status, ==, 0);
    g_assert_cmpstr(outcome.err, ==, "");
    return json_loads(outcome.out, 0, NULL);
}

/* A platform that had lost a fitted value would miss the logs that it was fitted on, and one that
 * had lost its record would not know them. */
static void assert_reproduces_its_logs(const char *arguments, size_t points, double median_error)
{
    g_autoptr(json_t) document = open_quietly(arguments);
    const json_t *curves = json_object_get(document, "curves");
    g_assert_cmpuint(json_array_size(json_object_get(document, "points")), ==, points);
    for (size_t i = 0; i < json_array_size(curves); i++) {
        const json_t *curve = json_array_get(curves, i);
        g_assert_true(json_is_true(json_object_get(curve, "fitted")));
        g_assert_cmpfloat(fc_json_get_number(curve, "median_abs_error"), <=, median_error);
    }
}

/* Its record gives 9.3% as the error of its worst log. */
FC_TEST(a_calibrated_mpi_platform_reproduces_the_logs_that_it_was_fitted_on)
{
    assert_reproduces_its_logs("validate --platform mpi-calibrated.yaml abci-two-nodes", 34, 0.1);
}

FC_TEST(a_manifest_and_its_calibrated_nccl_platform_reproduce_the_logs_of_both_libraries)
{
    assert_reproduces_its_logs("validate manifest.yaml", 38, 0.01);
}

FC_TEST(a_training_profile_reproduces_the_runs_that_it_was_fitted_on)
{
    assert_reproduces_its_logs("validate --platform training-profile.yaml training.csv", 3, 0.001);
}

/* The platform's line for this call is 2.4273 us and 0.79426 ns a byte. */
FC_TEST(the_primitives_of_a_calibrated_platform_still_price_calls)
{
    g_autoptr(json_t) document =
        open_quietly("run --platform mpi-calibrated.yaml --link-model primitives "
                     "--collective allreduce --ranks 4 --size 1000");
    assert_exact(fc_test_number(document, "results.0.time_s"), 2.4273e-6 + 1000 * 0.79426e-9);
}

/* The release gave this tree three spines, each with 7 cables from every one of the 4 leaves, and
 * put node41 on leaf0. */
FC_TEST(the_faults_of_a_stored_tree_move_to_as_many_cables)
{
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast platform show '%s' --route 41,40",
                                               fc_test_source("tests/released/faulty-tree.yaml"));
    g_assert_cmpint(outcome.status, ==, 0);
    assert_contains(outcome.out, "and 28 failed");
    assert_contains(outcome.out, " 4 Gb/s");
    assert_contains(outcome.err, "the fault moves to 28 cables of spine0");
    assert_contains(outcome.err, "the fault moves to 1 cable of leaf1");
}

FC_TEST(a_fault_that_the_release_refused_is_still_refused)
{
    static const char *const faults[][2] = {{"switch: spine3", "there is no switch 'spine3'"},
                                            {"link: [node70, leaf0]", "are joined by 0 cables"}};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        fc_test_refused(2, faults[i][1], "platform show '%s' --set 'faults=[{%s, failed: true}]'",
                        fc_test_source("tests/released/faulty-tree.yaml"), faults[i][0]);
}

FC_TEST(every_record_of_a_store_is_read_and_outlives_a_new_run_of_its_study)
{
    g_autoptr(json_t) document = open_quietly("run scenario.yaml --store store");
    g_assert_cmpuint(json_array_size(json_object_get(document, "results")), ==, 4);

    g_auto(fc_outcome) listed = fc_test_shell("cd '%s' && basename -s .json -a */*.json",
                                              fc_test_source("tests/released/store"));
    g_auto(GStrv) keys = g_strsplit(g_strstrip(listed.out), "\n", -1);
    g_assert_cmpuint(g_strv_length(keys), ==, 4);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_store) store = fc_store_open("released/store", &diagnostics.error);
    for (char **key = keys; store && *key; key++) {
        g_autoptr(json_t) run = fc_store_get(&diagnostics, store, *key);
        g_assert_cmpfloat(fc_test_number(run, "result.time_s"), >, 0);
    }
    g_assert_no_error(diagnostics.error);
    g_assert_null(diagnostics.warnings);
}

static const char *type_name(const json_t *value)
{
    if (json_is_number(value))
        return "number";
    if (json_is_boolean(value))
        return "boolean";
    return json_is_string(value) ? "string" : json_is_array(value) ? "array" : "other";
}

static bool has_key(const json_t *value, char **path, const char *type)
{
    if (!value || !*path)
        return value && strcmp(type_name(value), type) == 0;
    if (strcmp(*path, "[]") != 0)
        return has_key(json_object_get(value, *path), path + 1, type);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (has_key(json_array_get(value, i), path + 1, type))
            return true;
    return false;
}

static void assert_keeps_keys(const char *listing)
{
    g_autofree char *text = fc_text_read(listing, 1 << 20, NULL);
    char *cursor = text;
    const char *arguments = fc_text_line(&cursor);
    g_auto(fc_outcome) outcome =
        fc_test_shell("cd released && fabricast %s --format json", arguments);
    g_autoptr(json_t) document = json_loads(outcome.out, 0, NULL);
    for (const char *line; (line = fc_text_line(&cursor)) && *line;) {
        g_auto(GStrv) words = g_strsplit(line, " ", 2);
        g_auto(GStrv) path = g_strsplit(words[1], "/", -1);
        if (!has_key(document, path, words[0])) {
            g_test_message("'fabricast %s' has lost the %s. %s", arguments, line, outcome.err);
            g_test_fail();
        }
    }
}

FC_TEST(no_command_has_lost_a_key_of_its_json)
{
    copy_released_files();
    g_auto(GStrv) listings = fc_folder_files("released/keys");
    g_assert_cmpuint(g_strv_length(listings), ==, 43);
    for (guint i = 0; i < g_strv_length(listings); i += FC_SWEEP_STRIDE)
        assert_keeps_keys(listings[i]);
}
