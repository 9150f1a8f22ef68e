/* Reads a molecular system and cuts it into bricks. */
#include "models/workload/md/system.h"

#include <math.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/limits.h"

enum { MOST_REBUILD = 1000, MOST_HOPS = 16 };
/* LAMMPS's GPU package sends four floats for each atom and ghost, and gets four doubles an atom. */
enum { POSITION_BYTES = 16, FORCE_BYTES = 32 };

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

/* The first with the least surface, as in LAMMPS's procmap.cpp. */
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

static void cut(fc_diagnostics *diagnostics, const fc_value *keys, double atoms, int ranks,
                fc_md *self)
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

static void read_costs(fc_diagnostics *diagnostics, const fc_value *keys, double atoms,
                       double ghosts, fc_md *self)
{
    self->pair_s = atoms * fc_read_quantity(diagnostics, keys, "pair_time", fc_parse_time, 0);
    self->neighbour_s =
        atoms * fc_read_quantity(diagnostics, keys, "neighbour_time", fc_parse_time, 0);
    self->other_s = atoms * fc_read_quantity(diagnostics, keys, "other_time", fc_parse_time, 0);
    self->pack_s = ghosts * fc_read_quantity(diagnostics, keys, "pack_time", fc_parse_time, 0);
    if (self->pair_s + self->neighbour_s + self->other_s + self->pack_s > 1e6 ||
        ghosts + atoms > 1e12)
        fc_fail(diagnostics, keys->at,
                "a rank is above the limit of 10^12 atoms or of 10^6 seconds a step; the "
                "times are of one atom");
}

static void read_schedule(fc_diagnostics *diagnostics, const fc_value *keys, fc_md *self)
{
    self->steps = fc_read_int(diagnostics, keys, "steps", 1, INT_MAX, 100);
    self->rebuild = fc_read_int(diagnostics, keys, "rebuild", 1, MOST_REBUILD, 1);
    self->thermo = fc_read_int(diagnostics, keys, "thermo", 0, INT_MAX, 0);
    self->checks = fc_read_bool(diagnostics, keys, "check", false);
    self->newton = fc_read_bool(diagnostics, keys, "newton", true);
    self->sets_up = fc_read_bool(diagnostics, keys, "setup", true);
}

fc_md fc_md_read(fc_diagnostics *diagnostics, const fc_value *workload,
                 const fc_environment *environment, json_t *result)
{
    const fc_platform *platform = environment->platform;
    g_autoptr(fc_value) name = fc_value_scalar("lennard-jones", FC_NOWHERE);
    g_autoptr(fc_value) usual = fc_catalogue_load(diagnostics, FC_SYSTEM_FOLDER, name, "system");
    fc_read_keys(diagnostics, platform->md, "a platform's md", FC_MD_SYSTEM_KEYS);
    g_autoptr(fc_value) system = fc_value_merge(usual, platform->md);
    g_autoptr(fc_value) keys = fc_value_merge(system, workload);
    fc_read_required(diagnostics, workload, "atoms", "32000");
    int ranks = environment->placement->ranks;
    double atoms = round(read_positive(diagnostics, keys, "atoms"));
    fc_md self = {.density = read_positive(diagnostics, keys, "density"),
                  .skin = fc_read_quantity(diagnostics, keys, "skin", fc_parse_number, 0)};
    self.reach = read_positive(diagnostics, keys, "cutoff") + self.skin;
    read_schedule(diagnostics, keys, &self);
    if (fc_is_ok(diagnostics))
        cut(diagnostics, keys, atoms, ranks, &self);
    double ghosts = 0, own = atoms / ranks;
    for (int axis = 0; axis < 3 && fc_is_ok(diagnostics); axis++)
        for (int hop = 0; hop < fc_md_hops(&self, axis); hop++)
            ghosts += 2 * fc_md_slab_atoms(&self, axis, hop);
    read_costs(diagnostics, keys, own, ghosts, &self);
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
        2 * environment->placement->nodes > platform->nodes)
        fc_fail(diagnostics, fc_value_get(workload, "gpu_location")->at, FC_NO_NODES_FOR_GPUS);
    return self;
}
