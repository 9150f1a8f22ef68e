/* The rehearsals of one call on groups that are alike, and the choice of one to replay. */
#include "models/runtime/condensing/rehearsals.h"

#include <gsl/gsl_rstat.h>

#include "base/hash.h"

enum {
    MOST_KEPT = 256,       /* the one that was replayed longest ago makes way */
    MOST_BRACKETED = 32,   /* ranks; see `bracket` */
    REHEARSALS_IN_FIT = 4, /* by when a chaotic call has drifted apart */
    LEAST_SAMPLES = 8,
    MOST_SAMPLES = 2048,
};

/* The error of a mean is taken to lie within so many of its standard deviations. */
static const double DEVIATIONS = 4;

typedef enum { NOT_PROBED, STABLE, CHAOTIC } stability;

struct fc_rehearsals {
    int ranks;
    GPtrArray *kept;
    fc_rehearsal *together; /* in which all the ranks enter at once; NULL until it is needed */
    fc_rehearsal **late;    /* for each rank, the one in which it alone is late; likewise */
    uint64_t calls, made;
    stability stability;
    fc_ticks scatter; /* by which the probe moved the exits further than the entries */
    /* Of the sample: */
    GPtrArray *sample;
    gsl_rstat_workspace *durations;
    uint64_t next_sample; /* the call at which one is due, however good the sample seems */
};

static void free_rehearsal(void *memory)
{
    fc_rehearsal *self = memory;
    if (!self)
        return;
    g_free(self->entries);
    g_free(self->exits);
    g_free(self);
}

fc_rehearsals *fc_rehearsals_new(int ranks)
{
    fc_rehearsals *self = g_new(fc_rehearsals, 1);
    *self = (fc_rehearsals){.ranks = ranks,
                            .kept = g_ptr_array_new_with_free_func(free_rehearsal),
                            .sample = g_ptr_array_new_with_free_func(free_rehearsal),
                            .durations = gsl_rstat_alloc()};
    return self;
}

void fc_rehearsals_free(void *memory)
{
    fc_rehearsals *self = memory;
    g_ptr_array_unref(self->kept);
    g_ptr_array_unref(self->sample);
    free_rehearsal(self->together);
    for (int rank = 0; self->late && rank < self->ranks; rank++)
        free_rehearsal(self->late[rank]);
    g_free(self->late);
    gsl_rstat_free(self->durations);
    g_free(self);
}

/* With `entries` NULL, all the ranks enter together. */
static fc_rehearsal *rehearse(fc_rehearsals *self, const fc_rehearsal_request *request,
                              const fc_ticks *entries)
{
    fc_rehearsal *made = g_new0(fc_rehearsal, 1);
    made->entries =
        entries ? g_memdup2(entries, self->ranks * sizeof *entries) : g_new0(fc_ticks, self->ranks);
    made->exits = g_new0(fc_ticks, self->ranks);
    request->rehearse(request, ++self->made, made);
    for (int rank = 0; rank < self->ranks; rank++)
        made->duration = MAX(made->duration, made->exits[rank]);
    return made;
}

/* The largest difference of a rank's times. Stops looking once that is above `limit`. */
static fc_ticks distance(const fc_ticks *one, const fc_ticks *other, int ranks, fc_ticks limit)
{
    fc_ticks most = 0;
    for (int rank = 0; rank < ranks && most <= limit; rank++)
        most = MAX(most, fabs(one[rank] - other[rank]));
    return most;
}

/* Finds the kept rehearsal with the nearest entries, and moves it to the front. `rehearsal` is NULL
 * if none is near enough. The distance is the uncertainty, because in a stable call, if no
 * rank enters more than d earlier or later, none exits more than d earlier or later. */
static fc_replay find_nearest(fc_rehearsals *self, const fc_rehearsal_request *request,
                              double tolerance)
{
    fc_replay best = {.uncertainty = FC_NEVER};
    guint place = 0;
    for (guint i = 0; i < self->kept->len && best.uncertainty > 0; i++) {
        const fc_rehearsal *one = self->kept->pdata[i];
        fc_ticks limit = MIN(tolerance * MAX(one->duration, request->interval), best.uncertainty),
                 apart = distance(one->entries, request->entries, self->ranks, limit);
        if (apart <= limit) {
            best = (fc_replay){one, apart, apart > 0};
            place = i;
        }
    }
    if (place > 0)
        g_ptr_array_insert(self->kept, 0, g_ptr_array_steal_index(self->kept, place));
    return best;
}

static fc_replay rehearse_and_keep(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    if (self->kept->len == MOST_KEPT)
        g_ptr_array_set_size(self->kept, MOST_KEPT - 1);
    g_ptr_array_insert(self->kept, 0, rehearse(self, request, request->entries));
    return (fc_replay){self->kept->pdata[0], 0, false};
}

/* Most calls were entered that way the first time, and that rehearsal is then copied. */
static fc_rehearsal *rehearse_together(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    size_t bytes = self->ranks * sizeof(fc_ticks);
    g_autofree fc_ticks *at_once = g_malloc0(bytes);
    const fc_rehearsal *oldest = self->kept->pdata[self->kept->len - 1];
    if (distance(oldest->entries, at_once, self->ranks, 0) > 0)
        return rehearse(self, request, NULL);
    fc_rehearsal *copy = g_memdup2(oldest, sizeof *oldest);
    copy->entries = g_steal_pointer(&at_once);
    copy->exits = g_memdup2(oldest->exits, bytes);
    return copy;
}

/* Finds out whether the call is stable or chaotic: rehearses it with all ranks entering together,
 * and again with their entries nudged, and sees whether the difference grows beyond the tolerance.
 * In a large call the ranks of a node stay together, so that its channels can be folded. */
static void probe(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    static const double NUDGE = 0.001, GROWTH = 1.25;
    self->together = rehearse_together(self, request);
    fc_ticks nudge = fc_whole_ticks(NUDGE * self->together->duration) + 1;
    g_autofree fc_ticks *entries = g_new0(fc_ticks, self->ranks);
    for (int rank = 0; rank < self->ranks; rank++) {
        const fc_location *locations = request->group->placement.locations;
        int unit =
            request->group->takes_shortcuts ? locations[rank].node - locations[0].node : rank;
        entries[rank] =
            unit ? -fc_whole_ticks(nudge * (double)(fc_hash(0, unit) % 1024 + 1) / 1024) : 0;
    }
    fc_rehearsal *nudged = rehearse(self, request, entries);
    fc_ticks moved = distance(self->together->exits, nudged->exits, self->ranks, FC_NEVER);
    self->scatter = MAX(moved - GROWTH * nudge, 0);
    self->stability = self->scatter > request->tolerance * nudged->duration ? CHAOTIC : STABLE;
    free_rehearsal(nudged);
}

/* A rehearsal in which all ranks but `late` enter so early that they have done all they can. */
static const fc_rehearsal *with_late_rank(fc_rehearsals *self, const fc_rehearsal_request *request,
                                          int late)
{
    if (!self->late)
        self->late = g_new0(fc_rehearsal *, self->ranks);
    if (!self->late[late]) {
        g_autofree fc_ticks *entries = g_new(fc_ticks, self->ranks);
        for (int rank = 0; rank < self->ranks; rank++)
            entries[rank] = rank == late ? 0 : -2 * self->together->duration;
        self->late[late] = rehearse(self, request, entries);
    }
    return self->late[late];
}

/* A small group may be entered in thousands of ways. But no rank exits later than if all had
 * entered with the last, nor sooner than if only the last had been late, and the two are usually
 * close. */
static fc_replay bracket(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    int last = 0;
    fc_ticks skew = 0, width = 0;
    for (int rank = 0; rank < self->ranks; rank++) {
        last = request->entries[rank] > request->entries[last] ? rank : last;
        skew = MAX(skew, -request->entries[rank]);
    }
    const fc_rehearsal *earliest = skew > 0 ? with_late_rank(self, request, last) : self->together;
    for (int rank = 0; rank < self->ranks; rank++)
        width = MAX(width, fabs(self->together->exits[rank] - earliest->exits[rank]));
    return (fc_replay){self->together, MIN(width, skew), skew > 0};
}

/* The standard deviation of the call's duration. Rare interruptions may all have missed the sample,
 * so until it should have met several, their variance is added by Poisson's law. */
static fc_ticks deviation(const fc_rehearsals *self, const fc_noise *noise)
{
    const fc_rehearsal *first = self->sample->pdata[0];
    double each = noise->interval_s > 0 ? first->notes.cpu_s / noise->interval_s : 0,
           unseen = each * self->sample->len < LEAST_SAMPLES ? each : 0;
    return hypot(gsl_rstat_sd(self->durations), sqrt(unseen) * fc_to_ticks(noise->interruption_s));
}

/* How far the sample's mean may be from the true one. */
static fc_ticks bias(const fc_rehearsals *self, const fc_noise *noise)
{
    return DEVIATIONS * deviation(self, noise) / sqrt(self->sample->len);
}

/* Calls later in a step may be entered in other ways than the first, so sampling never stops; it
 * only becomes rarer. */
static bool needs_sample(const fc_rehearsals *self, const fc_rehearsal_request *request)
{
    /* A sample's cost grows with the square of its precision, so it may use more of the tolerance.
     * By the geometric mean, calls that take a share s of the run use a share sqrt(s) of that. */
    enum { LENIENCE = 4 };
    guint count = self->sample->len;
    if (count < LEAST_SAMPLES || self->calls >= self->next_sample)
        return true;
    fc_ticks mean = gsl_rstat_mean(self->durations),
             allowed = LENIENCE * request->tolerance * sqrt(mean * MAX(mean, request->interval));
    return count < MOST_SAMPLES && bias(self, request->noise) > allowed;
}

/* Even a call that is rehearsed here goes another way than it would in a run without shortcuts. */
static fc_replay draw_from_sample(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    fc_replay replay = {.is_estimate = !fc_noise_is_on(request->noise)};
    if (needs_sample(self, request)) {
        fc_rehearsal *sample = rehearse(self, request, request->entries);
        g_ptr_array_add(self->sample, sample);
        gsl_rstat_add(sample->duration, self->durations);
        self->next_sample = self->calls + self->calls / 4 + 1;
        replay.rehearsal = sample;
    } else {
        replay.rehearsal = self->sample->pdata[fc_hash(0, self->calls) % self->sample->len];
        replay.uncertainty = bias(self, request->noise);
    }
    replay.uncertainty += DEVIATIONS * deviation(self, request->noise) / sqrt(request->calls);
    return replay;
}

fc_replay fc_rehearsals_choose(fc_rehearsals *self, const fc_rehearsal_request *request)
{
    self->calls++;
    if (fc_noise_is_on(request->noise))
        return draw_from_sample(self, request);
    fc_replay found = find_nearest(self, request, 0);
    if (found.rehearsal)
        return found;
    if (request->is_for_fit && self->made >= REHEARSALS_IN_FIT)
        return (fc_replay){self->kept->pdata[0], 0, false};
    if (request->insists || request->is_for_fit || self->kept->len == 0)
        return rehearse_and_keep(self, request);
    if (self->stability == NOT_PROBED)
        probe(self, request);
    if (self->stability == CHAOTIC)
        return request->calls >= FC_LEAST_SAMPLED_CALLS ? draw_from_sample(self, request)
                                                        : rehearse_and_keep(self, request);
    found = find_nearest(self, request, request->tolerance);
    if (!found.rehearsal && self->ranks > MOST_BRACKETED)
        return rehearse_and_keep(self, request);
    found = found.rehearsal ? found : bracket(self, request);
    found.uncertainty += self->scatter;
    return found;
}
