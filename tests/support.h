/* What the tests share. They run in a scratch folder, so files go by plain names. */
#pragma once

#include <math.h>
#include <string.h>

#include "sim/network/network.h"
#include "sim/run/run.h"
#include "sim/study/study.h"

typedef struct fc_test {
    const char *file, *name;
    void (*run)(void);
    struct fc_test *next;
} fc_test;

void fc_test_register(fc_test *test);
void fc_test_enter_scratch(void);
void fc_test_leave_scratch(void);

#define FC_TEST(name)                                                                              \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static fc_test test = {__FILE__, #name, name, NULL};                                       \
        fc_test_register(&test);                                                                   \
    }                                                                                              \
    static void name(void)

/* The longest sweeps run whole in the plain build. The sanitizers make them five times as slow and
 * need only to reach the code, so there they take every fourth case. */
#ifdef __SANITIZE_ADDRESS__
enum { FC_SWEEP_STRIDE = 4 };
#else
enum { FC_SWEEP_STRIDE = 1 };
#endif

#define assert_near(value, expected, share)                                                        \
    fc_test_near(G_STRLOC ": " #value, value, expected, share)
#define assert_exact(value, expected) assert_near(value, expected, 1e-6)
#define assert_contains(text, part) fc_test_contains(G_STRLOC, text, part)

void fc_test_near(const char *what, double value, double expected, double share);
void fc_test_contains(const char *where, const char *text, const char *part);

void fc_test_write(const char *path, const char *text);

/* The path of a file in the source tree. */
const char *fc_test_source(const char *path);

/* The path of a file of the shared data, or NULL after marking the test as skipped. */
const char *fc_test_shared(const char *path);

/* The rows of a CSV file without quotes, below its header, as arrays of cells. */
GPtrArray *fc_test_rows(const char *path);

/* What a run of a program gave. */
typedef struct {
    int status;
    char *out, *err;
} fc_outcome;

void fc_outcome_clear(fc_outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_outcome, fc_outcome_clear)

/* Runs a shell command, in which `fabricast` is the program under test. */
fc_outcome fc_test_shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* False after marking the test as skipped. The names are parted by spaces. */
bool fc_test_has_programs(const char *names);

/* Runs `fabricast ARGUMENTS --format json`, which must succeed. */
json_t *fc_test_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Asserts that `fabricast ARGUMENTS` ends with `status`, prints no result and says `message`. */
void fc_test_refused(int status, const char *message, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A value by a dotted path such as "results.0.time_s". */
json_t *fc_test_at(const json_t *document, const char *path);
double fc_test_number(const json_t *document, const char *path);

/* A platform from its name or its YAML, which must be sound. */
fc_platform *fc_test_platform(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Simulates, in this process, a scenario in YAML that has one point. NULL after an error. */
json_t *fc_test_simulate_with(fc_diagnostics *diagnostics, const fc_kernel *kernel,
                              const char *scenario);

/* The same for one that must succeed: its result, or only its time in microseconds. */
json_t *fc_test_simulate(const char *format, ...) G_GNUC_PRINTF(1, 2);
double fc_test_time_us(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The points of a scenario, which is given without its braces. */
fc_study *fc_test_study(const char *scenario);

/* As fc_test_simulate, on a link model of the test's own, with the causes of the time watched. */
json_t *fc_test_simulate_on(const fc_link_model *model, const char *scenario);

/* When a rank finishes a GOAL schedule, in microseconds; ';' ends a line of it. `settings` is the
 * rest of the scenario. */
double fc_test_replay_us(const char *settings, const char *goal, int rank);

/* A link on which a megabyte takes 1,000 us and the latency is 10 us, with more of its keys. */
#define PLAIN(link_keys) PLAIN_WITH("", link_keys, "")
#define PLAIN_WITH(node_keys, link_keys, network_keys)                                             \
    "platform: {nodes: {count: 64, " node_keys                                                     \
    "}, network: {link: {bandwidth: 1GB/s, latency: 10us, " link_keys "}, " network_keys "}}"

/* Builds a program of tests/mpi with smpicc, under its own name, unless that has been done. False
 * after marking the test as skipped. */
bool fc_test_smpi_program(const char *name);

/* AddressSanitizer can follow neither the copies that SMPI loads of a program nor SimGrid's own
 * switching of stacks, and SimGrid leaks. The tests' programs have no global variables. */
#ifdef __SANITIZE_ADDRESS__
#define FC_TEST_SIMGRID_ENVIRONMENT "ASAN_OPTIONS=detect_leaks=0 "
#define FC_TEST_SMPI_OPTIONS "-no-privatize --cfg=contexts/factory:thread "
#else
#define FC_TEST_SIMGRID_ENVIRONMENT ""
#define FC_TEST_SMPI_OPTIONS ""
#endif
#define FC_TEST_SIMULATED_MPIRUN                                                                   \
    FC_TEST_SIMGRID_ENVIRONMENT "fabricast mpirun " FC_TEST_SMPI_OPTIONS

/* The simulated time of `fabricast mpirun ARGUMENTS`, without computation. It must succeed. */
double fc_test_mpirun_s(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Starts Open MPI on this host alone, whoever the user is and however few the cores. */
#define FC_TEST_MPIRUN                                                                             \
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe --bind-to "  \
    "none --mca mpi_yield_when_idle 1"
