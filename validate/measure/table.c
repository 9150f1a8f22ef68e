/* Writes measurements as Fabricast's CSV. */
#include <stdlib.h>

#include "measure.h"

void fc_table_begin(FILE *table)
{
    (void)fputs(
        "collective,algorithm,library,buffers,nodes,ranks,bytes,time_us,method,window,iterations\n",
        table);
}

/* A count of 0 has no digits under "%.0d". */
void fc_table_add(const fc_team *team, fc_row_metadata metadata, int bytes, double time_s)
{
    if (team->rank == 0)
        (void)fprintf(team->table, "%s,%s,%s,host,%d,%d,%d,%.4f,%s,%.0d,%.0d\n",
                      metadata.collective, metadata.algorithm ? metadata.algorithm : "",
                      team->library, team->nodes, team->ranks, bytes, time_s * 1e6,
                      metadata.method ? metadata.method : "", metadata.window, metadata.iterations);
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double fc_median(double *values, int count)
{
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void *fc_allocate(size_t count, size_t bytes)
{
    void *block = calloc(count, bytes);
    if (block)
        return block;
    (void)fputs("fabricast-measure: out of memory; give a smaller --size\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 4);
    abort();
}
