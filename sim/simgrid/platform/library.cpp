/* libfabricast-platform.so, which SimGrid loads in place of a platform file. It reads the
 * allocation, adjusts SimGrid's options to it, and builds its zone. docs/simgrid.md has its use. */
#include <algorithm>
#include <array>
#include <cstdio>

#include <smpi/smpi.h>
#include <unistd.h>
#include <xbt/config.hpp>
#include <xbt/parse_units.hpp>
#include <xbt/xbt_os_time.h>

#include "sim/simgrid/platform/zone.hpp"

G_BEGIN_DECLS
#include "base/names.h"
#include "sim/simgrid/platform/handover.h"
G_END_DECLS

namespace config = simgrid::config;

void fabricast::stop(const GError *error)
{
    (void)std::fflush(nullptr);
    (void)std::fprintf(stderr, "fabricast: %s\n", error->message);
    _exit(error->code);
}

namespace
{

/* An option that the user has given stays. */
template <class T> void suggest(const char *option, T value)
{
    if (config::is_default(option))
        config::set_value(option, value);
}

void check_options(fc_diagnostics *diagnostics)
{
    std::string model = config::get_value<std::string>("network/model");
    if (fc_name_index(model.c_str(), "LV08 CM02 SMPI IB raw") < 0 ||
        config::get_value<std::string>("host/model") == "ptask_L07")
        fc_fail(diagnostics, fc_position{},
                "this platform needs one of the network models SMPI, IB, CM02 and LV08");
    for (const char *option : fabricast::versions::cost_options)
        if (!config::is_default(option))
            fc_fail(diagnostics, fc_position{},
                    "the platform gives the costs of messages, so leave out %s and change its link",
                    option);
}

/* SimGrid's defaults are those of TCP over long distances. */
void set_network_options()
{
    suggest("network/crosstraffic", false);
    suggest("network/weight-S", 0.0);
    suggest("network/TCP-gamma", 1e30);
}

/* A host is as fast as the machine that runs the simulation, so that SMPI's computations take their
 * real time. SMPI's own guess for a poll is 100 us, which would hide any fast network, and grows
 * with each failure, even if the rank works in between. */
void set_smpi_options(const fc_allocation &allocation)
{
    constexpr double poll_s = 100e-9;
    suggest("smpi/coll-selector", std::string(fc_smpi_selector(allocation.platform)));
    suggest("smpi/host-speed", std::to_string(fc_simgrid_host_speed(allocation.platform)) + "f");
    suggest("smpi/send-is-detached-thresh", fc_smpi_detached_bytes(&allocation));
    suggest("smpi/async-small-thresh", config::get_value<int>("smpi/send-is-detached-thresh"));
    suggest("smpi/test", poll_s);
    suggest("smpi/iprobe", poll_s);
    suggest("smpi/grow-injected-times", false);
    /* Its copies of the libraries would log every call for which they change the algorithm. */
    xbt_log_control_set("smpi_colls.thres:warning");
}

/* The collectives that Fabricast can time, with the algorithms of SMPI that then move their data.
 * These need few messages, where the libraries' first look for nodes, with P * P of them. */
constexpr struct {
    fc_collective_id id;
    const char *option, *mover;
} collectives[] = {{FC_ALLREDUCE, "smpi/allreduce", "redbcast"},
                   {FC_REDUCE, "smpi/reduce", "binomial"},
                   {FC_BCAST, "smpi/bcast", "binomial_tree"},
                   {FC_ALLGATHER, "smpi/allgather", "GB"},
                   {FC_ALLTOALL, "smpi/alltoall", "basic_linear"},
                   {FC_REDUCE_SCATTER, "smpi/reduce_scatter", "default"},
                   {FC_GATHER, "smpi/gather", "default"},
                   {FC_SCATTER, "smpi/scatter", "default"},
                   {FC_BARRIER, "smpi/barrier", "default"}};

/* Returns a bit for each collective that SMPI is to time, since the user has chosen one of its
 * algorithms. SimGrid's own traces are of SMPI's calls, so they need all of them. */
unsigned divide_collectives()
{
    if (!config::is_default("smpi/coll-selector") || config::get_value<bool>("tracing"))
        return UINT_MAX;
    unsigned by_smpi = 0;
    for (auto collective : collectives) {
        by_smpi |= config::is_default(collective.option) ? 0 : 1U << collective.id;
        suggest(collective.option, std::string(collective.mover));
    }
    return by_smpi;
}

/* What SMPI's timer shows when nothing is computed. In a virtual machine that can be 1 us. */
double time_empty_computation_s()
{
    std::array<double, 501> times_s{};
    xbt_os_timer_t timer = xbt_os_timer_new();
    for (double &time_s : times_s) {
        xbt_os_threadtimer_start(timer);
        xbt_os_threadtimer_stop(timer);
        time_s = xbt_os_timer_elapsed(timer);
    }
    xbt_os_timer_free(timer);
    std::sort(times_s.begin(), times_s.end());
    return times_s[times_s.size() / 2];
}

/* SMPI would add the cost of its own timer to every call, which doubles a short message's time. So
 * what is hardly longer than that counts as no computation, and the rest is shortened by it. */
fabricast::TimerBias allow_for_timer()
{
    if (config::is_default("smpi/np") || !config::get_value<bool>("smpi/simulate-computation"))
        return {};
    double empty_s = time_empty_computation_s(), least_s = 2 * empty_s + 0.5e-6;
    suggest("smpi/cpu-threshold", least_s);
    double speed = xbt_parse_get_speed("smpi/host-speed", 1,
                                       config::get_value<std::string>("smpi/host-speed"), "");
    return {empty_s * speed,
            std::max(config::get_value<double>("smpi/cpu-threshold"), 1.01 * empty_s) * speed};
}

} // namespace

extern "C" __attribute__((visibility("default"))) void
load_platform(const simgrid::s4u::Engine & /*engine*/)
{
    smpi_init_options();
    bool has_hostfile = !config::get_value<std::string>("smpi/hostfile").empty();
    g_auto(fc_diagnostics) diagnostics = {};
    g_auto(fc_case) one =
        fc_handover_read(&diagnostics, has_hostfile ? 0 : config::get_value<int>("smpi/np"));
    bool is_under_mpirun = &fc_smpi_timer != nullptr;
    unsigned by_smpi = is_under_mpirun ? divide_collectives() : UINT_MAX;
    fc_allocation allocation = {};
    if (fc_allocation_read(&diagnostics, &one, &allocation)) {
        fc_simgrid_user user = {!config::is_default("smpi/np"), is_under_mpirun, by_smpi != 0};
        /* `fabricast mpirun` has read the platform too, and has given the warnings about that. */
        if (is_under_mpirun)
            g_clear_pointer(&diagnostics.warnings, g_ptr_array_unref);
        fc_simgrid_warn(&diagnostics, &allocation, one.scenario, user);
    }
    check_options(&diagnostics);
    if (diagnostics.error)
        fabricast::stop(diagnostics.error);
    for (guint i = 0; diagnostics.warnings && i < diagnostics.warnings->len; i++)
        (void)std::fprintf(stderr, "warning: %s\n",
                           static_cast<const char *>(diagnostics.warnings->pdata[i]));
    set_network_options();
    set_smpi_options(allocation);
    int detached_bytes = config::get_value<int>("smpi/send-is-detached-thresh");
    auto *zone = new fabricast::PlatformZone(allocation, detached_bytes, allow_for_timer());
    if (is_under_mpirun)
        fc_smpi_timer = zone->time_collectives(by_smpi);
}
