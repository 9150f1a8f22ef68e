/* The error domain of the whole project. */
#pragma once

#include <glib.h>

#define FC_ERROR (fc_error_quark())

/* Each code is also the exit status of the command. */
typedef enum {
    FC_ERROR_CHECK = 1,  /* an algorithm is wrong, or a result misses its limit or target */
    FC_ERROR_INPUT = 2,  /* bad usage or a bad file */
    FC_ERROR_STUCK = 3,  /* the simulated program cannot finish */
    FC_ERROR_SYSTEM = 4, /* out of memory, a full disk or the like */
} fc_error_code;

GQuark fc_error_quark(void);

/* Sets an input error and evaluates to FALSE: `return fc_refuse(error, "...")`. */
#define fc_refuse(error, ...) (g_set_error(error, FC_ERROR, FC_ERROR_INPUT, __VA_ARGS__), FALSE)
