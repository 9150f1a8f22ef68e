/* Numbers the communicators under a real MPI. The first rank of each, its leader, keeps the list of
 * its members and gives it a name that is the same on all of them.
 */
#include <stdlib.h>

#include "validate/record/mpi/numbers.h"

typedef struct numbered {
    struct numbered *earlier;
    OTF2_CommRef number; /* on this rank */
    int name[2];         /* its leader's rank, and how many communicators that rank led before */
    int size;            /* 0 unless this rank leads it */
    int members[];
} numbered;

static numbered *latest;
static int key, led;

void fc_communicator_assign(MPI_Comm communicator)
{
    int joins_two = 0, rank = 0, size = 0;
    if (communicator == MPI_COMM_NULL || PMPI_Comm_test_inter(communicator, &joins_two) ||
        joins_two)
        return;
    PMPI_Comm_rank(communicator, &rank);
    PMPI_Comm_size(communicator, &size);
    numbered *own = fc_record_allocate(1, sizeof *own + (rank ? 0 : size) * sizeof(int));
    *own = (numbered){latest, latest ? latest->number + 1 : 0, {0, led}, rank ? 0 : size};
    led += rank == 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, own->name);
    PMPI_Gather(own->name, 1, MPI_INT, own->members, 1, MPI_INT, 0, communicator);
    PMPI_Bcast(own->name, 2, MPI_INT, 0, communicator);
    PMPI_Comm_set_attr(communicator, key, latest = own);
}

void fc_communicators_start(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    fc_communicator_assign(MPI_COMM_WORLD);
    fc_communicator_assign(MPI_COMM_SELF);
}

OTF2_CommRef fc_communicator_number(MPI_Comm communicator)
{
    numbered *own = NULL;
    int found = 0;
    if (latest && communicator != MPI_COMM_NULL)
        PMPI_Comm_get_attr(communicator, key, (void *)&own, &found);
    return found ? own->number : OTF2_UNDEFINED_COMM;
}

/* Gathers every rank's `own` into `each`, and returns their prefix sums, ending with the total. */
static int *starts_of(int own, int ranks, int *each)
{
    int *starts = fc_record_allocate(ranks + 1, sizeof *starts);
    PMPI_Allgather(&own, 1, MPI_INT, each, 1, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank + 1] = starts[rank] + each[rank];
    return starts;
}

int fc_communicators_gather(OTF2_DefWriter *own, int **members)
{
    int rank = 0, ranks = 0, length = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int *each = fc_record_allocate(ranks, sizeof *each), *first_led = starts_of(led, ranks, each);
    OTF2_IdMap *map = OTF2_IdMap_Create(OTF2_ID_MAP_SPARSE, latest->number + 1);
    for (const numbered *one = latest; one; one = one->earlier) {
        OTF2_IdMap_AddIdPair(map, one->number, first_led[one->name[0]] + one->name[1]);
        length += one->size + (one->size > 0);
    }
    OTF2_DefWriter_WriteMappingTable(own, OTF2_MAPPING_COMM, map);
    OTF2_IdMap_Free(map);
    int *list = fc_record_allocate(length, sizeof *list), *end = list + length;
    for (const numbered *one = latest; one; one = one->earlier)
        for (int i = one->size; one->size && i >= 0; i--)
            *--end = i ? one->members[i - 1] : one->size;
    int *starts = starts_of(length, ranks, each), total = starts[ranks];
    *members = fc_record_allocate(rank ? 0 : total, sizeof **members);
    PMPI_Gatherv(list, length, MPI_INT, *members, each, starts, MPI_INT, 0, MPI_COMM_WORLD);
    free(starts);
    free(list);
    free(first_led);
    free(each);
    return total;
}
