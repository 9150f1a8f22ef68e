/* Looks for the single faults that would explain why a log is slow. */
#pragma once

#include "validate/diagnose/inquiry.h"

typedef struct {
    json_t *names;      /* the closest fit first; perhaps none */
    const char *logged; /* what the log itself says of the one cause; else NULL */
    const char
        *next; /* the measurement that would tell them apart or confirm the one; may be NULL */
} fc_diagnosis;

/* The caller unrefs the names. */
fc_diagnosis fc_causes_find(const fc_inquiry *inquiry, const fc_judged *log);

/* The same, but only from what NCCL's debug lines state and the platform has otherwise. Without
 * such a line the names are NULL. */
fc_diagnosis fc_causes_logged(const fc_judged *log);
