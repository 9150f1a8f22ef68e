/* What the commands share: their flags and their output.
 * Each command is one file and one row of the table in main.c. */
#pragma once

#include "base/flag.h"
#include "cli/report/page.h"
#include "cli/report/report.h"
#include "sim/study/sweep.h"

/* Exit statuses. As in a shell, a command that a signal stopped gives 128 plus the signal's number.
 */
enum { FC_EXIT_SIGNAL = 128, FC_EXIT_CLOSED_PIPE = 141 };

/* One use of a command: its parsed arguments, and how it has gone so far. */
typedef struct {
    fc_diagnostics diagnostics;
    GStrv operands;
    fc_value *flags;    /* the value of each flag that was given, by its name */
    fc_value *settings; /* from flags with a key, and from --set */
    fc_value *varied;   /* from --vary: a list of values for each key */
    int status;         /* the exit status if there is no error */
    int stopped_by;     /* the signal that interrupted the command, or 0 */
    char *partial; /* the sentence that marks the output of a command that ended early, or NULL */
} fc_invocation;

typedef struct {
    const char *name, *operands, *summary, *examples;
    const fc_flag *const *flags; /* groups, each ending with an empty row; then NULL */
    bool has_own_formats;  /* it has further values of --format, and checks that flag itself */
    bool updates_platform; /* it may write over the platform file that it reads */
    /* Optional: turns the arguments into those that GLib can parse. The caller frees them. */
    GStrv (*translate)(fc_diagnostics *diagnostics, char **arguments);
    void (*run)(fc_invocation *invocation);
} fc_command;

extern const fc_flag fc_platform_flags[], fc_simulation_flags[], fc_output_flags[];

#define FC_JOBS_FLAG                                                                               \
    {                                                                                              \
        "jobs", "N", "Simulations at a time (default: one a core)", NULL                           \
    }
int fc_command_jobs(fc_invocation *invocation);

/* Parses the arguments that follow the command's name, runs it and returns the exit status. */
int fc_command_main(const fc_command *command, char **arguments);

/* Fails unless there are from `least` to `most` operands. */
bool fc_command_expect(fc_invocation *invocation, guint least, guint most, const char *what);

/* Fails unless --format is one that fc_command_print knows. */
bool fc_command_check_format(fc_invocation *invocation);

fc_value *fc_command_operand(const fc_invocation *invocation, guint index);

/* Fails when an output would replace an input that the arguments name, or another output. */
void fc_command_check_outputs(fc_invocation *invocation, const fc_command *command);

/* Fails when an output would replace this file, which the command reads. */
void fc_command_protect(fc_invocation *invocation, const char *input);

/* Prints to standard error, with control characters escaped. */
void fc_command_complain(const char *prefix, const char *message);

/* Prints the warnings so far. The end of the command prints the rest. */
void fc_command_warn(fc_invocation *invocation);

/* Declares that an interruption or an error has ended the command early, when `finished` of its
 * `total` units of work were done; a total of 0 leaves that unsaid. From then on every output is
 * marked, and a file such as out.csv is left as it was in favour of out.partial.csv. */
void fc_command_end_early(fc_invocation *invocation, size_t finished, size_t total,
                          const char *units);

/* Gives a document the keys "partial" and "partial_reason", if the command has ended early. */
void fc_command_mark_partial(const fc_invocation *invocation, json_t *document);

/* Writes a file whole or not at all; after an early end, under the name for partial results. */
void fc_command_write(fc_invocation *invocation, const char *path, const GString *text);

/* Sends text to the file of -o, or to standard output. */
void fc_command_emit(fc_invocation *invocation, const GString *text);

/* Writes text to the file that a flag names, unless the text is NULL or the command has failed
 * without partial results. */
void fc_command_save(fc_invocation *invocation, const char *flag, const GString *text);

/* The page that --report asks for, or NULL without that flag. Beside `data` it shows the settings
 * of the command line and every warning so far. */
GString *fc_command_page(const fc_invocation *invocation, fc_page kind, const json_t *data);

/* Prints a document in the chosen format; CSV takes the array or the object under `rows`. */
void fc_command_print(fc_invocation *invocation, const json_t *document, const char *rows,
                      void (*write_table)(GString *out, const json_t *document));

/* The same for a document whose table is an fc_report, which a page can also show. */
void fc_command_report(fc_invocation *invocation, const json_t *document, const char *rows,
                       fc_reporter *reporter);
