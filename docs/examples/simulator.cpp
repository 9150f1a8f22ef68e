// An S4U simulator: sends 100 MB from the first host to the last.
#include <cstdio>

#include <simgrid/s4u.hpp>

namespace s4u = simgrid::s4u;

int main(int count, char **arguments)
{
    s4u::Engine engine(&count, arguments);
    engine.load_platform(arguments[1]);
    s4u::Host *first = engine.get_all_hosts().front(), *last = engine.get_all_hosts().back();
    std::vector<s4u::Link *> route;
    double latency_s = 0;
    first->route_to(last, route, &latency_s);
    for (const s4u::Link *link : route)
        std::printf("%s: %.1f GB/s\n", link->get_cname(), link->get_bandwidth() / 1e9);

    s4u::CommPtr message = s4u::Comm::sendto_async(first, last, 100'000'000);
    engine.run();
    std::printf("sent after %.3f ms\n", s4u::Engine::get_clock() * 1e3);
}
