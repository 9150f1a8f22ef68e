/* Explains the bad runs, which are the slow and the failed ones, by as few parts as it can. Bad
 * runs also occur at random, so a part is named only if chance is unlikely to have given it so
 * many. */
#include "validate/diagnose/suspects.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A broken part spoils at least the first share of its runs, and one that fails now and then the
 * second. */
static const double BROKEN_SHARE = 0.75, FLAKY_SHARE = 0.25;

/* The chance that is allowed of naming any sound part as broken, or as flaky. */
static const double BROKEN_CHANCE = 0.05, FLAKY_CHANCE = 0.005;

/* One run alone accuses a host only if it failed, or was this much slower than its peers. */
static const double CLEARLY_SLOW = 1.3;

typedef enum { GOOD, BAD, UNKNOWN } state;

typedef struct {
    const fc_run_kind *kind;
    GPtrArray *parts;
    state *states;    /* by run */
    GPtrArray *named; /* of the parts */
    guint *excuses;   /* by run: how many of those it went through */
} search;

typedef struct {
    int bad, runs;
} tally;

static guint run_of(const fc_used_part *part, guint index)
{
    return g_array_index(part->runs, guint, index);
}

static void set_named(const search *self, const fc_used_part *part, bool is_named)
{
    for (guint i = 0; i < part->runs->len; i++)
        self->excuses[run_of(part, i)] += is_named ? 1 : -1;
    if (is_named)
        g_ptr_array_add(self->named, (void *)part);
    else
        g_ptr_array_remove(self->named, (void *)part);
}

/* Of a part's runs, or with NULL of all, those that no named part explains. */
static tally count(const search *self, const fc_used_part *part)
{
    tally found = {0};
    for (guint i = 0; i < (part ? part->runs->len : self->kind->runs->len); i++) {
        guint run = part ? run_of(part, i) : i;
        bool counts = self->excuses[run] == 0 && self->states[run] != UNKNOWN;
        found.runs += counts;
        found.bad += counts && self->states[run] == BAD;
    }
    return found;
}

/* The chance that some part has so many bad runs, if runs go bad as often as the others did. */
static double chance_of(const search *self, const fc_used_part *part)
{
    tally own = count(self, part), all = count(self, NULL);
    if (own.bad == 0 || own.runs == all.runs)
        return 1;
    double rate = (all.bad - own.bad + 0.25) / (all.runs - own.runs + 1);
    return self->parts->len * gsl_cdf_binomial_Q((unsigned)own.bad - 1, rate, (unsigned)own.runs);
}

/* The part that explains most, among those with that share of bad runs. Ties go to the smaller
 * part. */
static const fc_used_part *best_part(const search *self, double share, int least_bad)
{
    const fc_used_part *best = NULL;
    double most = 0;
    int all_runs = count(self, NULL).runs;
    for (guint i = 0; i < self->parts->len; i++) {
        const fc_used_part *part = self->parts->pdata[i];
        tally own = count(self, part);
        double score = own.bad * pow((double)own.bad / MAX(own.runs, 1), 3);
        if (own.bad < least_bad || own.bad < share * own.runs || own.runs == all_runs)
            continue;
        if (!best || score > most || (score == most && part->kind < best->kind)) {
            best = part;
            most = score;
        }
    }
    return best;
}

/* All the candidates are named first, so that one broken part does not make bad runs look common.
 * Then the least sure is dropped, until all are sure. */
static void name_broken_parts(const search *self)
{
    for (const fc_used_part *part; (part = best_part(self, BROKEN_SHARE, 2));)
        set_named(self, part, true);
    while (self->named->len) {
        const fc_used_part *weakest = NULL;
        double most = BROKEN_CHANCE;
        for (guint i = self->named->len; i > 0; i--) { /* each goes from the front to the back */
            const fc_used_part *part = self->named->pdata[0];
            set_named(self, part, false);
            double chance = chance_of(self, part);
            set_named(self, part, true);
            weakest = chance > most ? part : weakest;
            most = MAX(most, chance);
        }
        if (!weakest)
            return;
        set_named(self, weakest, false);
    }
}

static void name_flaky_parts(const search *self)
{
    for (const fc_used_part *part;
         (part = best_part(self, FLAKY_SHARE, 3)) && chance_of(self, part) < FLAKY_CHANCE;)
        set_named(self, part, true);
}

/* Where hosts have few runs each, chance cannot be ruled out. A host is then named if none of its
 * runs was good, and no more than one other host of such a run could be to blame. */
static void name_uncleared_hosts(const search *self)
{
    g_autofree int *uncleared = g_new0(int, self->kind->runs->len);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new(), found = g_ptr_array_new();
    tally all = count(self, NULL);
    for (guint i = 0; i < self->parts->len && all.bad < all.runs; i++) {
        fc_used_part *part = self->parts->pdata[i];
        tally own = count(self, part);
        if (part->kind != FC_PART_HOST || own.runs == 0 || own.bad < own.runs)
            continue;
        g_ptr_array_add(hosts, part);
        for (guint j = 0; j < part->runs->len; j++)
            uncleared[run_of(part, j)]++;
    }
    for (guint i = 0; i < hosts->len; i++) {
        const fc_used_part *part = hosts->pdata[i];
        bool is_accused = false;
        for (guint j = 0; j < part->runs->len; j++) {
            guint number = run_of(part, j);
            const fc_peer *run = fc_peer_at(self->kind, number);
            is_accused |= self->excuses[number] == 0 && uncleared[number] <= 2 &&
                          (run->curve->failure || run->relative >= CLEARLY_SLOW ||
                           (run->is_slow && (run->hosts->len == 1 || part->runs->len > 1)));
        }
        if (is_accused)
            g_ptr_array_add(found, (void *)part);
    }
    for (guint i = 0; i < found->len; i++)
        set_named(self, found->pdata[i], true);
}

/* Slow runs between two groups are explained by the groups. */
static void set_states(const search *self, const int *groups)
{
    for (guint i = 0; i < self->kind->runs->len; i++) {
        const fc_peer *run = fc_peer_at(self->kind, i);
        bool is_pair = groups && run->hosts->len == 2;
        int a = is_pair ? groups[fc_peer_host(run, 0)] : -1,
            b = is_pair ? groups[fc_peer_host(run, 1)] : -1;
        self->states[i] = run->curve->failure || (run->is_slow && (a < 0 || b < 0 || a == b)) ? BAD
                          : run->relative > 0                                                 ? GOOD
                                              : UNKNOWN;
    }
}

static void name_parts(const search *self, const int *groups)
{
    while (self->named->len)
        set_named(self, self->named->pdata[0], false);
    set_states(self, groups);
    name_broken_parts(self);
    name_flaky_parts(self);
    name_uncleared_hosts(self);
}

static bool have_same_runs(const fc_used_part *one, const fc_used_part *other)
{
    return one->runs->len == other->runs->len &&
           !memcmp(one->runs->data, other->runs->data, one->runs->len * sizeof(guint));
}

/* "of its 16 runs, 4 were slow (5.9 times the usual time) and 8 failed". Returns the loss. */
static double say_runs(const search *self, const fc_used_part *part, GString *text)
{
    g_autofree double *factors = g_new(double, part->runs->len);
    guint slow = 0, failed = 0, runs = part->runs->len;
    double loss = 0;
    for (guint i = 0; i < runs; i++) {
        const fc_peer *run = fc_peer_at(self->kind, run_of(part, i));
        if (run->curve->failure)
            failed++;
        else if (run->is_slow)
            factors[slow++] = run->relative;
        loss += run->curve->failure ? 1 : run->is_slow ? 1 - 1 / run->relative : 0;
    }
    if (runs == 1)
        g_string_append(text, "its only run");
    else
        g_string_append_printf(text, "of its %u runs, %u", runs, slow ? slow : failed);
    if (slow)
        g_string_append_printf(text, " %s slow (%.2f times the usual time)",
                               slow == 1 ? "was" : "were", gsl_stats_median(factors, 1, slow));
    if (slow && failed)
        g_string_append_printf(text, " and %u", failed);
    g_string_append(text, failed ? " failed" : "");
    return loss / runs;
}

static json_t *describe(const search *self, const fc_machine *machine, const fc_used_part *part)
{
    enum { MOST_OTHERS = 2 };
    g_autoptr(GString) reason = g_string_new(NULL);
    double loss = say_runs(self, part, reason);
    g_autofree char *place =
        part->kind == FC_PART_HOST ? fc_parts_locate(machine, part->name) : NULL;
    if (place)
        g_string_append_printf(reason, "; %s", place);
    for (guint i = 0, others = 0; i < self->parts->len && others < MOST_OTHERS; i++) {
        const fc_used_part *other = self->parts->pdata[i];
        if (other != part && (other->kind == FC_PART_HOST) == (part->kind == FC_PART_HOST) &&
            have_same_runs(part, other))
            g_string_append_printf(
                reason, others++ ? " or %s" : "; the logs cannot tell it from %s", other->name);
    }
    return json_pack("{sososf}", part->kind == FC_PART_HOST ? "host" : "part",
                     fc_json_text(part->name), "reason", fc_json_text(reason->str), "loss", loss);
}

int fc_suspects_find(const fc_peers *peers, const fc_run_kind *kind, const fc_machine *machine,
                     const int *groups, json_t *suspects, json_t *parts)
{
    g_autofree state *states = g_new0(state, kind->runs->len);
    g_autofree guint *excuses = g_new0(guint, kind->runs->len);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    search self = {kind, NULL, states, named, excuses};
    set_states(&self, NULL);
    if (count(&self, NULL).bad == 0)
        return 0;
    g_autoptr(GPtrArray) used = self.parts = fc_parts_used(peers, kind, machine);
    name_parts(&self, NULL);
    bool blames_fabric = false;
    for (guint i = 0; i < named->len; i++)
        blames_fabric |= ((const fc_used_part *)named->pdata[i])->kind != FC_PART_HOST;
    if (groups && !blames_fabric)
        name_parts(&self, groups);
    for (guint i = 0; i < named->len; i++) {
        const fc_used_part *part = named->pdata[i];
        json_array_append_new(part->kind == FC_PART_HOST ? suspects : parts,
                              describe(&self, machine, part));
    }
    return count(&self, NULL).bad;
}
