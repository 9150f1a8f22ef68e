/* fabricast-measure: divides the ranks into teams, and runs the tests on each. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "measure.h"

enum { BAD_USAGE = 2, SYSTEM_FAILED = 4 };
static const size_t MOST_BLOCK_BUFFER = 64 << 20; /* a size whose P blocks are more is left out */

static bool wants(const fc_team *team, int test)
{
    return team->options->tests >> test & 1;
}

/* The release, where Fabricast knows how it chooses its algorithms. */
static void name_library(char *name, size_t room)
{
    static const char *const vendors[][2] = {
        {"Intel(R) MPI", "intelmpi"}, {"CRAY MPICH", "cray-mpich"}, {"MVAPICH", "mvapich"}};
    char version[MPI_MAX_LIBRARY_VERSION_STRING], *rest = NULL;
    int length = 0;
    MPI_Get_library_version(version, &length);
    for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++)
        if (strstr(version, vendors[i][0])) {
            (void)snprintf(name, room, "%s", vendors[i][1]);
            return;
        }
    const char *family = !strncmp(version, "Open MPI", 8) ? "openmpi"
                         : !strncmp(version, "MPICH", 5)  ? "mpich"
                                                          : NULL;
    long major = strtol(version + strcspn(version, "0123456789"), &rest, 10),
         minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    if (family && 100 * major + minor >= (*family == 'o' ? 400 : 401))
        (void)snprintf(name, room, "%s-%ld.%ld", family, major, minor);
    else
        (void)snprintf(name, room, "mpi");
}

static void measure_operations(const fc_team *team)
{
    const fc_options *options = team->options;
    for (const fc_operation *operation = fc_operations; operation->name; operation++) {
        fc_row_metadata metadata = {.collective = operation->name,
                                    .method = fc_scheme_method(options->scheme),
                                    .iterations =
                                        options->scheme == FC_IN_WINDOWS ? 0 : options->samples};
        size_t most = operation->has_size ? options->most_bytes : options->least_bytes;
        for (size_t size = options->least_bytes;
             wants(team, FC_FIRST_OPERATION + (int)(operation - fc_operations)) && size <= most;
             size *= 2) {
            int bytes = operation->has_size ? (int)size : 0;
            if (bytes % sizeof(float) ||
                (operation->has_blocks && size * team->ranks > team->capacity))
                continue;
            double time_s = fc_time_operation_s(team, operation, bytes);
            if (time_s > 0)
                fc_table_add(team, metadata, bytes, time_s);
            else if (team->rank == 0)
                (void)fprintf(stderr,
                              "fabricast-measure: %s of %d bytes is left out, since ranks were "
                              "late for every window; give each a core of its own\n",
                              operation->name, bytes);
        }
    }
}

static void measure_pair(const fc_team *team)
{
    fc_measure_link(team, wants(team, FC_TEST_PINGPONG), wants(team, FC_TEST_LOGGP));
}

/* These times go into the table as a comment, since nothing simulates them. */
static void measure_synchronisation(const fc_team *team)
{
    double times_s[2];
    for (fc_sync sync = FC_SYNC_TREE; sync <= FC_SYNC_LINEAR; sync++) {
        MPI_Barrier(team->comm);
        double start_s = MPI_Wtime();
        fc_clock_offset_s(team, sync);
        times_s[sync] = MPI_Wtime() - start_s;
    }
    MPI_Allreduce(MPI_IN_PLACE, times_s, 2, MPI_DOUBLE, MPI_MAX, team->comm);
    if (team->rank == 0)
        (void)fprintf(team->table,
                      "# Synchronising %d clocks: tree %.1f us; linear %.1f us; ratio %.2f\n",
                      team->ranks, times_s[FC_SYNC_TREE] * 1e6, times_s[FC_SYNC_LINEAR] * 1e6,
                      times_s[FC_SYNC_LINEAR] / times_s[FC_SYNC_TREE]);
}

/* Runs a test on the ranks for which `is_member` holds, while the others wait. A team of one rank
 * has nothing to measure. */
static void run_on(const fc_team *world, bool is_member, int nodes,
                   void (*run)(const fc_team *team))
{
    fc_team team = *world;
    team.nodes = nodes;
    MPI_Comm_split(world->comm, is_member ? 0 : MPI_UNDEFINED, world->rank, &team.comm);
    if (is_member) {
        MPI_Comm_rank(team.comm, &team.rank);
        MPI_Comm_size(team.comm, &team.ranks);
        if (team.ranks > 1)
            run(&team);
        MPI_Comm_free(&team.comm);
    }
    MPI_Barrier(world->comm);
}

static void run_tests(fc_team *world)
{
    MPI_Comm node;
    int slot = 0, leader = world->rank;
    MPI_Comm_split_type(world->comm, MPI_COMM_TYPE_SHARED, world->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &slot);
    MPI_Bcast(&leader, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    int first_elsewhere = leader ? world->rank : world->ranks;
    MPI_Allreduce(&(int){slot == 0}, &world->nodes, 1, MPI_INT, MPI_SUM, world->comm);
    MPI_Allreduce(MPI_IN_PLACE, &first_elsewhere, 1, MPI_INT, MPI_MIN, world->comm);

    run_on(world, leader == 0 && slot < 2, 1, measure_pair);
    run_on(world, world->rank == 0 || world->rank == first_elsewhere, 2, measure_pair);
    run_on(world, leader == 0, 1, measure_operations);
    if (world->nodes > 1)
        measure_operations(world);
    if (wants(world, FC_TEST_SYNC))
        measure_synchronisation(world);
}

static size_t capacity_for(const fc_team *world)
{
    size_t most = world->options->tests == 1U << FC_TEST_SYNC ? 1 : world->options->most_bytes,
           blocks =
               most * world->ranks < MOST_BLOCK_BUFFER ? most * world->ranks : MOST_BLOCK_BUFFER;
    for (int i = 0; fc_operations[i].name; i++)
        if (fc_operations[i].has_blocks && wants(world, FC_FIRST_OPERATION + i) && blocks > most)
            return blocks;
    return most;
}

static int fail(const char *path)
{
    (void)fprintf(stderr, "fabricast-measure: cannot write %s: %s\n", path, strerror(errno));
    return SYSTEM_FAILED;
}

/* A file is written under another name, and renamed when it is complete. A device, a pipe or a link
 * is written to as it is. */
static int measure(fc_team *world)
{
    const char *path = world->rank == 0 ? world->options->output : NULL;
    struct stat old;
    bool is_replaced = path && (lstat(path, &old) || S_ISREG(old.st_mode));
    char part[FILENAME_MAX];
    (void)snprintf(part, sizeof part, "%s%s", path ? path : "", is_replaced ? ".part" : "");
    world->table = path ? fopen(part, "w") : stdout;
    int status = world->table ? 0 : fail(path);
    MPI_Bcast(&status, 1, MPI_INT, 0, world->comm);
    if (status || !world->table)
        return status;
    if (world->rank == 0)
        fc_table_begin(world->table);
    run_tests(world);
    if (fflush(world->table) || ferror(world->table) || (path && fclose(world->table)) ||
        (is_replaced && rename(part, path)))
        status = fail(path ? path : "the output");
    if (status && is_replaced)
        (void)remove(part);
    return status;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    fc_options options;
    char library[40];
    fc_team world = {.comm = MPI_COMM_WORLD, .options = &options, .library = library};
    MPI_Comm_rank(world.comm, &world.rank);
    MPI_Comm_size(world.comm, &world.ranks);
    int status = fc_options_read(count, arguments, world.rank == 0, &options);
    if (status < 0 && world.ranks < 2) {
        (void)fputs("fabricast-measure: it takes two ranks or more; start it with mpirun -np 2\n",
                    stderr);
        status = BAD_USAGE;
    }
    if (status < 0) {
        world.capacity = capacity_for(&world);
        /* Pages that were never written all stand for one, which would stay in the cache. */
        world.sent = memset(fc_allocate(world.capacity, 1), 0x3f, world.capacity);
        world.received = memset(fc_allocate(world.capacity, 1), 0x3f, world.capacity);
        name_library(library, sizeof library);
        status = measure(&world);
    }
    free(world.sent);
    free(world.received);
    MPI_Finalize();
    return status;
}
