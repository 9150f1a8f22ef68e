/* The steps of molecular dynamics, in the order of LAMMPS's verlet.cpp and comm_brick.cpp.
 *
 * Ranks are numbered with z fastest. Those that lie alike to the box's faces have their neighbours
 * equally far off, and share a track. An axis with one rank is copied, and sends nothing. */
#include <math.h>

#include "models/md/system.h"

/* For each atom of the style `atomic`. */
enum { VECTOR_BYTES = 24, BORDER_BYTES = 48, MOVING_BYTES = 88, COUNT_BYTES = 4 };
enum { THERMO_SUMS = 3, SUM_BYTES = 8 }; /* of the energy, the temperature and the pressure */

typedef struct {
    const fc_md *md;
    fc_track *track;
    int neighbours[3][2]; /* counted on from the rank, below it and above */
    fc_call_site *sum, *check;
} builder;

static void swap(const builder *self, int axis, int side, double bytes)
{
    fc_task task = {.kind = FC_TASK_RECV,
                    .bytes = (uint64_t)round(bytes),
                    .peer = self->neighbours[axis][!side],
                    .relative = true,
                    .activity = FC_COMMUNICATING};
    if (self->md->grid[axis] == 1)
        return;
    fc_track_add(self->track, task);
    task.kind = FC_TASK_SEND;
    task.peer = self->neighbours[axis][side];
    task.beside = 1;
    fc_track_add(self->track, task);
}

static void pass_ghosts(const builder *self, int bytes_each, bool tells_count)
{
    for (int axis = 0; axis < 3; axis++)
        for (int i = 0; i < 2 * fc_md_hops(self->md, axis); i++) {
            if (tells_count)
                swap(self, axis, i % 2, COUNT_BYTES);
            swap(self, axis, i % 2, bytes_each * round(fc_md_slab_atoms(self->md, axis, i / 2)));
        }
}

static void return_forces(const builder *self)
{
    for (int axis = 3; self->md->newton && axis-- > 0;)
        for (int i = 2 * fc_md_hops(self->md, axis); i-- > 0;)
            swap(self, axis, !(i % 2),
                 VECTOR_BYTES * round(fc_md_slab_atoms(self->md, axis, i / 2)));
}

/* No atom moves further than half the skin between rebuilds; those within a quarter of it from a
 * face are taken to leave. A rank sends all that leave to each of its neighbours. */
static void move_atoms(const builder *self)
{
    const fc_md *md = self->md;
    for (int axis = 0; axis < 3; axis++) {
        double atoms = md->density * md->brick[(axis + 1) % 3] * md->brick[(axis + 2) % 3] *
                       MIN(md->skin / 4, md->brick[axis]);
        int sides = md->grid[axis] > 2 ? 2 : 1;
        for (int i = 0; i < 2 * sides; i++)
            swap(self, axis, i % sides, i < sides ? COUNT_BYTES : MOVING_BYTES * round(atoms));
    }
}

/* Step 0 sets the run up. As in LAMMPS's loop time, its computation does not count. */
static void add_step(const builder *self, int step)
{
    const fc_md *md = self->md;
    bool rebuilds = step % md->rebuild == 0;
    if (step) {
        fc_track_compute(self->track, md->other_s, FC_COMPUTING);
        fc_track_compute(self->track, md->pack_s, FC_COMMUNICATING);
    }
    if (step && md->checks)
        fc_track_call(self->track, self->check, FC_COMMUNICATING);
    if (rebuilds)
        move_atoms(self);
    pass_ghosts(self, rebuilds ? BORDER_BYTES : VECTOR_BYTES, rebuilds);
    if (step) {
        fc_gpus_visit(&md->gpus, self->track);
        fc_track_add(self->track,
                     fc_gpus_kernel(&md->gpus, md->pair_s + rebuilds * md->neighbour_s));
    }
    return_forces(self);
    bool prints = step == 0 || step == md->steps || (md->thermo && step % md->thermo == 0);
    for (int i = 0; prints && i < THERMO_SUMS; i++)
        fc_track_call(self->track, self->sum, FC_COMMUNICATING);
}

/* Returns which of the 27 ways of lying to the faces is the rank's. */
static int find_neighbours(builder *self, int rank)
{
    int way = 0;
    for (int axis = 2, stride = 1; axis >= 0; stride *= self->md->grid[axis--]) {
        int count = self->md->grid[axis], place = rank / stride % count;
        self->neighbours[axis][0] = ((place + count - 1) % count - place) * stride;
        self->neighbours[axis][1] = ((place + 1) % count - place) * stride;
        way = 3 * way + (place == 0 ? 0 : place == count - 1 ? 2 : 1);
    }
    return way;
}

static void count_sends(const fc_track *track, int ranks, double *messages, double *bytes)
{
    for (guint i = 0; i < track->tasks->len; i++) {
        const fc_task *task = &g_array_index(track->tasks, fc_task, i);
        if (task->kind == FC_TASK_SEND && !task->to_partner) {
            *messages += ranks;
            *bytes += (double)task->bytes * ranks;
        }
    }
}

fc_routine *fc_md_routine(const fc_md *md, const fc_setting *setting, double *messages,
                          double *bytes)
{
    int count = setting->placement->ranks, *ranks = g_new(int, count);
    g_autofree bool *taken = fc_placement_taken_nodes(setting->placement, setting->platform);
    for (int rank = 0; rank < count; rank++)
        ranks[rank] = rank;
    fc_routine *routine = fc_routine_new(setting, ranks, count);
    const fc_grouping *all = fc_routine_split_evenly(routine, count, 1);
    builder self = {
        .md = md,
        .sum = fc_routine_site(routine, (fc_call_request){all, "allreduce", SUM_BYTES, NULL, true}),
        .check =
            fc_routine_site(routine, (fc_call_request){all, "allreduce", COUNT_BYTES, NULL, true})};
    fc_track *tracks[27] = {0};
    for (int rank = 0; rank < count; rank++) {
        fc_track **track = &tracks[find_neighbours(&self, rank)];
        if (!*track) {
            self.track = *track = fc_routine_track(routine, FC_MAIN_TRACK);
            for (int step = !md->sets_up; step <= md->simulated_steps; step++)
                add_step(&self, step);
        }
        fc_routine_give(routine, rank, *track);
    }
    if (self.track)
        count_sends(self.track, count, messages, bytes);
    fc_gpus_attach(&md->gpus, routine, md->simulated_steps, taken);
    return routine;
}
