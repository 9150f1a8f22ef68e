/* What run, explain and plan share: the flags that describe a study, and its output. */
#pragma once

#include "cli/progress.h"
#include "cli/workload_flags.h"

extern const fc_flag fc_study_flags[];

typedef struct {
    fc_invocation *invocation;
    fc_value *scenario;
    fc_study *study;
    int *baselines;
    fc_store *store;
    fc_progress progress;
} fc_study_command;

void fc_study_command_clear(fc_study_command *command);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_study_command, fc_study_command_clear)

/* Loads the scenario that the operand names, if any. A command may then give it defaults. */
bool fc_study_command_load(fc_study_command *command, fc_invocation *invocation);

/* Expands the scenario into the points of `study`, and finds their baselines. */
bool fc_study_command_expand(fc_study_command *command);

/* Opens the store and starts to show progress; `progress.options` are then for the sweep. */
bool fc_study_command_begin(fc_study_command *command);

/* Compares the finished points, and returns their document, or NULL when there is nothing to print.
 * After an interruption or an error, the invocation has then ended early. */
json_t *fc_study_command_end(fc_study_command *command);

/* Writes the timeline and the page, and prints the document. Unless `explains`, the explanations of
 * its results are shown only on the page. */
void fc_study_command_print(fc_study_command *command, json_t *document, bool explains,
                            fc_reporter *reporter);
