/* Reads a molecular system and cuts it into bricks. */
#include "models/workload/md/system.h"

#include <math.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "models/workload/workload.h"

enum { MOST_REBUILD = 1000, MOST_HOPS = 16 };
/* LAMMPS's GPU package sends four floats for each atom and ghost, and gets four doubles an atom. */
enum { POSITION_BYTES = 16, FORCE_BYTES = 32 };

static const fc_key system_rows[] = {
    {"density", FC_KEY_NUMBER, .default_text = "the platform's, or else 0.8442",
     .meaning = "The atoms in a unit of volume. Any unit of length will do, if `cutoff` and `skin` "
                "use the same"},
    {"cutoff", FC_KEY_NUMBER, .default_text = "the platform's, or else 2.5",
     .meaning = "The range of the forces"},
    {"skin", FC_KEY_NUMBER, FC_FIELD(fc_md, skin), .default_text = "the platform's, or else 0.3",
     .meaning = "The distance that is added to the cutoff for the neighbour lists"},
    {"rebuild", FC_KEY_INT, FC_FIELD(fc_md, rebuild), .least = 1, .most = MOST_REBUILD,
     .default_text = "the platform's, or else 20",
     .meaning = "The steps between rebuilds of the neighbour lists"},
    {"pair_time", FC_KEY_TIME, FC_FIELD(fc_md, pair_s),
     .default_text = "the platform's, or else 533ns",
     .meaning = "The time to compute one atom's forces in a step"},
    {"neighbour_time", FC_KEY_TIME, FC_FIELD(fc_md, neighbour_s),
     .default_text = "the platform's, or else 1610ns",
     .meaning = "The time for one atom in a rebuild"},
    {"other_time", FC_KEY_TIME, FC_FIELD(fc_md, other_s),
     .default_text = "the platform's, or else 17ns",
     .meaning = "The time of all other computation for one atom in a step"},
    {"pack_time", FC_KEY_TIME, FC_FIELD(fc_md, pack_s), .default_text = "the platform's, or else 0",
     .meaning = "The time to pack and unpack one ghost atom in a step"},
    {0}};
const fc_key_table fc_md_system_keys = {
    "md_system", "a platform's md", system_rows,
    .summary = "A molecular system and its costs. A workload takes these keys from the platform's "
               "`md`, or else from `scenarios/systems/lennard-jones.yaml`, whose times are those "
               "of one Xeon core."};

static const fc_key rows[] = {
    FC_KIND_KEY,
    {"atoms", FC_KEY_NUMBER, .shape = FC_SWEEP, .required = "32000",
     .meaning = "The atoms in the whole box"},
    {"steps", FC_KEY_INT, "100", FC_FIELD(fc_md, steps), .least = 1,
     .meaning = "The steps of the run. A long run is [partly "
                "simulated](shortcuts.md#molecular-dynamics), within the tolerance"},
    {"box", FC_KEY_NUMBER, .shape = FC_LIST_ONLY, .default_text = "a cube",
     .meaning = "The proportions of the box's three sides, as in `[1, 1, 2]`"},
    {"grid", FC_KEY_INT, .least = 1, .shape = FC_LIST_ONLY,
     .default_text = "the one whose bricks have the least surface",
     .meaning = "The ranks along each of the three axes, as in `[2, 2, 4]`"},
    {"check", FC_KEY_BOOL, "false", FC_FIELD(fc_md, checks),
     .meaning = "Adds an allreduce to each step, as `neigh_modify check yes` does"},
    {"thermo", FC_KEY_INT, "0", FC_FIELD(fc_md, thermo),
     .meaning = "The steps between outputs, each of which takes three allreduces. The first and "
                "the last step always have one"},
    {"newton", FC_KEY_BOOL, "true", FC_FIELD(fc_md, newton),
     .meaning = "The forces on ghost atoms are sent back to their owners"},
    {"setup", FC_KEY_BOOL, "true", FC_FIELD(fc_md, sets_up),
     .meaning = "The exchanges before the first step count towards the time"},
    {FC_INCLUDE(fc_md_system_keys), FC_SAME_STRUCT},
    {FC_INCLUDE(fc_gpu_keys)},
    {0}};
const fc_key_table fc_md_keys = {
    "md_workload", "a workload of kind md", rows,
    .summary = "A run of [molecular dynamics](molecular-dynamics.md) with LAMMPS's pattern for "
               "short-range forces."};

static double read_positive(fc_diagnostics *diagnostics, const fc_value *map, const char *key)
{
    double value = fc_read_quantity(diagnostics, map, key, fc_parse_number, 1);
    if (value < 1e-15 || value > 1e15)
        fc_fail(diagnostics, (key ? fc_value_get(map, key) : map)->at,
                "give a number from 1e-15 to 1e15");
    return fc_is_ok(diagnostics) ? value : 1;
}

static bool read_triple(fc_diagnostics *diagnostics, const fc_value *keys, const char *key,
                        double *triple)
{
    const fc_value *list = fc_read_list(diagnostics, keys, key);
    if (list && fc_value_count(list) != 3)
        fc_fail(diagnostics, list->at, "give '%s' for three axes, as in [2, 2, 4]", key);
    for (int axis = 0; axis < 3; axis++)
        triple[axis] = list && fc_is_ok(diagnostics)
                           ? read_positive(diagnostics, fc_value_item(list, axis), NULL)
                           : 1;
    return list;
}

/* Takes the first grid whose bricks have the least surface, as LAMMPS's procmap.cpp does. */
static void choose_grid(int ranks, const double *box, int *grid)
{
    double least = INFINITY;
    for (int x = 1; x <= ranks; x++)
        for (int y = 1; ranks % x == 0 && y <= ranks / x; y++) {
            int z = ranks / x / y;
            double surface =
                box[0] * box[1] / x / y + box[0] * box[2] / x / z + box[1] * box[2] / y / z;
            if (x * y * z == ranks && surface < least * (1 - 1e-12)) {
                least = surface;
                memcpy(grid, (int[]){x, y, z}, 3 * sizeof *grid);
            }
        }
}

static void cut_into_bricks(fc_diagnostics *diagnostics, const fc_value *keys, double atoms,
                            int ranks, fc_md *self)
{
    double box[3], grid[3];
    read_triple(diagnostics, keys, "box", box);
    double scale = cbrt(atoms / self->density / (box[0] * box[1] * box[2]));
    choose_grid(ranks, box, self->grid);
    if (read_triple(diagnostics, keys, "grid", grid) && fc_is_ok(diagnostics)) {
        for (int axis = 0; axis < 3; axis++)
            self->grid[axis] = fc_read_int(
                diagnostics, fc_value_item(fc_value_get(keys, "grid"), axis), NULL, 1, ranks, 1);
        if (grid[0] * grid[1] * grid[2] != ranks)
            fc_fail(diagnostics, fc_value_get(keys, "grid")->at,
                    "this grid is not one of %d ranks; change it or leave it out", ranks);
    }
    for (int axis = 0; axis < 3; axis++) {
        self->brick[axis] = scale * box[axis] / self->grid[axis];
        if (self->reach >= MOST_HOPS * self->brick[axis])
            fc_fail(diagnostics, keys->at,
                    "the cutoff reaches over more than the limit of %d ranks in a row; use "
                    "more atoms or fewer ranks",
                    MOST_HOPS);
    }
}

double fc_md_slab_atoms(const fc_md *self, int axis, int hop)
{
    double atoms = self->density * MIN(self->brick[axis], self->reach - hop * self->brick[axis]);
    for (int other = 0; other < 3; other++)
        atoms *= other == axis ? 1 : self->brick[other] + (other < axis ? 2 * self->reach : 0);
    return atoms;
}

/* The keys give times for one atom. This turns them into those of a rank. */
static void scale_costs(fc_diagnostics *diagnostics, const fc_value *keys, double atoms,
                        double ghosts, fc_md *self)
{
    self->pair_s *= atoms;
    self->neighbour_s *= atoms;
    self->other_s *= atoms;
    self->pack_s *= ghosts;
    if (self->pair_s + self->neighbour_s + self->other_s + self->pack_s > 1e6 ||
        ghosts + atoms > 1e12)
        fc_fail(diagnostics, keys->at,
                "a rank is above the limit of 10^12 atoms or of 10^6 seconds a step; the "
                "times are of one atom");
}

fc_md fc_md_read(fc_diagnostics *diagnostics, const fc_value *workload,
                 const fc_environment *environment, json_t *result)
{
    const fc_platform *platform = environment->platform;
    g_autoptr(fc_value) name = fc_value_scalar("lennard-jones", FC_NOWHERE);
    g_autoptr(fc_value) usual = fc_catalogue_load(diagnostics, FC_SYSTEM_FOLDER, name, "system");
    fc_keys_check(diagnostics, platform->md, &fc_md_system_keys);
    g_autoptr(fc_value) system = fc_value_merge(usual, platform->md);
    g_autoptr(fc_value) keys = fc_value_merge(system, workload);
    int ranks = environment->placement->ranks;
    double atoms = round(read_positive(diagnostics, keys, "atoms"));
    fc_md self = {.density = read_positive(diagnostics, keys, "density")};
    fc_keys_fill(diagnostics, keys, &fc_md_keys, &self);
    self.reach = read_positive(diagnostics, keys, "cutoff") + self.skin;
    if (fc_is_ok(diagnostics))
        cut_into_bricks(diagnostics, keys, atoms, ranks, &self);
    double ghosts = 0, own = atoms / ranks;
    for (int axis = 0; axis < 3 && fc_is_ok(diagnostics); axis++)
        for (int hop = 0; hop < fc_md_hops(&self, axis); hop++)
            ghosts += 2 * fc_md_slab_atoms(&self, axis, hop);
    scale_costs(diagnostics, keys, own, ghosts, &self);
    if (!fc_is_ok(diagnostics))
        return self;
    const char *basis = fc_value_get(workload, "pair_time")       ? "workload"
                        : fc_value_get(platform->md, "pair_time") ? "platform"
                                                                  : "example";
    json_object_update_new(
        result,
        json_pack("{sosisososs}", "atoms", fc_json_count(atoms), "steps", self.steps, "grid",
                  json_sprintf("%dx%dx%d", self.grid[0], self.grid[1], self.grid[2]), "ghost_atoms",
                  fc_json_count(round(ghosts)), "compute_from", basis));
    self.gpus =
        fc_gpus_read(diagnostics, workload, platform,
                     (uint64_t)((own + ghosts) * POSITION_BYTES + own * FORCE_BYTES), result);
    if (self.gpus.location == FC_ON_THE_FABRIC &&
        environment->placement->nodes > fc_environment_free_nodes(environment))
        fc_fail(diagnostics, fc_value_get(workload, "gpu_location")->at, FC_NO_NODES_FOR_GPUS);
    return self;
}
