/* The steps of molecular dynamics, in the order of LAMMPS's verlet.cpp and comm_brick.cpp.
 *
 * Ranks are numbered with z varying fastest. Along each axis a rank is the first, the last or an
 * inner one. Ranks that agree in that on all three axes have their neighbours at the same offsets,
 * so they share one of 27 tracks. Along an axis with one rank, nothing is sent. */
#include <math.h>

#include "base/limits.h"
#include "models/workload/md/schedule.h"

/* The bytes that each kind of message has for an atom of LAMMPS's style `atomic`. */
enum { VECTOR_BYTES = 24, BORDER_BYTES = 48, MOVING_BYTES = 88, COUNT_BYTES = 4 };
enum { THERMO_SUMS = 3, SUM_BYTES = 8 }; /* of the energy, the temperature and the pressure */

typedef struct {
    const fc_md *md;
    fc_md_schedule schedule;
    fc_track *track;
    int neighbours[3][2]; /* by axis, the offsets to the rank below and the rank above */
    fc_call_site *sum, *check;
} builder;

/* Sends to the neighbour on one side, while receiving from the one on the other side. */
static void swap(const builder *self, int axis, int side, double bytes)
{
    fc_track_task task = {.kind = FC_TRACK_RECV,
                          .bytes = (uint64_t)round(bytes),
                          .peer = self->neighbours[axis][!side],
                          .relative = true,
                          .activity = FC_COMMUNICATING};
    if (self->md->grid[axis] == 1)
        return;
    fc_track_add(self->track, task);
    task.kind = FC_TRACK_SEND;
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

/* No atom moves further than half the skin between rebuilds; those within a quarter of the skin
 * from a face are taken to leave. A rank sends all that leave along an axis to both neighbours. */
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

static void exchange_before_forces(const builder *self, bool rebuilds)
{
    if (rebuilds)
        move_atoms(self);
    pass_ghosts(self, rebuilds ? BORDER_BYTES : VECTOR_BYTES, rebuilds);
}

static void mark(const builder *self)
{
    fc_track_add(self->track, (fc_track_task){.kind = FC_TRACK_MARK});
}

/* Adds the output of a step, if it has one. Marks delimit what is timed: each measured stretch and,
 * if outputs are left out, the last output. */
static void print_sums(const builder *self, int step)
{
    const fc_md_schedule *schedule = &self->schedule;
    bool is_measured = schedule->left_out_outputs > 0 && step == schedule->steps;
    if (is_measured)
        mark(self);
    for (int i = 0; fc_md_prints(self->md, schedule, step) && i < THERMO_SUMS; i++)
        fc_track_call(self->track, self->sum, FC_COMMUNICATING);
    if (is_measured || (schedule->stretch && step && step % schedule->stretch == 0 &&
                        step / schedule->stretch <= 1 + schedule->measured_stretches))
        mark(self);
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
    exchange_before_forces(self, rebuilds);
    if (step) {
        fc_gpus_visit(&md->gpus, self->track);
        fc_track_add(self->track,
                     fc_gpus_kernel(&md->gpus, md->pair_s + rebuilds * md->neighbour_s));
    }
    return_forces(self);
    print_sums(self, step);
}

/* Sets the builder's neighbours to the rank's, and returns which of the 27 tracks it has. */
static int find_neighbours(builder *self, int rank)
{
    int track = 0;
    for (int axis = 2, stride = 1; axis >= 0; stride *= self->md->grid[axis--]) {
        int count = self->md->grid[axis], place = rank / stride % count;
        self->neighbours[axis][0] = ((place + count - 1) % count - place) * stride;
        self->neighbours[axis][1] = ((place + 1) % count - place) * stride;
        track = 3 * track + (place == 0 ? 0 : place == count - 1 ? 2 : 1);
    }
    return track;
}

/* Every rank sends messages of the same sizes, so one rank's are counted and multiplied. */
fc_md_traffic fc_md_count_traffic(const fc_md *md, int ranks)
{
    int rebuilds = md->steps / md->rebuild;
    fc_md_traffic sum = {0, 0};
    for (int is_rebuild = 0; is_rebuild < 2; is_rebuild++) {
        g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(fc_track_task));
        builder self = {.md = md, .track = &(fc_track){.tasks = tasks}};
        exchange_before_forces(&self, is_rebuild);
        return_forces(&self);
        double times =
            (double)ranks * (is_rebuild ? (double)rebuilds + md->sets_up : md->steps - rebuilds);
        for (guint i = 0; i < tasks->len; i++) {
            const fc_track_task *task = &g_array_index(tasks, fc_track_task, i);
            sum.messages += task->kind == FC_TRACK_SEND ? times : 0;
            sum.bytes += task->kind == FC_TRACK_SEND ? times * (double)task->bytes : 0;
        }
    }
    return sum;
}

static void note_repeats(fc_routine *routine, const fc_md_schedule *schedule)
{
    fc_repeat stretches = {0, schedule->measured_stretches, schedule->left_out_stretches},
              outputs = {schedule->measured_stretches + 1, 1, schedule->left_out_outputs};
    if (stretches.left_out > 0)
        g_array_append_val(routine->repeats, stretches);
    if (outputs.left_out > 0)
        g_array_append_val(routine->repeats, outputs);
    routine->results = json_pack("{si}", "simulated_steps", schedule->steps);
}

/* `tasks` accumulates the tasks of all the tracks. False when they exceed the limit. */
static bool add_steps(const builder *self, double *tasks)
{
    for (int step = !self->md->sets_up; step <= self->schedule.steps; step++) {
        add_step(self, step);
        if (*tasks + self->track->tasks->len > FC_MAX_TASKS)
            return false;
    }
    *tasks += self->track->tasks->len;
    return true;
}

fc_routine *fc_md_routine(fc_diagnostics *diagnostics, const fc_md *md,
                          const fc_environment *environment)
{
    int count = environment->placement->ranks, *ranks = g_new(int, count);
    g_autofree bool *taken = fc_environment_taken_nodes(environment);
    for (int rank = 0; rank < count; rank++)
        ranks[rank] = rank;
    fc_routine *routine = fc_routine_new(environment, ranks, count);
    const fc_grouping *all = fc_routine_all_workers(routine);
    builder self = {
        .md = md,
        .schedule = fc_md_schedule_of(md, environment),
        .sum = fc_routine_site(routine, (fc_site_request){all, "allreduce", SUM_BYTES, NULL, true}),
        .check =
            fc_routine_site(routine, (fc_site_request){all, "allreduce", COUNT_BYTES, NULL, true})};
    fc_track *tracks[27] = {0};
    double tasks = 0;
    for (int rank = 0; rank < count; rank++) {
        fc_track **track = &tracks[find_neighbours(&self, rank)];
        bool is_new = !*track;
        if (is_new)
            self.track = *track = fc_routine_track(routine, FC_MAIN_TRACK);
        if (is_new && !add_steps(&self, &tasks)) {
            fc_fail(diagnostics, FC_NOWHERE,
                    "this tolerance needs %d steps to be simulated, which is above the limit "
                    "of 2^25 tasks; give fewer steps or a wider tolerance",
                    self.schedule.steps);
            fc_routine_free(routine);
            return NULL;
        }
        fc_routine_give(routine, rank, *track);
    }
    note_repeats(routine, &self.schedule);
    fc_gpus_attach(&md->gpus, routine, self.schedule.steps, taken);
    return routine;
}
