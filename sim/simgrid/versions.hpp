/* What differs between the releases of SimGrid, from 3.32 on. */
#pragma once

#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

namespace fabricast::versions
{

#if SIMGRID_VERSION >= 33400
constexpr const char *time_precision = "precision/timing";
constexpr const char *work_precision = "precision/work-amount";
#else
constexpr const char *time_precision = "surf/precision";
constexpr const char *work_precision = "maxmin/precision";
#endif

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

inline simgrid::s4u::Disk *add_disk(simgrid::s4u::Host *host, const std::string &name,
                                    double bandwidth)
{
#if SIMGRID_VERSION >= 40000
    return host->add_disk(name, bandwidth, bandwidth);
#else
    return host->create_disk(name, bandwidth, bandwidth);
#endif
}

inline simgrid::s4u::Host *add_host(simgrid::s4u::NetZone *zone, const std::string &name)
{
#if SIMGRID_VERSION >= 40000
    return zone->add_host(name, 1.0);
#else
    return zone->create_host(name, 1.0);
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
