/* Builds the zone, and answers SimGrid's questions about routes and messages. */
#include "sim/simgrid/platform/zone.hpp"

#include <filesystem>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/plugins/file_system.h>
#include <smpi/smpi.h>

namespace fabricast
{

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;

namespace
{

/* A sealed zone takes no more links. This one has no parent, so SimGrid never seals it. */
class LinkZone : public routing::NetZoneImpl
{
public:
    LinkZone() : NetZoneImpl("links of fabricast")
    {
    }

    void get_local_route(const routing::NetPoint * /*from*/, const routing::NetPoint * /*to*/,
                         routing::Route * /*into*/, double * /*latency*/) override
    {
    }
};

/* Hosts are numbered in the order in which they were added to the zone. */
int rank_of(const s4u::Host *host)
{
    return static_cast<int>(host->get_netpoint()->id());
}

fc_op send_between(const s4u::Host *from, const s4u::Host *to, uint64_t bytes)
{
    fc_op send{};
    send.rank = from ? rank_of(from) : -1;
    send.peer = rank_of(to);
    send.bytes = bytes;
    return send;
}

} // namespace

PlatformZone::PlatformZone(fc_allocation given, uint64_t detached_bytes, TimerBias bias)
    : NetZoneImpl("fabricast"), allocation(given),
      messages(fc_messages_new(&allocation, detached_bytes))
{
    versions::give_models(this);
    add_hosts(bias);
    add_disks();
    add_named_links();
    connect_network_model();
    connect_smpi();
    seal();
}

PlatformZone::~PlatformZone()
{
    g_clear_pointer(&timer, fc_collective_timer_free);
    fc_messages_free(messages);
    fc_allocation_clear(&allocation);
}

/* A route joins two hosts, and depends on the slots of its ranks, so each rank is a host. smpirun
 * takes the hosts in the order of their names, hence the leading zeros. */
void PlatformZone::add_hosts(TimerBias bias)
{
    const fc_platform *platform = allocation.platform;
    int ranks = allocation.placement->ranks;
    int digits = std::max(static_cast<int>(std::to_string(ranks - 1).size()), 4);
    for (int rank = 0; rank < ranks; rank++) {
        fc_location location = allocation.placement->locations[rank];
        g_autofree char *name = g_strdup_printf("rank%0*d", digits, rank);
        g_autofree char *node = fc_topology_node_name(platform->topology, location.node);
        double speed = fc_simgrid_host_speed(platform);
        Host *host = versions::add_host(get_iface(), name, speed)
                         ->set_property("node", node)
                         ->set_property("node_number", std::to_string(location.node))
                         ->set_property("slot", std::to_string(location.slot));
        versions::set_speed_factor(host, [this, rank, speed, bias](double flops) {
            double true_s = (flops - (flops >= bias.from_flops ? bias.flops : 0)) / speed;
            return true_s > 0 ? flops / speed / fc_messages_cpu_s(messages, rank, true_s) : 1;
        });
        hosts.push_back(host);
    }
}

/* A node's disk belongs to its first rank, and the others mount it. Before 4.0 every host destroys
 * its disks, so those others give it up when the simulation ends. */
void PlatformZone::add_disks()
{
    double disk_Bps = allocation.platform->node.disk_Bps;
    /* SimGrid's file system can write only to a disk that has a list of its files, and 3.32 cannot
     * open that by an absolute path. */
    std::string no_files =
        std::filesystem::path("/dev/null").lexically_relative(std::filesystem::current_path());
    std::unordered_map<int, s4u::Disk *> disks;
    for (size_t rank = 0; disk_Bps > 0 && rank < hosts.size(); rank++) {
        Host *host = hosts[rank];
        s4u::Disk *&disk = disks[allocation.placement->locations[rank].node];
        if (!disk) {
            disk = versions::add_disk(host, "disk", disk_Bps)
                       ->set_property("content", no_files)
                       ->seal();
            if (s4u::FileSystemDiskExt::EXTENSION_ID.valid())
                disk->extension<s4u::FileSystemDiskExt>()->add_remote_mount(host, "/");
            continue;
        }
        versions::mount_disk(host, disk);
        s4u::Engine::on_simulation_end_cb([host] { host->remove_disk("disk"); });
    }
}

s4u::Link *PlatformZone::add_link(NetZoneImpl *zone, int number, const std::string &name)
{
    double capacity_Bps = fc_routes_capacity_Bps(fc_messages_routes(messages), number);
    return links[number] = versions::add_link(zone->get_iface(), name, capacity_Bps)->seal();
}

/* Programs can look these links up by name. A larger fabric's are made when a route first needs
 * them, as are the CPUs that copy. */
void PlatformZone::add_named_links()
{
    constexpr int most_named = 20000;
    const fc_fabric *fabric = fc_messages_routes(messages)->fabric;
    std::unordered_map<std::string, int> uses;
    for (int number = 0; number < fabric->link_count && fabric->link_count <= most_named;
         number++) {
        g_autofree char *name = fc_fabric_link_name(fabric, number);
        int use = ++uses[name];
        if (fc_fabric_capacity(fabric, number) > 0)
            add_link(this, number, name + (use > 1 ? " #" + std::to_string(use) : ""));
    }
    late_links = new LinkZone;
    late_links->set_network_model(get_network_model());
}

/* SimGrid gives a flow a share of each link in inverse proportion to its route's latency, as TCP
 * does. So when its kernel starts a message, that is told a latency which makes the shares equal:
 * the same for every unit of a route. Programs that ask are told the true one. */
double PlatformZone::reported_latency_s(double latency_s) const
{
    constexpr double for_each_unit_s = 1e-6, least_s = 1e-12;
    return is_running && s4u::Actor::is_maestro()
               ? for_each_unit_s * fc_messages_routes(messages)->units
               : std::max(latency_s, least_s);
}

void PlatformZone::get_local_route(const routing::NetPoint *from, const routing::NetPoint *to,
                                   routing::Route *into, double *latency_s)
{
    GError *error = nullptr;
    double own_s = fc_messages_route(messages, static_cast<int>(from->id()),
                                     static_cast<int>(to->id()), &error);
    if (error)
        stop(error);
    const fc_route &route = fc_messages_routes(messages)->route;
    for (const fc_hop *hop = route.hops; hop < route.hops + route.count; hop++) {
        auto known = links.find(hop->link);
        s4u::Link *link = known != links.end() ? known->second
                                               : add_link(late_links, hop->link,
                                                          "link " + std::to_string(hop->link));
        into->link_list_.insert(into->link_list_.end(), hop->units, link->get_impl());
    }
    if (latency_s)
        *latency_s += reported_latency_s(own_s);
}

/* SimGrid's first question about a message: the factor from the rate that its solver gives the
 * flow to the rate at which the message's `size` is used up. */
double PlatformZone::start_message(double size, const Host *from, const Host *to)
{
    constexpr double smpi_envelope_bytes = 16, least_bytes = 1e-6;
    auto bytes = static_cast<uint64_t>(std::max(size - (is_smpi ? smpi_envelope_bytes : 0), 0.0));
    fc_op send = send_between(from, to, bytes);
    double now_s = s4u::Engine::get_clock();
    starting_latency_s =
        reported_latency_s(fc_messages_route(messages, send.rank, send.peer, nullptr));
    starting = fc_messages_start(messages, &send, now_s);
    starting.work_bytes = std::max(starting.work_bytes, least_bytes);
    /* An S4U message of no bytes has nothing to use up, so its headers' time is part of its delay.
     */
    if (size == 0)
        starting.delay_s += starting.alone_s;
    return std::max(size, 1.0) / starting.work_bytes;
}

/* Its second question: the factor on the route's latency. By now the message is the last action of
 * the network model, unless it has failed on a link that is off, and its bound is not yet given to
 * the solver. Without any delay, the flow would get another weight than the rest. */
double PlatformZone::finish_starting(const std::vector<s4u::Link *> &route)
{
    constexpr double least_delay_s = 1e-12;
    if (!std::all_of(route.begin(), route.end(), std::mem_fn(&s4u::Link::is_on))) {
        fc_messages_end(messages, &starting.counted);
        return 1;
    }
    Action &action = network->get_started_action_set()->back();
    if (starting.is_limited)
        action.set_user_bound(
            std::min(action.get_user_bound(), starting.work_bytes / starting.alone_s));
    if (fc_router_follows_demand(fc_messages_routes(messages)->fabric->router))
        counted[&action] = starting.counted;
    /* A program may have given a link a latency. Its units follow one another in the route. */
    for (size_t i = 0; i < route.size(); i++)
        starting.delay_s += i == 0 || route[i] != route[i - 1] ? route[i]->get_latency() : 0;
    return std::max(starting.delay_s, least_delay_s) / starting_latency_s;
}

void PlatformZone::connect_network_model()
{
    for (auto *model : s4u::Engine::get_instance()->get_all_models())
        if (static_cast<const void *>(model) == get_network_model().get())
            network = model;
    g_assert(network);
    versions::set_network_factors(
        get_iface(),
        [this](double size, const Host *from, const Host *to, auto &&...) {
            return start_message(size, from, to);
        },
        [this](double, const Host *, const Host *, const auto &route, auto &&) {
            return finish_starting(route);
        });
    s4u::Engine::on_simulation_start_cb([this] { is_running = true; });
    s4u::Link::on_communication_state_change_cb(
        [this](simgrid::kernel::resource::NetworkAction &action, Action::State /*previous*/) {
            auto ended = counted.extract(&action);
            if (!ended.empty())
                fc_messages_end(messages, &ended.mapped());
        });
}

fc_collective_timer *PlatformZone::time_collectives(unsigned by_smpi)
{
    return timer = fc_collective_timer_new(&allocation, messages, by_smpi, stop);
}

void PlatformZone::connect_smpi()
{
    auto announce = [this](bool is_blocking) {
        return [this, is_blocking](size_t bytes, const Host *from, const Host *to) {
            fc_op send = send_between(from, to, bytes);
            is_smpi = true;
            return fc_messages_announce(messages, &send, is_blocking, s4u::Engine::get_clock());
        };
    };
    smpi_register_op_cost_callback(SmpiOperation::SEND, announce(true));
    smpi_register_op_cost_callback(SmpiOperation::ISEND, announce(false));
    smpi_register_op_cost_callback(
        SmpiOperation::RECV, [this](size_t bytes, const Host *from, const Host *to) {
            fc_op send = send_between(from, to, bytes);
            return fc_messages_receive_s(messages, &send, s4u::Engine::get_clock());
        });
}

} // namespace fabricast
