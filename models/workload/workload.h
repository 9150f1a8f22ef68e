/* The interface of a workload: what the ranks do, such as one collective or a step of training.
 *
 * A kind of workload is one fc_workload_kind and one row in workload.c. It declares its keys, its
 * flags and the columns of its results, so that studies and commands need not know it by name.
 * The functions are called in the order in which they stand here. */
#pragma once

#include "base/flag.h"
#include "base/keys.h"
#include "base/rows.h"
#include "models/runtime/sources/source.h"
#include "models/workload/series.h"

/* The first row of every kind's key table. */
#define FC_KIND_KEY                                                                                \
    {                                                                                              \
        "kind", FC_KEY_TEXT, .meaning = "The kind of workload"                                     \
    }

/* A key of a result that says what was run. It gets a column where the rows differ in it, and
 * otherwise goes into the heading between `before` and `after`, as in "replay of FILE". */
typedef struct {
    const char *key, *heading;
    fc_show show;
    const char *before, *after;
    const char *after_one; /* instead of `after` when the value is 1 */
} fc_subject;

/* The time, and the comparisons that a study adds to it. */
/* clang-format off */
#define FC_TIME_COLUMNS                                                                            \
    {"time_s", "time", FC_SHOW_TIME},                                                              \
    {"lossless_time_s", "if lossless", FC_SHOW_TIME},                                              \
    FC_RANGE_COLUMN,                                                                               \
    {"held_time_s", "algorithm held", FC_SHOW_TIME},                                               \
    {"bias", "bias", FC_SHOW_ERROR},                                                               \
    {"time_min_s", "least", FC_SHOW_TIME},                                                         \
    {"time_max_s", "most", FC_SHOW_TIME},                                                          \
    {"speedup", "speed-up", FC_SHOW_FACTOR},                                                       \
    {"cost", "cost", FC_SHOW_MONEY}
/* clang-format on */

/* How results are shown to people. Each array ends with an empty row. Only `columns` is needed. */
typedef struct {
    const fc_subject *subjects;
    const fc_column *columns;
    /* The workload's keys that `subjects` or `columns` show, so that varying one adds no column. */
    const char *shown_keys;
    /* Edits the table's rows, which are copies of the results, with one for each job. A row's
     * "caveat" is shown last; it starts as "extrapolated" where that applies. */
    void (*prepare)(json_t *rows);
    /* Returns a note on how far the results can be trusted, or NULL. It gets the rows of all kinds.
     * The caller frees the note. */
    char *(*note)(const json_t *rows);
    /* A second table, of the array under `key`, which is shown if all the results agree in it. */
    struct {
        const char *key, *title;
        const fc_column *columns;
    } details;
    /* With this caption, a large study shows only the throughput, a column for each rank count. */
    const char *matrix_caption;
    bool shows_messages; /* their number has a column too */
} fc_result_table;

typedef struct {
    const char *name;    /* the value of `kind` */
    const char *summary; /* for `fabricast list workloads` */
    /* Its keys. The first row is FC_KIND_KEY. */
    const fc_key_table *key_table;
    /* Optional: two keys that give the same thing, such as `size` and `total_size`. Setting either
     * from outside the file removes the other. */
    const char *alternative_keys[2];

    /* Optional: the flags of run, explain and plan that set its keys. The first selects this kind.
     */
    const fc_flag *flags;
    const char *file_flags; /* those that may name an input, which no output may then replace */

    /* Optional: fills in the keys of the scenario that the workload implies, such as `ranks`. */
    void (*imply)(fc_diagnostics *diagnostics, const fc_platform *platform, fc_value **scenario);

    /* Optional: appends to `points` one workload for each combination of its series' values. */
    void (*expand)(fc_diagnostics *diagnostics, const fc_value *workload,
                   const fc_environment *environment, GPtrArray *points);

    /* Checks one point before anything is simulated, and adds what it is about to its result. */
    void (*describe)(fc_diagnostics *diagnostics, const fc_value *workload,
                     const fc_environment *environment, json_t *result);

    /* Optional: whether the seed changes this point's time even on a platform without chance. */
    bool (*depends_on_seed)(const fc_value *workload);

    /* Optional: warns of mistakes that show only across points, given their described results. */
    void (*review)(fc_diagnostics *diagnostics, const json_t *results);

    /* Optional: returns reference number `index`, from 0, or NULL after the last. A reference is a
     * further workload whose time `conclude` needs, such as the same transfer without computation.
     */
    fc_value *(*reference)(const fc_value *workload, const json_t *described, int index);

    /* One of these two gives what is simulated, or NULL after an error. They run in the worker.
     * Most kinds open a source of tasks; training and md build a program from shared tracks. A kind
     * with both is always built, except inside a benchmark's loop. */
    fc_source *(*open)(fc_diagnostics *diagnostics, const fc_value *workload,
                       const fc_environment *environment);
    fc_program *(*build)(fc_diagnostics *diagnostics, const fc_value *workload,
                         const fc_environment *environment);

    /* Optional: adds the keys that follow from "time_s" and from the references' times. Those are
     * NULL where only the time is wanted, as in a fit. */
    void (*conclude)(json_t *result, const double *references_s);

    /* Optional: adds the keys that only the commands print, once the whole study has ended. */
    void (*annotate)(const fc_value *workload, json_t *result);

    fc_result_table table;
    /* Optional: a result with this key is named by its text, and not by the keys of its workload.
     */
    const char *label_key;
    /* Optional: the result's key by which speed-ups compare it, where runs differ in their work. */
    const char *throughput_key;

    /* A store must notice when any input changes. It follows the paths in a workload by itself, and
     * these optional fields tell it the rest: the catalogue's folders with this kind's presets, and
     * all the files that a path under `file_set_key` stands for. */
    const char *preset_folders;
    const char *file_set_key;
    GStrv (*list_file_set)(const char *path);

    bool reports_ranks; /* its result gives every rank's time */
    bool times_itself;  /* no benchmark's `method` can be applied to it */
    bool fixes_ranks;   /* its input gives the number of ranks, so its flag drops the scenario's */
    bool uses_seed;     /* it may draw random numbers, so a `seed` is never reported as unused */
    /* It is made only of collectives and computation, so it can be exported as GOAL. */
    bool runs_in_steps;
} fc_workload_kind;

static inline fc_program *fc_workload_build(fc_diagnostics *diagnostics,
                                            const fc_workload_kind *kind, const fc_value *workload,
                                            const fc_environment *environment)
{
    return kind->build ? kind->build(diagnostics, workload, environment)
                       : fc_source_program(diagnostics, environment,
                                           kind->open(diagnostics, workload, environment));
}

/* Ends with NULL. The first is the default. */
extern const fc_workload_kind *const fc_workload_kinds[];

/* `kind`, which leads to the key table of each kind. */
extern const fc_key_table fc_workload_keys;

/* The kinds that occur among some results, in the order of the table. The caller frees the array,
 * which ends with NULL. */
const fc_workload_kind **fc_workload_kinds_of(const json_t *results);

/* Reads a workload's `kind`, and checks that it has only that kind's keys. NULL after an error. */
const fc_workload_kind *fc_workload_read_kind(fc_diagnostics *diagnostics,
                                              const fc_value *workload);
