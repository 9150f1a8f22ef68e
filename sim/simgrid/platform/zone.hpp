/* A machine as a SimGrid zone: a host for each rank, the fabric's links, and routes on demand. */
#pragma once

#include <unordered_map>

#include <glib.h>
#include <smpi/smpi.h>

#include "sim/simgrid/versions.hpp"

G_BEGIN_DECLS
#include "sim/simgrid/platform/collectives.h"
#include "sim/simgrid/platform/counterparts.h"
G_END_DECLS

namespace fabricast
{

/* Prints the error, and ends the process with its status. */
[[noreturn]] void stop(const GError *error);

/* Each computation of at least `from_flops` has been measured `flops` too long. */
struct TimerBias {
    double flops = 0, from_flops = 0;
};

class PlatformZone : public simgrid::kernel::routing::NetZoneImpl
{
public:
    /* Takes the machine. SimGrid owns the zone. */
    PlatformZone(fc_allocation allocation, uint64_t detached_bytes, TimerBias bias);
    ~PlatformZone() override;
    PlatformZone(const PlatformZone &) = delete;
    PlatformZone &operator=(const PlatformZone &) = delete;

    void get_local_route(const simgrid::kernel::routing::NetPoint *from,
                         const simgrid::kernel::routing::NetPoint *to,
                         simgrid::kernel::routing::Route *into, double *latency_s) override;

    /* See collectives.h. The timer lasts as long as the zone. */
    fc_collective_timer *time_collectives(unsigned by_smpi);

private:
    using Host = simgrid::s4u::Host;
    using Action = simgrid::kernel::resource::Action;

    void add_hosts(TimerBias bias);
    void add_disks();
    void add_named_links();
    void connect_network_model();
    void connect_smpi();

    simgrid::s4u::Link *add_link(NetZoneImpl *zone, int number, const std::string &name);
    double reported_latency_s(double latency_s) const;
    double start_message(double size, const Host *from, const Host *to);
    double finish_starting(const std::vector<simgrid::s4u::Link *> &route);

    fc_allocation allocation;
    fc_messages *messages;
    fc_collective_timer *timer = nullptr;
    std::vector<Host *> hosts; /* by rank */
    std::unordered_map<int, simgrid::s4u::Link *> links;
    NetZoneImpl *late_links = nullptr;
    simgrid::kernel::resource::Model *network = nullptr;
    bool is_running = false, is_smpi = false;

    /* Of the message that SimGrid is starting, between its two questions about it. */
    fc_message_costs starting{};
    double starting_latency_s = 0;
    /* The messages under way, if the routes follow the demand. */
    std::unordered_map<const void *, fc_op> counted;
};

} // namespace fabricast
