// An S4U simulator that tries the hosts, links and disks of a platform of four nodes of two ranks.
#include <cstdio>

#include <simgrid/Exception.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

namespace s4u = simgrid::s4u;

static double milliseconds_since(double start_s)
{
    return (s4u::Engine::get_clock() - start_s) * 1e3;
}

static void probe(const std::vector<s4u::Host *> &hosts)
{
    constexpr uint64_t bytes = 10'000'000;
    std::vector<s4u::Link *> route;
    double latency_s = 0;
    hosts[0]->route_to(hosts[7], route, &latency_s);
    std::printf("%zu hosts, the last on %s\n", hosts.size(), hosts[7]->get_property("node"));
    std::printf("latency %.0f us\n", latency_s * 1e6);

    s4u::CommPtr near = s4u::Comm::sendto_async(hosts[0], hosts[2], bytes);
    s4u::CommPtr far = s4u::Comm::sendto_async(hosts[7], hosts[3], bytes);
    near->wait();
    double near_ms = milliseconds_since(0);
    far->wait();
    std::printf("near %.2f ms, far %.2f ms\n", near_ms, milliseconds_since(0));

    double start_s = s4u::Engine::get_clock();
    s4u::IoPtr other = hosts[1]->get_disks().front()->read_async(bytes / 10);
    hosts[0]->get_disks().front()->read(bytes / 10);
    other->wait();
    std::printf("read %.2f ms\n", milliseconds_since(start_s));

    s4u::Link *link = s4u::Link::by_name("node0 NIC 0 -> leaf0");
    link->set_bandwidth(link->get_bandwidth() / 2);
    start_s = s4u::Engine::get_clock();
    s4u::Comm::sendto(hosts[0], hosts[2], bytes);
    std::printf("halved %.2f ms\n", milliseconds_since(start_s));
    link->turn_off();
    try {
        s4u::Comm::sendto(hosts[0], hosts[2], bytes);
    } catch (const simgrid::NetworkFailureException &) {
        std::printf("cut off\n");
    }
}

int main(int count, char **arguments)
{
    s4u::Engine engine(&count, arguments);
    engine.load_platform(arguments[1]);
    std::vector<s4u::Host *> hosts = engine.get_all_hosts();
#if SIMGRID_VERSION >= 40000
    engine.add_actor("probe", hosts[0], probe, hosts);
#else
    s4u::Actor::create("probe", hosts[0], probe, hosts);
#endif
    engine.run();
}
