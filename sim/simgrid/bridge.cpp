/* The bridge to SimGrid. Fabricast's engine runs as one model of SimGrid's kernel, with no actors.
 * SimGrid's own models share the links under --solver simgrid, and always the disks and GPUs.
 */
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <unordered_map>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>

#include "sim/simgrid/bridge.h"
#include "sim/simgrid/versions.hpp"

namespace
{

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
namespace versions = fabricast::versions;

/* Lets the kernel drive Fabricast's engine. */
class EngineModel : public simgrid::kernel::resource::Model
{
public:
    fc_instant_handler *step = nullptr;
    void *context = nullptr;
    double origin_s = 0;                   /* the kernel's clock when this run began */
    fc_ticks current = 0, next = FC_NEVER; /* the engine's last instant, and its next */
    size_t activities = 0; /* SimGrid's own transfers and reads that are under way */
    int partners = 0;      /* the other models of the kernel that take part in this run */

    EngineModel() : Model("fabricast")
    {
    }

    double next_occurring_event(double now_s) override
    {
        delay_s = next == FC_NEVER ? -1 : std::max(fc_to_seconds(next) - (now_s - origin_s), 0.0);
        /* SimGrid finishes a transfer only when now + (end - now) is within its precision of end.
         * Late in a run that needs the sum to be exact, which it is while the clock at most
         * doubles. */
        double longest_s = std::max(now_s, 1.0);
        return activities && (delay_s < 0 || delay_s > longest_s) ? longest_s : delay_s;
    }

    void update_actions_state(double /*now_s*/, double elapsed_s) override
    {
        if (delay_s < 0 || elapsed_s < delay_s)
            return;
        /* A round of the kernel costs as much as simulating a message. When no other model takes
         * part, there is nothing to interleave, so one round runs many instants. */
        constexpr int instants_alone = 1024;
        for (int left = partners ? 1 : instants_alone; left > 0 && next != FC_NEVER; left--) {
            current = next;
            next = step(context, current);
        }
    }

    /* Has the engine run an instant at the kernel's present time, and returns that time. */
    fc_ticks wake()
    {
        fc_ticks now = std::max(fc_to_ticks(s4u::Engine::get_clock() - origin_s), current);
        next = std::min(next, now);
        return next;
    }

private:
    double delay_s = -1;
};

/* Gives every transfer the route that was set just before it started, so that SimGrid needs
 * neither a table of routes nor more than two hosts. */
class RouteZone : public routing::NetZoneImpl
{
public:
    std::vector<simgrid::kernel::resource::StandardLinkImpl *> route;

    explicit RouteZone(const std::string &name) : NetZoneImpl(name)
    {
    }

    void get_local_route(const routing::NetPoint * /*from*/, const routing::NetPoint * /*to*/,
                         routing::Route *into, double * /*latency*/) override
    {
        into->link_list_ = route;
    }
};

struct Transfer {
    s4u::CommPtr comm;
    void *owner;
};

struct Solver : fc_solver {
    fc_solver_setup setup{};
    std::unordered_map<int, s4u::Link *> links;
    std::map<double, s4u::Link *> limits; /* links that share nothing and only cap a rate */
    std::unordered_map<const s4u::Comm *, Transfer> transfers;
    std::vector<s4u::CommPtr> ended; /* SimGrid still uses them during the completion signal */
};

struct Use {
    s4u::IoPtr io;
    void *owner;
};

struct Resources : fc_resources {
    fc_resources_setup setup{};
    std::unordered_map<uint64_t, s4u::Disk *> made;
    std::unordered_map<const s4u::Io *, Use> uses;
    s4u::IoPtr ended; /* SimGrid still uses it during the completion signal */
};

struct Bridge {
    std::shared_ptr<EngineModel> model = std::make_shared<EngineModel>();
    RouteZone *zone = nullptr;
    RouteZone *link_zone = nullptr; /* never sealed, so that links can be made when first used */
    s4u::Host *from = nullptr, *to = nullptr;
    Solver *solver = nullptr;
    Resources *resources = nullptr;
    size_t resources_made = 0;
};

Bridge *bridge;

/* SimGrid counts whole bytes, and a flow may carry a fraction of one, so they are scaled up. */
constexpr double work_per_byte = 1024;

s4u::Link *make_link(double rate_Bps, s4u::Link::SharingPolicy policy)
{
    return versions::add_link(bridge->link_zone->get_iface(),
                              std::to_string(bridge->resources_made++), rate_Bps * work_per_byte)
        ->set_sharing_policy(policy)
        ->seal();
}

/* SimGrid weighs a flow by how often its route names a link, so a link has a multiple of its
 * capacity, and is named once for each unit that crosses it. */
void set_route(Solver &solver, const fc_flow &flow)
{
    auto &route = bridge->zone->route;
    route.clear();
    for (int i = 0; i < flow.route->count; i++) {
        fc_hop hop = flow.route->hops[i];
        s4u::Link *&link = solver.links[hop.link];
        if (!link)
            link = make_link(solver.setup.capacity_Bps(solver.setup.links, hop.link) *
                                 solver.setup.route_units,
                             s4u::Link::SharingPolicy::SHARED);
        route.insert(route.end(), hop.units, link->get_impl());
    }
    if (flow.limited) {
        s4u::Link *&link = solver.limits[flow.limit_Bps];
        if (!link)
            link = make_link(flow.limit_Bps, s4u::Link::SharingPolicy::FATPIPE);
        route.push_back(link->get_impl());
    }
}

void start_transfer(fc_solver *base, const fc_flow *flow, fc_ticks /*now*/)
{
    auto &solver = *static_cast<Solver *>(base);
    set_route(solver, *flow);
    auto work = static_cast<uint64_t>(std::max(std::round(flow->bytes * work_per_byte), 1.0));
    s4u::CommPtr comm = s4u::Comm::sendto_async(bridge->from, bridge->to, work);
    solver.transfers[comm.get()] = {comm, flow->owner};
    bridge->model->activities++;
}

void transfer_ended(const s4u::Comm *comm)
{
    Solver &solver = *bridge->solver;
    auto transfer = solver.transfers.extract(comm);
    if (transfer.empty())
        return;
    solver.ended.push_back(transfer.mapped().comm);
    bridge->model->activities--;
    solver.setup.ended(solver.setup.listener, transfer.mapped().owner, bridge->model->wake());
}

fc_ticks settle(fc_solver *solver, fc_ticks /*now*/)
{
    static_cast<Solver *>(solver)->ended.clear();
    return FC_NEVER;
}

void free_solver(fc_solver *solver)
{
    delete static_cast<Solver *>(solver);
    bridge->model->partners--;
}

/* SimGrid's disk is the one kind of resource that needs neither a host of its own nor an actor. It
 * counts whole units of work, which here are picoseconds. */
void start_use(fc_resources *base, uint64_t resource, double seconds, void *owner)
{
    constexpr double work_per_s = 1e12, most_work = 0x1p63;
    auto &resources = *static_cast<Resources *>(base);
    s4u::Disk *&disk = resources.made[resource];
    if (!disk)
        disk =
            versions::add_disk(bridge->from, std::to_string(bridge->resources_made++), work_per_s)
                ->seal();
    s4u::IoPtr io = disk->read_async(
        static_cast<uint64_t>(std::clamp(std::round(seconds * work_per_s), 1.0, most_work)));
    resources.uses[io.get()] = {io, owner};
    bridge->model->activities++;
}

void use_ended(const s4u::Io *io)
{
    Resources &resources = *bridge->resources;
    auto read = resources.uses.extract(io);
    if (read.empty())
        return;
    resources.ended = read.mapped().io;
    bridge->model->activities--;
    resources.setup.ended(resources.setup.listener, read.mapped().owner, bridge->model->wake());
}

void free_resources(fc_resources *resources)
{
    delete static_cast<Resources *>(resources);
    bridge->model->partners--;
}

/* For a forked copy of the process. SimGrid finishes the activities of the run that was under way,
 * but nothing hears of them, and they share no link or disk with the next run. */
void abandon_run()
{
    static Resources none;
    bridge->resources = &none;
    bridge->model->activities = 0;
    bridge->model->partners = 0;
}

bool call_in_copy(void (*work)(void *context, void *result), void *context, void *result,
                  size_t bytes)
{
    void *shared = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return false;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        abandon_run();
        work(context, shared);
        _exit(0);
    }
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    std::memcpy(result, shared, bytes);
    munmap(shared, bytes);
    return status == 0;
}

void run(fc_instant_handler *step, void *context)
{
    bridge->model->step = step;
    bridge->model->context = context;
    bridge->model->origin_s = s4u::Engine::get_clock();
    bridge->model->current = bridge->model->next = 0;
    s4u::Engine::get_instance()->run();
}

fc_solver *new_solver(const fc_solver_setup *setup)
{
    auto *solver = new Solver{};
    solver->start = start_transfer;
    solver->settle = settle;
    solver->free = free_solver;
    solver->setup = *setup;
    bridge->model->partners++;
    return bridge->solver = solver;
}

fc_resources *new_resources(const fc_resources_setup *setup)
{
    auto *resources = new Resources{};
    resources->use = start_use;
    resources->free = free_resources;
    resources->setup = *setup;
    bridge->model->partners++;
    return bridge->resources = resources;
}

} // namespace

const fc_kernel fc_simgrid_kernel = {run, new_solver, new_resources, call_in_copy, nullptr};

void fc_simgrid_init(void)
{
    auto *engine = new s4u::Engine("fabricast");
    xbt_log_control_set("root.thresh:warning");
    /* Plain max-min sharing, without the corrections for wide-area TCP. */
    s4u::Engine::set_config("network/model:CM02");
    s4u::Engine::set_config("network/crosstraffic:0");
    s4u::Engine::set_config("network/TCP-gamma:0");
    s4u::Engine::set_config(versions::time_precision, 1e-13);
    s4u::Engine::set_config(versions::work_precision, 1e-9);
    bridge = new Bridge;
    bridge->zone = new RouteZone("fabric");
    versions::give_models(bridge->zone);
    bridge->from = versions::add_host(bridge->zone->get_iface(), "from", 1);
    bridge->to = versions::add_host(bridge->zone->get_iface(), "to", 1);
    bridge->link_zone = new RouteZone("links");
    bridge->link_zone->set_network_model(bridge->zone->get_network_model());
    bridge->zone->seal();
    engine->add_model(bridge->model);
    versions::on_end(transfer_ended);
    versions::on_end(use_ended);
}
