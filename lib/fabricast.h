/* Fabricast predicts how long communication takes on a cluster. This is the whole of its C
 * interface. Build with `pkg-config --cflags --libs fabricast`.
 *
 * Errors. A function that can fail returns NULL or false, and sets `*error` unless `error` is NULL.
 * Free that with fc_error_free. The library never prints or exits, and handles no signal. Each run
 * is a process of its own, so one that crashes or runs out of memory is an error too.
 *
 * Ownership. What a function returns without `const` is the caller's, to free with the function of
 * its type; those take NULL. No object refers to another, so they can be freed in any order. A
 * `const char *` that is returned lasts as long as the object that it came from.
 *
 * Threads. Any number may use an object at once through pointers to const. The program's locale
 * changes nothing. Results are in seconds and bytes.
 *
 * Later releases may add to this interface, and keep what is here. */
#ifndef FABRICAST_H
#define FABRICAST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fc_error fc_error;
typedef struct fc_platform fc_platform;
typedef struct fc_scenario fc_scenario;
typedef struct fc_results fc_results;

/* The release of the library, such as "0.1.0". */
const char *fc_version(void);

/* As the command would print it: "file:line:column: what is wrong; what would be right". */
const char *fc_error_message(const fc_error *error);

/* The command's exit status: 1 for an algorithm that is wrong, 2 for bad input, 3 for a simulated
 * program that cannot finish, and 4 when the system fails. */
int fc_error_status(const fc_error *error);

void fc_error_free(fc_error *error);

/* A platform from its name in the catalogue or the path of its file; or from its YAML, whose paths
 * are relative to the current folder. Either is checked in full. Files that it names, such as a
 * link's, are read again for each run. */
fc_platform *fc_platform_open(const char *name, fc_error **error);
fc_platform *fc_platform_parse(const char *yaml, fc_error **error);

const char *fc_platform_name(const fc_platform *platform);
int fc_platform_node_count(const fc_platform *platform);
int fc_platform_rank_count(const fc_platform *platform);

void fc_platform_free(fc_platform *platform);

/* A scenario, in the same two ways. "{}" is an empty one to set keys in. Its values are checked
 * when it is run. */
fc_scenario *fc_scenario_open(const char *name, fc_error **error);
fc_scenario *fc_scenario_parse(const char *yaml, fc_error **error);

/* Sets any key of the scenario, its workload or its platform to a value in YAML, as the command's
 * --set does: ("network.link", "ndr"), ("size", "8..1MiB"). A key that is set again takes the new
 * value. After an error the scenario is as it was. */
bool fc_scenario_set(fc_scenario *scenario, const char *key, const char *value, fc_error **error);

/* How many of its points run at a time. The default, 0, is one a core. Results do not depend on it.
 */
void fc_scenario_set_jobs(fc_scenario *scenario, int jobs);

void fc_scenario_free(fc_scenario *scenario);

/* Runs every point of a scenario, on `platform` or, if that is NULL, on its own. There are results
 * only if all of the points finish. */
fc_results *fc_run_scenario(const fc_scenario *scenario, const fc_platform *platform,
                            fc_error **error);

/* Runs one collective, such as "allreduce". `algorithm` is a name, a Lua file, "all", or NULL for
 * the library's choice. 0 `ranks` are all that the platform has. `bytes` is the size as the MPI
 * call counts it. */
fc_results *fc_run_collective(const fc_platform *platform, const char *collective,
                              const char *algorithm, int ranks, uint64_t bytes, fc_error **error);

/* There is a result for each point, counted from 0. */
size_t fc_results_count(const fc_results *results);

/* A result's value, by its key in the command's JSON: "time_s", "algorithm". A dot leads into an
 * object or an array: "parameters.variant", "rank_time_s.3". True is 1. Where there is no such
 * result, or no such key of that type, these give NaN and NULL. */
double fc_results_number(const fc_results *results, size_t index, const char *key);
const char *fc_results_text(const fc_results *results, size_t index, const char *key);

/* All of them, as `fabricast run --format json` prints them. */
const char *fc_results_json(const fc_results *results);

/* The run's warnings, from 0; NULL after the last. Show them: they say which settings had no effect
 * and which figures are less sure. */
const char *fc_results_warning(const fc_results *results, size_t index);

void fc_results_free(fc_results *results);

#ifdef __cplusplus
}
#endif

#endif
