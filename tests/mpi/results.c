/* An MPI program that checks the data that each blocking collective delivers, on all ranks and on
 * the odd ones in reverse order. A wrong value ends it with status 1. */
#include <mpi.h>
#include <stdio.h>

enum { MOST_RANKS = 16, COUNT = 3000 /* above the eager limits */ };

typedef struct {
    MPI_Comm among;
    int rank, ranks, count;
    int out[MOST_RANKS * COUNT], in[2 * MOST_RANKS * COUNT];
} test;

static void expect(const char *what, int value, int expected)
{
    if (value == expected)
        return;
    (void)fprintf(stderr, "%s gave %d, not %d\n", what, value, expected);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int value_of(int rank, int index)
{
    return 1000 * rank + index;
}

static void fill(test *own)
{
    for (int i = 0; i < own->ranks * own->count; i++)
        own->out[i] = own->in[i] = value_of(own->rank, i);
}

static int sum_below(int ranks, int index)
{
    return 1000 * ranks * (ranks - 1) / 2 + ranks * index;
}

/* An operation that does not commute. */
static void keep_left(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)right)[i] = ((int *)left)[i];
}

static void check_reductions(test *own)
{
    int last = own->count - 1, root = own->ranks - 1;
    fill(own);
    MPI_Allreduce(MPI_IN_PLACE, own->in, own->count, MPI_INT, MPI_SUM, own->among);
    expect("allreduce", own->in[last], sum_below(own->ranks, last));
    fill(own);
    MPI_Reduce(own->rank == root ? MPI_IN_PLACE : own->out, own->in, own->count, MPI_INT, MPI_SUM,
               root, own->among);
    if (own->rank == root)
        expect("reduce", own->in[last], sum_below(own->ranks, last));
    MPI_Reduce_scatter_block(own->out, own->in, own->count, MPI_INT, MPI_SUM, own->among);
    expect("reduce-scatter", own->in[0], sum_below(own->ranks, own->rank * own->count));
    MPI_Scan(own->out, own->in, own->count, MPI_INT, MPI_SUM, own->among);
    expect("scan", own->in[last], sum_below(own->rank + 1, last));

    MPI_Op first = MPI_OP_NULL;
    MPI_Op_create(keep_left, 0, &first);
    MPI_Allreduce(own->out, own->in, own->count, MPI_INT, first, own->among);
    expect("an allreduce in order", own->in[last], value_of(0, last));
    MPI_Reduce(own->out, own->in, own->count, MPI_INT, first, root, own->among);
    expect("a reduce in order", own->in[last], value_of(0, last));
    MPI_Op_free(&first);
}

/* `spaced` has a gap after each int. */
static void check_movements(test *own, MPI_Datatype spaced)
{
    int count = own->count, root = own->ranks - 1;
    fill(own);
    MPI_Bcast(own->in, count, MPI_INT, root, own->among);
    expect("bcast", own->in[count - 1], value_of(root, count - 1));
    MPI_Allgather(own->out, count, MPI_INT, own->in, count, spaced, own->among);
    for (int rank = 0; rank < own->ranks; rank++)
        expect("allgather", own->in[2 * rank * count], value_of(rank, 0));
    fill(own);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, own->in, count, MPI_INT, own->among);
    for (int rank = 0; rank < own->ranks; rank++)
        expect("allgather in place", own->in[rank * count], value_of(rank, rank * count));
    MPI_Alltoall(own->out, count, MPI_INT, own->in, count, spaced, own->among);
    for (int rank = 0; rank < own->ranks; rank++)
        expect("alltoall", own->in[2 * rank * count], value_of(rank, own->rank * count));
    MPI_Gather(own->out, count, MPI_INT, own->in, count, spaced, root, own->among);
    for (int rank = 0; own->rank == root && rank < own->ranks; rank++)
        expect("gather", own->in[2 * rank * count], value_of(rank, 0));
    MPI_Scatter(own->out, count, MPI_INT, own->in, count, MPI_INT, root, own->among);
    expect("scatter", own->in[0], value_of(root, own->rank * count));
    MPI_Barrier(own->among);
}

int main(int count, char **arguments)
{
    test own = {0};
    int rank = 0;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm communicators[2] = {MPI_COMM_WORLD, MPI_COMM_NULL};
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &communicators[1]);
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    for (int i = 0; i < 4; i++) {
        own.among = communicators[i / 2];
        own.count = i % 2 ? COUNT : 1;
        MPI_Comm_rank(own.among, &own.rank);
        MPI_Comm_size(own.among, &own.ranks);
        check_reductions(&own);
        check_movements(&own, spaced);
    }
    MPI_Type_free(&spaced);
    MPI_Comm_free(&communicators[1]);
    return MPI_Finalize();
}
