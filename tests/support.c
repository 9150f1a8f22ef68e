/* What the tests share. */
#include "tests/support.h"

#include <glib/gstdio.h>
#include <sys/wait.h>

#include "base/text.h"
#include "base/yaml.h"
#include "sim/engine/simulation.h"
#include "sim/run/build.h"
#include "sim/simgrid/bridge.h"

/* Declares `text` as the formatted arguments that follow `format`. */
#define FORMAT_INTO(text)                                                                          \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *(text) = g_strdup_vprintf(format, arguments);                                 \
    va_end(arguments)

static char *program_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(program);
}

void fc_test_enter_scratch(void)
{
    g_autofree char *programs = program_folder();
    g_autofree char *path = g_strconcat(programs, ":", g_getenv("PATH"), NULL);
    g_autofree char *scratch = g_dir_make_tmp("fabricast-tests-XXXXXX", NULL);
    g_setenv("PATH", path, TRUE);
    if (!scratch || g_chdir(scratch))
        g_error("cannot make a scratch folder");
}

void fc_test_leave_scratch(void)
{
    g_autofree char *scratch = g_get_current_dir();
    char *command[] = {"rm", "-rf", scratch, NULL};
    g_spawn_sync("/", command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
}

void fc_test_near(const char *what, double value, double expected, double share)
{
    if (fabs(value - expected) <= share * fabs(expected))
        return;
    g_test_message("%s is %.9g, not %.9g", what, value, expected);
    g_test_fail();
}

void fc_test_contains(const char *where, const char *text, const char *part)
{
    if (text && strstr(text, part))
        return;
    g_test_message("%s: '%s' is not in '%.2000s'", where, part, text ? text : "(nothing)");
    g_test_fail();
}

void fc_test_write(const char *path, const char *text)
{
    g_assert_true(
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

const char *fc_test_source(const char *path)
{
    g_autofree char *programs = program_folder();
    g_autofree char *whole = g_build_filename(programs, "fabricast-catalogue", path, NULL);
    return g_intern_string(whole);
}

const char *fc_test_shared(const char *path)
{
    g_autofree char *whole = g_build_filename(fc_test_source("../shared"), path, NULL);
    if (g_file_test(whole, G_FILE_TEST_EXISTS))
        return g_intern_string(whole);
    g_test_skip("the shared data is not beside the checkout");
    return NULL;
}

GPtrArray *fc_test_rows(const char *path)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autofree char *text = fc_text_read(path, 1 << 20, NULL);
    char *cursor = text;
    fc_text_line(&cursor);
    for (char *line; (line = fc_text_line(&cursor));)
        if (*line)
            g_ptr_array_add(rows, g_strsplit(line, ",", -1));
    g_assert_cmpuint(rows->len, >, 0);
    return rows;
}

void fc_outcome_clear(fc_outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
}

fc_outcome fc_test_shell(const char *format, ...)
{
    FORMAT_INTO(line);
    char *command[] = {"/bin/sh", "-c", line, NULL};
    fc_outcome outcome = {0};
    g_assert_true(g_spawn_sync(NULL, command, NULL, 0, NULL, NULL, &outcome.out, &outcome.err,
                               &outcome.status, NULL));
    outcome.status = WIFEXITED(outcome.status) ? WEXITSTATUS(outcome.status) : -1;
    return outcome;
}

json_t *fc_test_json(const char *format, ...)
{
    FORMAT_INTO(line);
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast %s --format json", line);
    if (outcome.status) {
        g_test_message("'%s' ended with status %d: %s", line, outcome.status, outcome.err);
        g_test_fail();
    }
    return json_loads(outcome.out, 0, NULL);
}

void fc_test_refused(int status, const char *message, const char *format, ...)
{
    FORMAT_INTO(line);
    g_auto(fc_outcome) outcome = fc_test_shell("fabricast %s", line);
    fc_test_near(line, outcome.status, status, 0);
    fc_test_contains(line, outcome.err, message);
    g_assert_cmpstr(outcome.out, ==, "");
}

json_t *fc_test_at(const json_t *document, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    json_t *at = (json_t *)document;
    for (char **key = keys; *key; key++)
        at = json_is_array(at) ? json_array_get(at, g_ascii_strtoull(*key, NULL, 10))
                               : json_object_get(at, *key);
    return at;
}

double fc_test_number(const json_t *document, const char *path)
{
    const json_t *value = fc_test_at(document, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

fc_platform *fc_test_platform(const char *format, ...)
{
    FORMAT_INTO(text);
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_value) value = fc_yaml_parse(&diagnostics, text, "test");
    g_autoptr(fc_value) tree = value ? fc_platform_resolve(&diagnostics, value) : NULL;
    fc_platform *platform = tree ? fc_platform_read(&diagnostics, tree) : NULL;
    if (!platform)
        g_error("%s: %s", text, diagnostics.error->message);
    return platform;
}

json_t *fc_test_simulate_with(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                              const char *scenario)
{
    g_autofree char *text = g_strconcat("{", scenario, "}", NULL);
    g_autoptr(fc_value) tree = fc_yaml_parse(diagnostics, text, "test");
    g_autoptr(fc_study) study = fc_study_new();
    if (tree)
        fc_study_add(diagnostics, study, tree, NULL, NULL);
    if (!fc_is_ok(diagnostics))
        return NULL;
    g_assert_cmpuint(study->len, ==, 1);
    const fc_point *point = fc_study_point(study, 0);
    g_autoptr(fc_platform) platform = fc_platform_read(diagnostics, point->platform);
    json_t *result = fc_run_point(diagnostics, kernel, platform, point->scenario);
    if (result)
        json_object_update_missing(result, point->result);
    return result;
}

json_t *fc_test_simulate(const char *format, ...)
{
    FORMAT_INTO(scenario);
    g_auto(fc_diagnostics) diagnostics = {0};
    json_t *result = fc_test_simulate_with(&diagnostics, &fc_simgrid_kernel, scenario);
    if (!result) {
        g_test_message("%s: %s", scenario, diagnostics.error->message);
        g_test_fail();
    }
    return result;
}

fc_study *fc_test_study(const char *scenario)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autofree char *text = g_strconcat("{", scenario, "}", NULL);
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, text, "test");
    fc_study *study = fc_study_new();
    fc_study_add(&diagnostics, study, tree, NULL, NULL);
    g_assert_no_error(diagnostics.error);
    return study;
}

json_t *fc_test_simulate_on(const fc_link_model *model, const char *scenario)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autoptr(fc_study) study = fc_test_study(scenario);
    const fc_point *point = fc_study_point(study, 0);
    g_autoptr(fc_platform) platform = fc_platform_read(&diagnostics, point->platform);
    g_autoptr(fc_placement) placement = NULL;
    g_autoptr(fc_program) program =
        fc_run_build(&diagnostics, platform, point->scenario, NULL, &placement);
    fc_simulation_setup setup = {&fc_plain_kernel, model, .tolerance = 0.005,
                                 .watches = FC_WATCH_CAUSES};
    g_autoptr(fc_simulation) done =
        fc_simulate(&diagnostics, setup, platform, placement, 1, program);
    g_assert_no_error(diagnostics.error);
    json_t *result = fc_simulation_result(done, true);
    fc_observer_report(done->executor->observer, fc_test_number(result, "network_bytes"), result);
    return result;
}

double fc_test_time_us(const char *format, ...)
{
    FORMAT_INTO(scenario);
    g_autoptr(json_t) result = fc_test_simulate("%s", scenario);
    return fc_test_number(result, "time_s") * 1e6;
}

double fc_test_replay_us(const char *settings, const char *goal, int rank)
{
    g_autofree char *lines = g_strdelimit(g_strdup(goal), ";", '\n');
    fc_test_write("test.goal", lines);
    g_autoptr(json_t) result =
        fc_test_simulate("%s, workload: {kind: replay, trace: test.goal}", settings);
    const json_t *time = json_array_get(json_object_get(result, "rank_time_s"), rank);
    return time ? json_number_value(time) * 1e6 : NAN;
}

bool fc_test_has_programs(const char *names)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("for name in %s; do command -v $name || exit 1; done", names);
    if (outcome.status)
        g_test_skip_printf("it needs %s", names);
    return outcome.status == 0;
}

bool fc_test_smpi_program(const char *name)
{
    if (!fc_test_has_programs("smpicc"))
        return false;
    g_auto(fc_outcome) built = fc_test_shell("test -e %s || smpicc -O1 -o %s '%s/%s.c'", name, name,
                                             fc_test_source("tests/mpi"), name);
    g_assert_cmpstr(built.err, ==, "");
    return true;
}

double fc_test_mpirun_s(const char *format, ...)
{
    FORMAT_INTO(line);
    g_auto(fc_outcome) run = fc_test_shell(
        FC_TEST_SIMULATED_MPIRUN "--compute-scale 0 -o time.json %s >/dev/null && cat time.json",
        line);
    g_autoptr(json_t) result = json_loads(run.out, 0, NULL);
    if (!result)
        g_test_fail_printf("'%s' ends with %d: %s", line, run.status, run.err);
    return result ? fc_test_number(result, "time_s") : NAN;
}
