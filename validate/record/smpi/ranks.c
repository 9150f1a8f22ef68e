/* Makes SMPI's ranks behave as the processes of a real job. Each is a SimGrid host of its own, so
 * SMPI would take it to be alone on its node. And all are in one process, whose end is theirs. */
#include <mpi.h>
#include <simgrid/host.h>
#include <smpi/smpi_helpers_internal.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/simgrid/mpirun/outcome.h"

fc_outcome_of_run fc_smpi_outcome;

int MPI_Get_processor_name(char *name, int *length)
{
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%.*s", MPI_MAX_PROCESSOR_NAME - 1,
                       sg_host_get_property_value(sg_host_self(), "node"));
    return MPI_SUCCESS;
}

int MPI_Comm_split_type(MPI_Comm old, int type, int order, MPI_Info info, MPI_Comm *made)
{
    (void)info;
    int node = (int)strtol(sg_host_get_property_value(sg_host_self(), "node_number"), NULL, 10);
    return MPI_Comm_split(old, type == MPI_COMM_TYPE_SHARED ? node : MPI_UNDEFINED, order, made);
}

/* SMPI's own forgets the code, and the simulation then ends as a success. */
int MPI_Abort(MPI_Comm among, int code)
{
    (void)among;
    fc_smpi_outcome.is_aborted = true;
    fc_smpi_outcome.abort_code = code;
    return PMPI_Abort(MPI_COMM_WORLD, code);
}

/* GNU Fortran's STOP, which would end all the ranks with the first. */
void fc_stop_with_text(const char *text, size_t length,
                       bool is_quiet) __asm__("_gfortran_stop_string");
void fc_stop_with_code(int code, bool is_quiet) __asm__("_gfortran_stop_numeric");

void fc_stop_with_text(const char *text, size_t length, bool is_quiet)
{
    if (text && !is_quiet)
        (void)fprintf(stderr, "STOP %.*s\n", (int)length, text);
    smpi_exit(0);
}

void fc_stop_with_code(int code, bool is_quiet)
{
    if (!is_quiet)
        (void)fprintf(stderr, "STOP %d\n", code);
    smpi_exit(code);
}
