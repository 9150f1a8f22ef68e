/* What the text and the JSON of nccl-tests share: a run, and how its rows become curves. */
#pragma once

#include "validate/readers/lines.h"

typedef struct {
    fc_log log;
    const char *collective; /* NULL unless the program is named */
    bool is_unknown;        /* the named program, or the way that it ran, is not simulated */
    fc_label library;
    char *device, *process; /* as in a curve */
    double iterations;
    bool is_batched;    /* its calls were grouped into one launch, or replayed from a CUDA graph */
    bool blocks;        /* a barrier follows each call */
    bool is_first_form; /* the 2017 format, with milliseconds and the size of one block */
    bool has_redop_column, has_root_column;
    fc_label signature; /* the current curve's datatype, reduction and root */
} fc_nccl_run;

typedef struct {
    double size, count;
    const char *type, *redop; /* the second may be NULL */
    double root;              /* negative when there is none */
    double time_s, algbw, busbw;
    bool is_wrong;
    bool is_checked, is_checked_in_place;
} fc_nccl_row;

/* Takes the collective from a name such as "build/all_reduce_perf". */
void fc_nccl_run_name(fc_nccl_run *run, const char *program);

/* Takes the release from NCCL's code for it, such as 22304. */
void fc_nccl_run_release(fc_nccl_run *run, double code);

void fc_nccl_run_add(fc_nccl_run *run, const fc_nccl_row *row);
/* Marks the current curve as failed, or an empty one if the run has no rows. `how` is a literal. */
void fc_nccl_run_fail(fc_nccl_run *run, const char *how);

void fc_nccl_run_clear(fc_nccl_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_nccl_run, fc_nccl_run_clear)
