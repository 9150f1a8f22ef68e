/* Numbers the communicators under SMPI. All the ranks are in one process, so this needs no
 * messages, which would take simulated time. The ranks of a group make its communicators in the
 * same order, so the n-th that one of them makes is the n-th of all. */
#include "validate/record/smpi/numbers.h"

#include <simgrid/actor.h>

/* The communicators that have the same members in the same order. */
typedef struct {
    GBytes *members;
    GArray *numbers;
    guint made[]; /* how many of them each member has made */
} group;

static GHashTable *groups;           /* by the bytes of their members */
static GHashTable **numbers;         /* for each rank, by the handle; one more than the number */
static GPtrArray *members_by_number; /* of the keys of `groups` */

int fc_own_rank(void)
{
    return (int)strtol(sg_actor_self_get_name(), NULL, 10);
}

void fc_communicators_start(int ranks)
{
    if (!groups) {
        groups = g_hash_table_new(g_bytes_hash, g_bytes_equal);
        members_by_number = g_ptr_array_new();
        numbers = g_new0(GHashTable *, ranks);
    }
    numbers[fc_own_rank()] = g_hash_table_new(NULL, NULL);
    fc_communicator_assign(MPI_COMM_WORLD);
    fc_communicator_assign(MPI_COMM_SELF);
}

static GBytes *members_of(MPI_Comm communicator, int size)
{
    g_autofree int *positions = g_new(int, size);
    int *members = g_new(int, size);
    for (int i = 0; i < size; i++)
        positions[i] = i;
    MPI_Group own = MPI_GROUP_NULL, world = MPI_GROUP_NULL;
    PMPI_Comm_group(communicator, &own);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(own, size, positions, world, members);
    PMPI_Group_free(&own);
    PMPI_Group_free(&world);
    return g_bytes_new_take(members, size * sizeof *members);
}

/* SMPI has no intercommunicators. */
void fc_communicator_assign(MPI_Comm communicator)
{
    if (communicator == MPI_COMM_NULL)
        return;
    int position = 0, size = 0;
    PMPI_Comm_rank(communicator, &position);
    PMPI_Comm_size(communicator, &size);
    g_autoptr(GBytes) members = members_of(communicator, size);
    group *own = g_hash_table_lookup(groups, members);
    if (!own) {
        own = g_malloc0(sizeof *own + size * sizeof *own->made);
        own->numbers = g_array_new(FALSE, FALSE, sizeof(OTF2_CommRef));
        own->members = g_bytes_ref(members);
        g_hash_table_insert(groups, members, own);
    }
    guint index = own->made[position]++;
    if (index == own->numbers->len) {
        g_array_append_val(own->numbers, members_by_number->len);
        g_ptr_array_add(members_by_number, own->members);
    }
    g_hash_table_insert(numbers[fc_own_rank()], communicator,
                        GUINT_TO_POINTER(g_array_index(own->numbers, OTF2_CommRef, index) + 1));
}

OTF2_CommRef fc_communicator_number(MPI_Comm communicator)
{
    GHashTable *own = numbers ? numbers[fc_own_rank()] : NULL;
    void *found = own ? g_hash_table_lookup(own, communicator) : NULL;
    return found ? GPOINTER_TO_UINT(found) - 1 : OTF2_UNDEFINED_COMM;
}

const int *fc_communicator_members(OTF2_CommRef number, int *size)
{
    size_t bytes = 0;
    const int *members = g_bytes_get_data(members_by_number->pdata[number], &bytes);
    *size = (int)(bytes / sizeof *members);
    return members;
}

GArray *fc_communicators_list(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint number = 0; number < members_by_number->len; number++) {
        int size = 0;
        const int *members = fc_communicator_members(number, &size);
        g_array_append_vals(g_array_append_val(list, size), members, size);
    }
    return list;
}
