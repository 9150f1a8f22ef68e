/* Finds the files of a GPU job's trace, given one of them or their folder. */
#pragma once

#include "base/diagnostics.h"

typedef enum { FC_NO_GPU_TRACE, FC_PYTORCH_TRACE, FC_CHAKRA_TRACE } fc_gpu_format;

/* Of a folder that has both, PyTorch's, which says more. */
fc_gpu_format fc_gpu_format_of(const char *path);

/* For a path that is no such trace: fails with the cause if it is a folder, JSON or gzipped, since
 * no other kind of trace is. */
void fc_gpu_trace_refuse_lookalike(fc_diagnostics *diagnostics, const char *path);

/* The files of that format, in the order of their names. */
GStrv fc_gpu_trace_files(const char *path, fc_gpu_format format);

/* The JSON files in the trace's folder, any of which may list Chakra's groups. */
GStrv fc_chakra_group_files(const char *path);

/* The last number in a file's name, or -1. That is Chakra's rank, or the time at which PyTorch
 * wrote the file. */
double fc_number_in_name(const char *path);
