/* A flag of the command line. Commands and workloads declare theirs in tables of these. */
#pragma once

typedef struct {
    const char *name;     /* without the dashes; NULL ends a table */
    const char *argument; /* how --help shows its value, such as "FILE" */
    const char *help;
    const char *key; /* the scenario's key that it sets, or NULL if the command reads it itself */
} fc_flag;
