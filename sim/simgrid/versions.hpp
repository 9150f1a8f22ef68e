/* What differs between the releases of SimGrid, from 3.32 on. */
#pragma once

#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

#if SIMGRID_VERSION < 33300
#include <simgrid/kernel/resource/NetworkModelIntf.hpp>
#endif

namespace fabricast::versions
{

#if SIMGRID_VERSION >= 33400
constexpr const char *time_precision = "precision/timing";
constexpr const char *work_precision = "precision/work-amount";
#else
constexpr const char *time_precision = "surf/precision";
constexpr const char *work_precision = "maxmin/precision";
#endif

/* The options that give messages their costs. */
constexpr const char *cost_options[] = {"network/latency-factor",
                                        "network/bandwidth-factor",
                                        "smpi/os",
                                        "smpi/ois",
                                        "smpi/or",
#if SIMGRID_VERSION < 33300
                                        "smpi/lat-factor",
                                        "smpi/bw-factor"
#endif
};

template <class Bandwidth, class Latency>
void set_network_factors(simgrid::s4u::NetZone *zone, Bandwidth bandwidth, Latency latency)
{
#if SIMGRID_VERSION >= 33300
    zone->set_bandwidth_factor_cb(bandwidth);
    zone->set_latency_factor_cb(latency);
#else
    zone->get_network_model()->set_bw_factor_cb(bandwidth);
    zone->get_network_model()->set_lat_factor_cb(latency);
#endif
}

/* `factor` gives the share of its speed at which the host does so many flops. */
template <class Factor> void set_speed_factor(simgrid::s4u::Host *host, Factor factor)
{
#if SIMGRID_VERSION >= 40000
    host->set_cpu_factor_cb([factor](simgrid::s4u::Host &, double flops) { return factor(flops); });
#else
    host->set_factor_cb(factor);
#endif
}

template <class Activity> void on_end(void (*listener)(const Activity *))
{
#if SIMGRID_VERSION >= 33400
    Activity::on_completion_cb([listener](const Activity &activity) { listener(&activity); });
#else
    simgrid::s4u::Activity::on_completion_cb([listener](const simgrid::s4u::Activity &activity) {
        if (const auto *own = dynamic_cast<const Activity *>(&activity))
            listener(own);
    });
#endif
}

/* Gives the first zone its models of CPUs, disks and the network. Before 4.0 that zone became the
 * root and made them itself. From 4.0 the engine makes the root, and a zone takes its parent's
 * models. The models read the configuration, so call this after setting that. */
inline void give_models([[maybe_unused]] simgrid::kernel::routing::NetZoneImpl *zone)
{
#if SIMGRID_VERSION >= 40000
    zone->set_parent(simgrid::s4u::Engine::get_instance()->get_netzone_root()->get_impl());
#endif
}

inline simgrid::s4u::Disk *add_disk(simgrid::s4u::Host *host, const std::string &name,
                                    double bandwidth)
{
#if SIMGRID_VERSION >= 40000
    return host->add_disk(name, bandwidth, bandwidth);
#else
    return host->create_disk(name, bandwidth, bandwidth);
#endif
}

inline void mount_disk(simgrid::s4u::Host *host, const simgrid::s4u::Disk *disk)
{
#if SIMGRID_VERSION >= 40000
    host->register_disk(disk);
#else
    host->add_disk(disk);
#endif
}

inline simgrid::s4u::Host *add_host(simgrid::s4u::NetZone *zone, const std::string &name,
                                    double flops)
{
#if SIMGRID_VERSION >= 40000
    return zone->add_host(name, flops);
#else
    return zone->create_host(name, flops);
#endif
}

inline simgrid::s4u::Link *add_link(simgrid::s4u::NetZone *zone, const std::string &name,
                                    double bandwidth)
{
#if SIMGRID_VERSION >= 40000
    return zone->add_link(name, bandwidth);
#else
    return zone->create_link(name, bandwidth);
#endif
}

} // namespace fabricast::versions
