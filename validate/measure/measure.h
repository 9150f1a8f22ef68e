/* fabricast-measure, which times a real machine for `fabricast calibrate`. It needs only MPI and
 * the C library, so that this folder can be copied to a cluster: mpicc -O2 *.c -o fabricast-measure
 */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef enum { FC_IN_WINDOWS, FC_AFTER_BARRIERS, FC_IN_A_LOOP } fc_scheme;
typedef enum { FC_SYNC_TREE, FC_SYNC_LINEAR } fc_sync;

typedef struct {
    unsigned tests; /* a bit for each FC_TEST_, followed by one for each of fc_operations */
    size_t least_bytes, most_bytes;
    int samples;
    fc_scheme scheme;
    fc_sync sync;
    double skew_s; /* added to the clock, times the rank */
    const char *output;
} fc_options;

/* A team is the ranks that take part in a test: a pair, a node or all. It has their buffers. */
typedef struct {
    MPI_Comm comm;
    int rank, ranks, nodes;
    const fc_options *options;
    char *sent, *received; /* of `capacity` bytes each */
    size_t capacity;
    FILE *table; /* the output; used only on rank 0, which is the first of every team */
    const char *library;
} fc_team;

typedef struct {
    const char *name;
    bool has_blocks; /* a buffer holds one of the size for each rank */
    bool has_size;
    void (*call)(const fc_team *team, int bytes);
} fc_operation;

/* options.c */
enum { FC_TEST_PINGPONG, FC_TEST_LOGGP, FC_TEST_SYNC, FC_FIRST_OPERATION };
/* Returns -1 to go on, or else the exit status. Only a rank that `speaks` prints. */
int fc_options_read(int count, char **arguments, bool speaks, fc_options *options);

/* operations.c; ends with an empty row. */
extern const fc_operation fc_operations[];

/* clock.c */
double fc_local_time_s(const fc_team *team);
/* How far this rank's clock is ahead of the first rank's. All the team's ranks must call it. */
double fc_clock_offset_s(const fc_team *team, fc_sync sync);

/* schemes.c. Only the first rank's result counts. It is negative if no sample was valid. */
double fc_time_operation_s(const fc_team *team, const fc_operation *operation, int bytes);
const char *fc_scheme_method(fc_scheme scheme);

/* pairs.c, for a team of two. */
void fc_measure_link(const fc_team *team, bool pingpong, bool loggp);

/* table.c */
typedef struct {
    const char *collective, *algorithm, *method;
    int window, iterations;
} fc_row_metadata;

void fc_table_begin(FILE *table);
void fc_table_add(const fc_team *team, fc_row_metadata metadata, int bytes, double time_s);
/* Reorders the values. */
double fc_median(double *values, int count);
/* Aborts the program when there is no memory. The block is zeroed. */
void *fc_allocate(size_t count, size_t bytes);
