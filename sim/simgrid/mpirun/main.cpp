/* fabricast-smpi PROGRAM OPTION... PLATFORM -- ARGUMENT...
 *
 * Runs a program under SMPI, and leaves the outcome for `fabricast mpirun`. SimGrid's own smpirun
 * splits arguments at spaces, prints among the program's output, and takes a deadlock for success.
 */
#include <cstring>
#include <fstream>

#include <simgrid/s4u.hpp>
#include <smpi/smpi.h>

extern "C" {
#include "sim/simgrid/mpirun/outcome.h"
}

namespace s4u = simgrid::s4u;

int main(int count, char **arguments)
{
    const char *path = std::getenv(FC_OUTCOME_VARIABLE);
    if (!path || count < 3) {
        (void)std::fputs("fabricast-smpi is started by 'fabricast mpirun'\n", stderr);
        return 2;
    }
    s4u::NetZone::on_creation_cb(
        [given = std::vector<char *>(arguments, arguments + count)](const s4u::NetZone &) {
            for (char *argument : given)
                if (std::strcmp(argument, FC_MASKED_DASHES) == 0)
                    argument[1] = '-';
        });
    s4u::Engine::on_deadlock_cb([] { fc_smpi_outcome.is_deadlocked = true; });
    s4u::Engine::on_simulation_end_cb([path] {
        fc_smpi_outcome.time_s = s4u::Engine::get_clock();
        std::ofstream(path, std::ios::binary)
            .write(reinterpret_cast<const char *>(&fc_smpi_outcome), sizeof fc_smpi_outcome);
    });
    try {
        return smpi_main(arguments[1], count - 1, arguments + 1);
    } catch (const std::exception &error) {
        /* A bad option; after its first line, SimGrid's message lists all the good ones. */
        std::string message = error.what();
        (void)std::fprintf(stderr, "SimGrid: %s\n", message.substr(0, message.find('\n')).c_str());
        std::_Exit(2);
    }
}
