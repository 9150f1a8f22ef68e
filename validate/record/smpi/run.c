/* Under SMPI: records every rank into one archive, in simulated time, if `fabricast mpirun` has
 * named a folder. The first rank to start opens the archive, and the last to finish closes it. */
#include <math.h>
#include <simgrid/engine.h>

#include "sim/simgrid/mpirun/outcome.h"
#include "validate/record/smpi/numbers.h"
#include "validate/record/smpi/timing.h"

static const double TICKS_PER_S = 1e10;

typedef struct {
    OTF2_EvtWriter *writer;
    bool is_in_call;
} rank_state;

static OTF2_Archive *archive;
static rank_state *states;
static fc_rank_summary *summaries;
static int ranks, finished;
static bool has_failed;

static OTF2_TimeStamp now(void)
{
    return (OTF2_TimeStamp)llround(simgrid_get_clock() * TICKS_PER_S);
}

/* The clock is up to date only once SMPI has simulated the rank's last computation. */
fc_mpi_call fc_mpi_call_enter(const char *const *region)
{
    rank_state *own = states ? &states[fc_own_rank()] : NULL;
    if (!own || !own->writer || own->is_in_call)
        return (fc_mpi_call){0};
    own->is_in_call = true;
    fc_computation_ends();
    fc_mpi_call call = {own->writer, now(), fc_region_number(region)};
    OTF2_EvtWriter_Enter(call.writer, NULL, call.time, call.region);
    fc_computation_resumes();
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
    OTF2_EvtWriter_Leave(call->writer, NULL, now(), call->region);
    states[fc_own_rank()].is_in_call = false;
    fc_computation_resumes();
}

static void open_archive(const char *folder)
{
    archive = fc_archive_open(folder, ranks, OTF2_CHUNK_SIZE_MIN);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    states = g_new0(rank_state, ranks);
    summaries = g_new0(fc_rank_summary, ranks);
}

/* SMPI has given the program the name of its copy. */
static void start(char ***argv)
{
    if (argv && *argv && g_getenv(FC_PROGRAM_VARIABLE))
        **argv = (char *)g_getenv(FC_PROGRAM_VARIABLE);
    const char *folder = g_getenv(FC_TRACE_FOLDER_VARIABLE);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fc_communicators_start(ranks);
    fc_timing_start(ranks);
    if (folder && !archive)
        open_archive(folder);
    if (folder)
        states[fc_own_rank()].writer = OTF2_Archive_GetEvtWriter(archive, fc_own_rank());
    fc_computation_resumes();
    FC_RECORD_AS("MPI_Init");
}

int MPI_Init(int *argc, char ***argv)
{
    int status = PMPI_Init(argc, argv);
    if (status == MPI_SUCCESS)
        start(argv);
    return status;
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int status = PMPI_Init_thread(argc, argv, required, provided);
    if (status == MPI_SUCCESS)
        start(argv);
    return status;
}

static void close_archive(void)
{
    OTF2_Archive_CloseEvtFiles(archive);
    /* The ranks have no definitions of their own, but readers look for the files. */
    OTF2_Archive_OpenDefFiles(archive);
    for (int rank = 0; rank < ranks; rank++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    OTF2_Archive_CloseDefFiles(archive);
    g_autoptr(GArray) list = fc_communicators_list();
    fc_archive_define(archive, (uint64_t)TICKS_PER_S, summaries, ranks, (const int *)list->data,
                      (int)list->len);
    fc_smpi_outcome.has_trace = OTF2_Archive_Close(archive) == OTF2_SUCCESS && !has_failed;
}

int MPI_Finalize(void)
{
    int rank = fc_own_rank(), length = 0;
    fc_timing_finish();
    if (!states || !states[rank].writer)
        return PMPI_Finalize();
    {
        FC_RECORD;
    }
    fc_rank_summary *own = &summaries[rank];
    own->length = now();
    MPI_Get_processor_name(own->host, &length);
    OTF2_EvtWriter *writer = g_steal_pointer(&states[rank].writer);
    OTF2_EvtWriter_GetNumberOfEvents(writer, &own->events);
    has_failed |= OTF2_Archive_CloseEvtWriter(archive, writer) != OTF2_SUCCESS;
    if (++finished == ranks)
        close_archive();
    fc_computation_resumes();
    return PMPI_Finalize();
}
