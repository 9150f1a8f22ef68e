/* What the commands share: their flags and their output.
 * Each command is one file and one row of the table in main.c. */
#pragma once

#include "sim/sweep.h"

enum { FC_EXIT_CHECK_FAILED = 1, FC_EXIT_INTERRUPTED = 130 };

typedef struct {
    const char *name;
    const char *argument;
    const char *help;
    const char *key; /* of the scenario, which it sets; NULL for a flag that the command reads */
} fc_flag;

typedef struct {
    fc_reader reader;
    GStrv operands;
    fc_value *flags;    /* by name */
    fc_value *settings; /* from flags with a key, and from --set */
    fc_value *varied;
    int status; /* when there is no error */
} fc_invocation;

typedef struct {
    const char *name, *operands, *summary, *examples;
    const fc_flag *const *flags; /* groups, each ending with an empty row; then NULL */
    bool has_own_formats;        /* so that it checks --format itself */
    void (*run)(fc_invocation *invocation);
} fc_command;

extern const fc_flag fc_platform_flags[], fc_simulation_flags[], fc_output_flags[];

/* Parses the arguments that follow the command's name, runs it and returns the exit status. */
int fc_command_main(const fc_command *command, char **arguments);

/* Fails unless there are from `least` to `most` operands. */
bool fc_command_expect(fc_invocation *invocation, guint least, guint most, const char *what);

/* Fails unless --format is one that fc_command_print knows. */
bool fc_command_check_format(fc_invocation *invocation);

fc_value *fc_command_operand(const fc_invocation *invocation, guint index);

/* Sends text to the file of -o, or to standard output. */
void fc_command_emit(fc_invocation *invocation, const GString *text);

/* Prints a document in the chosen format; CSV takes the array or the object under `rows`. */
void fc_command_print(fc_invocation *invocation, const json_t *document, const char *rows,
                      void (*write_table)(GString *out, const json_t *document));
