/* Under a real MPI: opens the archive in MPI_Init, times the calls, and gathers the definitions in
 * MPI_Finalize. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "validate/record/mpi/numbers.h"

#define OTF2_MPI_USE_PMPI
#include <otf2/OTF2_MPI_Collectives.h>

enum { EVENT_CHUNK = 1 << 20, TICKS_PER_S = 1000000000 };

static OTF2_Archive *archive;
static uint64_t origin; /* the end of the barrier in MPI_Init, which all ranks count from */
static _Thread_local OTF2_EvtWriter *writer;
static _Thread_local bool is_in_call;
static atomic_bool is_open, has_other_threads;

static OTF2_TimeStamp now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * TICKS_PER_S + time.tv_nsec - origin;
}

fc_mpi_call fc_mpi_call_enter(const char *const *region)
{
    if (!writer && is_open)
        has_other_threads = true;
    if (!writer || is_in_call)
        return (fc_mpi_call){0};
    is_in_call = true;
    fc_mpi_call call = {writer, now(), fc_region_number(region)};
    OTF2_EvtWriter_Enter(writer, NULL, call.time, call.region);
    return call;
}

OTF2_TimeStamp fc_mpi_call_returned(fc_mpi_call *call)
{
    return call->time = now();
}

void fc_mpi_call_leave(fc_mpi_call *call)
{
    if (!call->writer)
        return;
    OTF2_EvtWriter_Leave(writer, NULL, now(), call->region);
    is_in_call = false;
}

static const char *folder(void)
{
    const char *named = getenv("FABRICAST_TRACE");
    return named && *named ? named : "fabricast-trace";
}

/* An earlier trace is never overwritten. The program is aborted instead, so that it does not run
 * for hours without being recorded. */
static void start(void)
{
    int rank = 0, ranks = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0 && mkdir(folder(), 0777)) {
        (void)fprintf(
            stderr,
            "fabricast-record: cannot make the folder %s: %m; set FABRICAST_TRACE to a new one\n",
            folder());
        PMPI_Abort(MPI_COMM_WORLD, 2);
    }
    PMPI_Barrier(MPI_COMM_WORLD);
    archive = fc_archive_open(folder(), ranks, EVENT_CHUNK);
    OTF2_MPI_Archive_SetCollectiveCallbacks(archive, MPI_COMM_WORLD, MPI_COMM_NULL);
    OTF2_Archive_OpenEvtFiles(archive);
    fc_communicators_start();
    writer = OTF2_Archive_GetEvtWriter(archive, rank);
    is_open = true;
    PMPI_Barrier(MPI_COMM_WORLD);
    origin = now();
    FC_RECORD_AS("MPI_Init");
}

int MPI_Init(int *argc, char ***argv)
{
    int status = PMPI_Init(argc, argv);
    if (status == MPI_SUCCESS)
        start();
    return status;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int status = PMPI_Init_thread(argc, argv, required, provided);
    if (status == MPI_SUCCESS)
        start();
    return status;
}

static void define_all(fc_rank_summary own, int rank)
{
    int ranks = 0, *communicators = NULL;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    OTF2_Archive_OpenDefFiles(archive);
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, rank);
    int length = fc_communicators_gather(local, &communicators);
    OTF2_Archive_CloseDefWriter(archive, local);
    OTF2_Archive_CloseDefFiles(archive);
    fc_rank_summary *all = fc_record_allocate(rank ? 0 : ranks, sizeof *all);
    PMPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0)
        fc_archive_define(archive, TICKS_PER_S, all, ranks, communicators, length);
    free(all);
    free(communicators);
}

int MPI_Finalize(void)
{
    if (!writer)
        return PMPI_Finalize();
    if (has_other_threads) {
        FC_RECORD_AS(FC_UNRECORDED "one from a second thread");
    }
    {
        FC_RECORD;
    }
    fc_rank_summary own = {.length = now()};
    int rank = 0, length = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Get_processor_name(own.host, &length);
    OTF2_EvtWriter_GetNumberOfEvents(writer, &own.events);
    bool failed = OTF2_Archive_CloseEvtWriter(archive, writer) != OTF2_SUCCESS;
    writer = NULL;
    OTF2_Archive_CloseEvtFiles(archive);
    define_all(own, rank);
    if (OTF2_Archive_Close(archive) != OTF2_SUCCESS || failed)
        (void)fprintf(stderr, "fabricast-record: rank %d could not write all of %s\n", rank,
                      folder());
    return PMPI_Finalize();
}
