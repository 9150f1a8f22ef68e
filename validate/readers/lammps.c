/* Reads LAMMPS's log or screen output. Each run is a curve of one sample, with its system. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "validate/readers/lines.h"

#define NUMBER "([-+0-9.e]+)"
#define POINT "\\(" NUMBER " " NUMBER " " NUMBER "\\)"

enum { MOST_REBUILD = 1000 };

typedef struct {
    fc_log log;
    double box[3], grid[3], reach, atoms, steps;
    double pair_s, neighbour_s, other_s; /* a rank's mean, for the whole run */
    bool checks, has_breakdown;
    int thermo_rows;
} reading;

static double number(const char *text)
{
    return g_ascii_strtod(text, NULL);
}

static void set_triple(const reading *self, const char *key, const double *triple)
{
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, self->log.at);
    for (int axis = 0; axis < 3; axis++)
        fc_value_append(list, NULL,
                        fc_value_scalar(fc_format_exact(triple[axis]).text, self->log.at));
    fc_value_set(&self->log.curve->workload, key, list);
}

static void set_number(const reading *self, fc_value **map, const char *key, double value,
                       const char *unit)
{
    g_autofree char *text = g_strconcat(fc_format_exact(value).text, unit, NULL);
    fc_value_set_text(map, key, text, self->log.curve->at);
}

static void begin_run(reading *self, GStrv loop)
{
    double ranks = number(loop[2]), volume = self->box[0] * self->box[1] * self->box[2];
    self->steps = number(loop[3]);
    self->atoms = number(loop[4]);
    self->pair_s = self->neighbour_s = self->other_s = 0;
    self->has_breakdown = false;
    self->log.curve = NULL;
    if (self->steps == 0 || self->atoms == 0)
        return;
    if (!(volume > 0 && self->reach > 0)) {
        fc_fail(self->log.diagnostics, self->log.at,
                "the log does not give the box and the ghost atom cutoff before this run; "
                "give the whole log");
        return;
    }
    fc_log_begin(&self->log, "md", NULL);
    fc_log_set_number(&self->log, "ranks", ranks);
    fc_log_add(&self->log, 0, number(loop[1]));
    fc_value **workload = &self->log.curve->workload;
    fc_value_set_text(workload, "kind", "md", self->log.at);
    fc_value_set_text(workload, "setup", "false", self->log.at);
    fc_value_set_text(workload, "check", self->checks ? "true" : "false", self->log.at);
    set_number(self, workload, "atoms", self->atoms, "");
    set_number(self, workload, "steps", self->steps, "");
    set_number(self, workload, "density", self->atoms / volume, "");
    set_number(self, workload, "cutoff", self->reach, "");
    set_number(self, workload, "skin", 0, "");
    set_number(self, workload, "thermo",
               self->thermo_rows > 2 ? floor(self->steps / (self->thermo_rows - 1)) : 0, "");
    set_triple(self, "box", self->box);
    if (self->grid[0] * self->grid[1] * self->grid[2] == ranks)
        set_triple(self, "grid", self->grid);
}

static void add_section(reading *self, const char *name, double mean_s)
{
    self->has_breakdown = true;
    if (fc_name_index(name, "pair bond kspace") >= 0)
        self->pair_s += mean_s;
    else if (fc_name_equal(name, "neigh"))
        self->neighbour_s += mean_s;
    else if (fc_name_index(name, "comm sync") < 0)
        self->other_s += mean_s;
    if (fc_name_equal(name, "kspace"))
        fc_warn(
            self->log.diagnostics, self->log.at,
            "the traffic of long-range forces is not modelled; their time counts as computation");
}

static void end_run(reading *self, double builds)
{
    fc_curve *curve = self->log.curve;
    double own = self->atoms / number(fc_curve_metadata(curve, "ranks")),
           rebuild = CLAMP(round(self->steps / builds), 1, MOST_REBUILD);
    set_number(self, &curve->workload, "rebuild", rebuild, "");
    if (self->has_breakdown) {
        set_number(self, &curve->costs, "pair_time", self->pair_s / own / self->steps, "s");
        set_number(self, &curve->costs, "neighbour_time",
                   self->neighbour_s / own / MAX(floor(self->steps / rebuild), 1), "s");
        set_number(self, &curve->costs, "other_time", self->other_s / own / self->steps, "s");
    }
    self->log.curve = NULL;
}

static void read_line(reading *self, const char *line)
{
    if (g_ascii_isdigit(line[strspn(line, " \t")]) && !strstr(line, " by ")) {
        self->thermo_rows++;
        return;
    }
    g_auto(GStrv) box = fc_log_match("box = " POINT " to " POINT, line),
                  grid = fc_log_match("(\\d+) by (\\d+) by (\\d+) MPI processor grid", line),
                  reach = fc_log_match("ghost atom cutoff = " NUMBER, line),
                  update = fc_log_match("^\\s*update.* check\\W+(yes|no)", line),
                  header = fc_log_match("^\\s*Step\\s", line),
                  loop = fc_log_match("Loop time of " NUMBER
                                      " on ([1-9]\\d*) procs for (\\d+) steps with (\\d+) atoms",
                                      line),
                  section = fc_log_match("^\\s*(\\w+)\\s*\\|[^|]*\\|\\s*" NUMBER "\\s*\\|", line),
                  builds = fc_log_match("Neighbor list builds = (\\d+)", line);
    for (int axis = 0; axis < 3; axis++) {
        self->box[axis] = box ? number(box[axis + 4]) - number(box[axis + 1]) : self->box[axis];
        self->grid[axis] = grid ? number(grid[axis + 1]) : self->grid[axis];
    }
    self->reach = reach ? number(reach[1]) : self->reach;
    self->checks = update ? fc_name_equal(update[1], "yes") : self->checks;
    self->thermo_rows *= !header;
    if (loop)
        begin_run(self, loop);
    else if (section && self->log.curve)
        add_section(self, section[1], number(section[2]));
    else if (builds && self->log.curve)
        end_run(self, number(builds[1]));
}

static bool recognise(const char *text)
{
    return strcasestr(text, "Loop time of ") && strcasestr(text, " procs for ");
}

static void read_runs(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    reading self = {.log = fc_log_open(diagnostics, path, text, curves)};
    for (const char *line; fc_is_ok(diagnostics) && (line = fc_log_line(&self.log));)
        read_line(&self, line);
    fc_log_close(&self.log);
}

const fc_log_format fc_log_lammps = {"LAMMPS", true, recognise, read_runs};
