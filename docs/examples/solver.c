/* Solves Poisson's equation on an X by Y by Z grid by conjugate gradients, with MPI.
 *
 * Usage: solver [X Y Z [ITERATIONS]]
 *
 * The ranks form a grid over X and Y, and each holds a column of all Z. An iteration exchanges four
 * faces with the neighbours, and adds up two dot products. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    MPI_Comm grid;
    int neighbours[2][2];  /* along X and Y: the one before and the one after */
    int points[3];         /* of this rank, without the halo around them */
    size_t strides[2];     /* from one point to the next along X and Y */
    size_t length;         /* of a vector, with its halo */
    MPI_Datatype faces[2]; /* across X and Y */
} column;

static column divide_grid(const int whole[3])
{
    column own = {.points = {0, 0, whole[2]}};
    int ranks = 0, rank = 0, counts[2] = {0, 0}, place[2];
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, counts);
    MPI_Cart_create(MPI_COMM_WORLD, 2, counts, (int[]){0, 0}, 0, &own.grid);
    MPI_Comm_rank(own.grid, &rank);
    MPI_Cart_coords(own.grid, rank, 2, place);
    for (int axis = 0; axis < 2; axis++) {
        own.points[axis] = whole[axis] / counts[axis] + (place[axis] < whole[axis] % counts[axis]);
        MPI_Cart_shift(own.grid, axis, 1, &own.neighbours[axis][0], &own.neighbours[axis][1]);
    }
    own.strides[1] = whole[2] + 2;
    own.strides[0] = own.strides[1] * (own.points[1] + 2);
    own.length = own.strides[0] * (own.points[0] + 2);
    for (int axis = 0; axis < 2; axis++) {
        MPI_Type_vector(own.points[1 - axis], whole[2], (int)own.strides[1 - axis], MPI_DOUBLE,
                        &own.faces[axis]);
        MPI_Type_commit(&own.faces[axis]);
    }
    return own;
}

static void exchange_faces(const column *own, double *vector)
{
    MPI_Request requests[8];
    double *first = vector + own->strides[0] + own->strides[1] + 1;
    for (int i = 0; i < 4; i++) {
        int axis = i / 2, is_after = i % 2, peer = own->neighbours[axis][is_after];
        double *face = first + (is_after ? own->points[axis] - 1 : 0) * own->strides[axis];
        double *halo = is_after ? face + own->strides[axis] : face - own->strides[axis];
        MPI_Irecv(halo, 1, own->faces[axis], peer, 0, own->grid, &requests[i]);
        MPI_Isend(face, 1, own->faces[axis], peer, 0, own->grid, &requests[4 + i]);
    }
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

#define FOR_EACH_POINT(own, at)                                                                    \
    for (int x = 1; x <= (own)->points[0]; x++)                                                    \
        for (int y = 1; y <= (own)->points[1]; y++)                                                \
            for (size_t at = x * (own)->strides[0] + y * (own)->strides[1] + 1,                    \
                        end = (at) + (own)->points[2];                                             \
                 (at) < end; (at)++)

static double dot(const column *own, const double *left, const double *right)
{
    double sum = 0;
    FOR_EACH_POINT (own, at)
        sum += left[at] * right[at];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, own->grid);
    return sum;
}

static void apply_laplacian(const column *own, double *in, double *out)
{
    size_t across = own->strides[0], along = own->strides[1];
    exchange_faces(own, in);
    FOR_EACH_POINT (own, at)
        out[at] = 6 * in[at] - in[at - 1] - in[at + 1] - in[at - along] - in[at + along] -
                  in[at - across] - in[at + across];
}

/* The source is 1 everywhere. Returns the norm of the residual, as a share of the first. */
static double solve(const column *own, double *vectors, int iterations)
{
    double *solution = vectors, *residual = solution + own->length,
           *direction = residual + own->length, *product = direction + own->length;
    FOR_EACH_POINT (own, at) {
        solution[at] = 0;
        residual[at] = direction[at] = 1;
    }
    double first = dot(own, residual, residual), square = first;
    for (int i = 0; i < iterations && square > 0; i++) {
        apply_laplacian(own, direction, product);
        double step = square / dot(own, direction, product), previous = square;
        FOR_EACH_POINT (own, at) {
            solution[at] += step * direction[at];
            residual[at] -= step * product[at];
        }
        square = dot(own, residual, residual);
        FOR_EACH_POINT (own, at)
            direction[at] = residual[at] + square / previous * direction[at];
    }
    return sqrt(square / first);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    int numbers[4] = {32, 32, 2048, 20}, rank = 0;
    for (int i = 1; i < count && i <= 4; i++)
        numbers[i - 1] = (int)strtol(arguments[i], NULL, 10);
    column own = divide_grid(numbers);
    double *vectors = calloc(4 * own.length, sizeof *vectors);
    if (!vectors || own.points[0] < 1 || own.points[1] < 1 || own.points[2] < 1) {
        (void)fputs("solver: every rank needs some points, and memory for them\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 2);
        return 2;
    }
    /* A first iteration opens the connections and touches the memory. */
    solve(&own, vectors, 1);
    double start_s = MPI_Wtime(), residual = solve(&own, vectors, numbers[3]);
    double seconds = MPI_Wtime() - start_s;
    MPI_Comm_rank(own.grid, &rank);
    if (rank == 0)
        printf("residual %.4g after %d iterations, in %.6f s\n", residual, numbers[3], seconds);
    free(vectors);
    MPI_Finalize();
    return 0;
}
