/* The faults that are known to slow machines down, each as a change to a platform. */
#pragma once

#include "validate/diagnose/inquiry.h"

/* What a fault slows down. */
typedef enum { FC_EVERY_HOST, FC_ONE_HOST, FC_ONE_LINK, FC_THIS_RUN } fc_fault_reach;

typedef struct {
    fc_fault_reach reach;
    bool has_any_rate; /* it was given the rate that the log shows, so a close fit proves little */
    const char *next;
    guint change; /* its position among the changes */
    double misfit;
} fc_known_fault;

typedef struct {
    const fc_inquiry *inquiry;
    const fc_judged *log;
    GArray *changes, *faults;
} fc_fault_search;

/* Appends each fault that the log could have, and its change. */
void fc_known_faults_list(fc_fault_search *self);
