/* Matches what the files of a trace say of the same collective or message. */
#pragma once

#include "models/workload/replay/gpu/job.h"

/* The calls of a group as one member made them, without their recorded times. */
GArray *fc_calls_of_member(const fc_rank_graph *graph, const fc_traced_group *group);

/* Checks that a further member makes the group's calls, in the same order and of the same sizes. */
void fc_match_calls(fc_diagnostics *diagnostics, const fc_gpu_trace *trace, fc_job_group *group,
                    const fc_rank_graph *graph, const fc_traced_group *own);

/* Sets each call's `least_s`, from the group's members that have files. */
void fc_match_least_times(const fc_gpu_trace *trace, const fc_job_group *group);

/* Sets each message's `peer_node`, or names one that has no other end. */
void fc_match_messages(fc_diagnostics *diagnostics, const fc_gpu_trace *trace);

/* Sets each graph's `late_s`. */
void fc_match_clocks(const fc_gpu_trace *trace, const fc_gpu_job *job);

/* "the group 'NAME' of ranks 0 to 7". The caller frees it. */
char *fc_group_text(const fc_traced_group *group);
/* Its name, or "" if the trace gives it none. */
const char *fc_group_name(const fc_traced_group *group);
