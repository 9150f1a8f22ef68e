/* What stands for a platform's settings in SimGrid and SMPI, and what has no counterpart there. */
#include "sim/simgrid/platform/counterparts.h"

#include "base/names.h"

/* NULL if SMPI has no copy of the library's rules. */
static const char *find_selector(const char *library)
{
    static const char *const selectors[][2] = {{"openmpi", "ompi"},
                                               {"mpich", "mpich"},
                                               {"cray-mpich", "mpich"},
                                               {"mvapich", "mvapich2"},
                                               {"intelmpi", "impi"}};
    for (size_t i = 0; i < G_N_ELEMENTS(selectors); i++)
        if (fc_library_covers(selectors[i][0], library))
            return selectors[i][1];
    return NULL;
}

const char *fc_smpi_selector(const fc_platform *platform)
{
    const char *selector = find_selector(platform->library.mpi_name);
    return selector ? selector : "mpich";
}

static bool shares_nodes(const fc_allocation *allocation)
{
    return allocation->placement->ranks > allocation->placement->nodes;
}

int fc_smpi_detached_bytes(const fc_allocation *allocation)
{
    fc_connection_profiles both = fc_platform_mpi_profiles(allocation->platform);
    bool uses_network = fc_placement_count_domains(allocation->placement, allocation->platform) > 1;
    uint64_t limit = (uses_network ? both.network : both.internal).eager_limit_bytes;
    return (int)MIN(limit, INT_MAX - 1) + 1;
}

double fc_simgrid_host_speed(const fc_platform *platform)
{
    double flops = platform->node.device.fp32_flops;
    return flops > 0 ? flops : 1e9;
}

static void add_if(GPtrArray *list, bool condition, const char *text)
{
    if (condition)
        g_ptr_array_add(list, (void *)text);
}

static bool corrects_collectives(const fc_platform *platform)
{
    for (int collective = 0; collective < FC_COLLECTIVE_COUNT; collective++)
        if (collective != FC_PINGPONG && fc_corrections_have(platform->corrections, collective))
            return true;
    return false;
}

static void warn_of_collectives(fc_diagnostics *diagnostics, const fc_allocation *allocation)
{
    const fc_platform *platform = allocation->platform;
    const char *library = platform->library.mpi_name;
    bool is_flat = g_str_has_prefix(library, "openmpi-4");
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    add_if(lost, platform->node.work.reduction_Bps > 0 || platform->node.work.copy_Bps > 0,
           "the time to add up and copy data");
    add_if(lost, shares_nodes(allocation) && allocation->placement->nodes > 1 && !is_flat,
           "algorithms that go by nodes");
    add_if(lost, corrects_collectives(platform), "the calibration's corrections");
    add_if(lost, !find_selector(library), "the library's own rules");
    if (lost->len == 0)
        return;
    g_ptr_array_add(lost, NULL);
    g_autofree char *list = g_strjoinv(", and ", (char **)lost->pdata);
    fc_warn(diagnostics, FC_NOWHERE,
            "SMPI's own collectives lack %s; 'fabricast mpirun' by default has Fabricast's", list);
}

static void warn_of_mpi(fc_diagnostics *diagnostics, const fc_allocation *allocation)
{
    const fc_platform *platform = allocation->platform;
    if (platform->sharp)
        fc_warn(diagnostics, FC_NOWHERE,
                "SimGrid's switches cannot reduce, so the collectives run without SHARP");
    if (platform->library.lacks_mpi_settings)
        fc_warn(diagnostics, FC_NOWHERE,
                "the program runs with NCCL's settings, though the platform's 'libraries' sets MPI "
                "apart; set the library to mpi to use MPI's");
    if (fc_platform_mpi_profiles(platform).network.takes_turns && allocation->placement->nodes > 1)
        fc_warn(diagnostics, FC_NOWHERE,
                "under SMPI, the two directions of a socket do not take turns, so large exchanges "
                "that follow one another directly can be up to twice too fast");
}

void fc_simgrid_warn(fc_diagnostics *diagnostics, const fc_allocation *allocation,
                     const fc_value *scenario, fc_simgrid_user user)
{
    fc_read_unused(diagnostics, scenario, "link_model solver tolerance repeat method iterations",
                   "under SimGrid's own network models");
    const GArray *slow_ranks = allocation->platform->slow_ranks;
    for (guint i = 0; i < slow_ranks->len; i++)
        if (g_array_index(slow_ranks, fc_slow_rank, i).delay_s > 0)
            fc_warn(diagnostics, FC_NOWHERE,
                    "SimGrid starts all the ranks together, so a fault's 'delay' is left out");
    if (allocation->platform->flow_control == FC_LOSSLESS)
        fc_warn(diagnostics, FC_NOWHERE,
                "SimGrid's links share fairly, so congestion does not spread as 'flow_control: "
                "lossless' says; record the program and replay it to see that");
    if (user.is_smpi)
        warn_of_mpi(diagnostics, allocation);
    if (user.is_smpi && user.has_smpi_collectives)
        warn_of_collectives(diagnostics, allocation);
    if (user.is_smpi && !user.is_mpirun && shares_nodes(allocation))
        fc_warn(diagnostics, FC_NOWHERE,
                "each rank is a host, so under smpirun MPI_Comm_split_type and "
                "MPI_Get_processor_name do not know the nodes; under 'fabricast mpirun' they do");
}
