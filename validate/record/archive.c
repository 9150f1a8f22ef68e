/* Opens the archive in MPI_Init, times the calls, and writes the definitions in MPI_Finalize. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "validate/record/record.h"

#define OTF2_MPI_USE_PMPI
#include <otf2/OTF2_MPI_Collectives.h>

enum { EVENT_CHUNK = 1 << 20, DEFINITION_CHUNK = 16 << 20, TICKS_PER_S = 1000000000 };

extern const char *const fc_first_region[] __asm__("__start_fc_regions") FC_HIDDEN;
extern const char *const fc_after_regions[] __asm__("__stop_fc_regions") FC_HIDDEN;

static OTF2_Archive *archive;
static uint64_t origin; /* the end of the barrier in MPI_Init, which all ranks count from */
static _Thread_local OTF2_EvtWriter *writer;
static _Thread_local bool is_in_call;
static atomic_bool is_open, has_other_threads;

/* What rank 0 needs to know about each rank to write the definitions. */
typedef struct {
    uint64_t events, length;
    char host[MPI_MAX_PROCESSOR_NAME];
} summary;

static OTF2_TimeStamp now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * TICKS_PER_S + time.tv_nsec - origin;
}

void *fc_record_allocate(size_t count, size_t bytes_each)
{
    void *memory = calloc(count + 1, bytes_each);
    if (!memory) {
        perror("fabricast-record");
        abort();
    }
    return memory;
}

fc_mpi_call fc_mpi_call_enter(const char *const *region)
{
    if (!writer && is_open)
        has_other_threads = true;
    if (!writer || is_in_call)
        return (fc_mpi_call){0};
    is_in_call = true;
    fc_mpi_call call = {writer, now(), (OTF2_RegionRef)(region - fc_first_region)};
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

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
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
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && mkdir(folder(), 0777)) {
        (void)fprintf(
            stderr,
            "fabricast-record: cannot make the folder %s: %m; set FABRICAST_TRACE to a new one\n",
            folder());
        PMPI_Abort(MPI_COMM_WORLD, 2);
    }
    PMPI_Barrier(MPI_COMM_WORLD);
    archive = OTF2_Archive_Open(folder(), "traces", OTF2_FILEMODE_WRITE, EVENT_CHUNK,
                                DEFINITION_CHUNK, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_MPI_Archive_SetCollectiveCallbacks(archive, MPI_COMM_WORLD, MPI_COMM_NULL);
    OTF2_Archive_SetCreator(archive, "Fabricast");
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

/* String 0 is empty, and then come the regions' names. */
static OTF2_StringRef define_regions(OTF2_GlobalDefWriter *out)
{
    OTF2_StringRef name = 0;
    OTF2_GlobalDefWriter_WriteString(out, name++, "");
    for (const char *const *region = fc_first_region; region < fc_after_regions; region++, name++) {
        OTF2_GlobalDefWriter_WriteString(out, name, *region);
        OTF2_GlobalDefWriter_WriteRegion(out, name - 1, name, name, 0, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, 0, 0, 0);
    }
    return name;
}

static void define_ranks(OTF2_GlobalDefWriter *out, OTF2_StringRef name, const summary *all,
                         int ranks)
{
    int nodes = 0, *first_of = fc_record_allocate(ranks, sizeof *first_of);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (int rank = 0; rank < ranks; rank++) {
        int node = nodes;
        while (node > 0 && strcmp(all[first_of[node - 1]].host, all[rank].host) != 0)
            node--;
        if (node == 0) {
            first_of[nodes] = rank;
            node = ++nodes;
            OTF2_GlobalDefWriter_WriteString(out, name, all[rank].host);
            OTF2_GlobalDefWriter_WriteSystemTreeNode(out, node, name++, 0, 0);
        }
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                node, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           all[rank].events, rank);
    }
    free(first_of);
}

static void define_communicators(OTF2_GlobalDefWriter *out, const int *list, int length, int ranks)
{
    uint64_t *members = fc_record_allocate(ranks, sizeof *members);
    for (int rank = 0; rank < ranks; rank++)
        members[rank] = rank;
    OTF2_GlobalDefWriter_WriteGroup(out, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, ranks, members);
    for (int first = 0, number = 0; first < length; first += list[first] + 1, number++) {
        for (int i = 0; i < list[first]; i++)
            members[i] = list[first + 1 + i];
        OTF2_GlobalDefWriter_WriteGroup(out, number + 1, 0, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, list[first],
                                        members);
        OTF2_GlobalDefWriter_WriteComm(out, number, 0, number + 1, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
    free(members);
}

static void define_all(summary own, int rank)
{
    int ranks = 0, *communicators = NULL;
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    OTF2_Archive_OpenDefFiles(archive);
    OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(archive, rank);
    int length = fc_communicators_gather(local, &communicators);
    OTF2_Archive_CloseDefWriter(archive, local);
    OTF2_Archive_CloseDefFiles(archive);
    summary *all = fc_record_allocate(rank ? 0 : ranks, sizeof *all);
    PMPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        for (int i = 0; i < ranks; i++)
            own.length = all[i].length > own.length ? all[i].length : own.length;
        OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(archive);
        OTF2_GlobalDefWriter_WriteClockProperties(out, TICKS_PER_S, 0, own.length,
                                                  OTF2_UNDEFINED_TIMESTAMP);
        define_ranks(out, define_regions(out), all, ranks);
        define_communicators(out, communicators, length, ranks);
    }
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
    summary own = {.length = now()};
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
