/* Thins an all-to-all whose messages are all posted at once.
 *
 * The ranks on each NIC are cut into groups of k. A rank's k messages to a group on another node
 * take the same route at nearly the same time, so it sends only one of them, to the rank that has
 * its own place in that group. That message has k times the bytes on the wire, and k times the
 * costs at both ends. So every link and every CPU has as much work as before, and every flow on the
 * network the same weight as any other. Messages inside a node are all sent.
 *
 * What changes is the grain of the work, and the error grows in proportion to k - 1. The first
 * attempt has the largest k, and serves only to measure that. */
#include "models/collective/patterns.h"
#include "models/platform/fabric.h"
#include "models/runtime/collective/state.h"

/* The solver's batching may use up the other half of the tolerance. */
static const double SHARE_OF_TOLERANCE = 0.5;

/* The uncertainty is this multiple of the error that is expected. */
static const double MARGIN = 2;

static bool posts_all_at_once(const fc_plan *plan)
{
    return plan->method.algorithm->step == fc_alltoall_linear_step &&
           plan->method.window >= plan->call.ranks - 1;
}

static int greatest_common_divisor(int a, int b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

/* How the ranks lie on the NICs. */
typedef struct {
    int divisor; /* the largest k that cuts the ranks of every NIC into whole groups */
    int most;    /* ranks on a NIC */
    int stride;  /* the largest step from one rank of a NIC to its next */
} crowding;

/* Also numbers the ranks on each NIC from 0. */
static crowding survey_nics(const fc_fabric *fabric, int *numbers)
{
    const fc_node *node = &fabric->platform->node;
    size_t nics = (size_t)fabric->platform->nodes * node->nics;
    g_autofree int *counts = g_new0(int, nics), *last_ranks = g_new0(int, nics);
    crowding found = {0};
    for (int rank = 0; rank < fabric->ranks; rank++) {
        fc_location at = fabric->locations[rank];
        size_t nic = (size_t)at.node * node->nics + node->nic_of_slot[at.slot];
        numbers[rank] = counts[nic]++;
        found.most = MAX(found.most, counts[nic]);
        found.stride = MAX(found.stride, numbers[rank] ? rank - last_ranks[nic] : 1);
        last_ranks[nic] = rank;
    }
    for (size_t nic = 0; nic < nics; nic++)
        found.divisor = greatest_common_divisor(counts[nic], found.divisor);
    return found;
}

/* The error to expect for each unit of k - 1. A message goes up to `stride` places earlier or later
 * in its sender's order for each, and a place is worth what a message costs its two CPUs, and the
 * NIC's gap for all the ranks that share it. A handshake doubles the overheads. */
static double grain_s(const fc_plan *plan, const fc_connection_profile *profile, crowding nics)
{
    uint64_t bytes = fc_parcel(&plan->call, 0, 0).bytes;
    fc_link_range costs = fc_profile_costs(profile, bytes);
    double overhead_s = costs.send_overhead_s + costs.receive_overhead_s;
    double place_s =
        overhead_s + 2 * (double)bytes * costs.overhead_s_per_byte + nics.most * costs.gap_s;
    const fc_registration *pinning = &profile->registration;
    if (!fc_profile_is_eager(profile, bytes))
        place_s +=
            overhead_s +
            (pinning->cache ? 0 : 2 * (pinning->fixed_s + (double)bytes * pinning->s_per_byte));
    return nics.stride * place_s;
}

/* The largest k below `above` that divides `divisor`, and has an uncertainty of at most
 * `allowed_s`. At least 1. */
static int finer_factor(int divisor, int above, double slope_s, double allowed_s)
{
    int factor = above - 1;
    while (factor > 1 && (divisor % factor || MARGIN * slope_s * (factor - 1) > allowed_s))
        factor--;
    return MAX(factor, 1);
}

/* The k of this attempt. The first is of no use unless a finer one can follow. */
static int choose_factor(const fc_abridging *history, int divisor, double tolerance)
{
    if (history->factor == 0)
        return finer_factor(divisor, divisor, 0, 0) > 1 ? divisor : 1;
    return finer_factor(divisor, history->factor, history->slope_s,
                        SHARE_OF_TOLERANCE * tolerance * history->time_s);
}

static int factor_of_attempt(const fc_plan *plan, const fc_fabric *fabric,
                             const fc_abridging *history, double tolerance)
{
    if (!posts_all_at_once(plan) || plan->reach != FC_ACROSS_NETWORK ||
        !fc_fabric_routes_by_nics(fabric))
        return 1;
    g_autofree int *numbers = g_new(int, fabric->ranks);
    return choose_factor(history, survey_nics(fabric, numbers).divisor, tolerance);
}

int fc_thinning_foresee(const fc_plan *plan, const fc_fabric *fabric, const fc_abridging *history,
                        double tolerance)
{
    int factor = factor_of_attempt(plan, fabric, history, tolerance);
    return history->factor ? factor : finer_factor(factor, factor, 0, 0);
}

bool fc_thinning_take(fc_calls *calls, const fc_prepared_call *call, fc_fabric *fabric,
                      fc_abridging *history)
{
    int factor = factor_of_attempt(call->plan, fabric, history, calls->program->tolerance);
    if (factor == 1)
        return false;
    g_autofree int *places = g_new(int, fabric->ranks);
    crowding nics = survey_nics(fabric, places);
    fc_connection_profile *profile = &fabric->mpi_profiles.network;
    fc_op corrected = {.correction = call->correction};
    history->slope_s = MAX(history->slope_s, fc_corrected(calls->program, &corrected,
                                                          grain_s(call->plan, profile, nics)));
    for (int rank = 0; rank < fabric->ranks; rank++)
        places[rank] %= factor;
    calls->thinning = (fc_thinning){factor, g_steal_pointer(&places)};
    profile->further_messages = factor - 1;
    return true;
}

void fc_thinning_apply(fc_calls *calls, int rank)
{
    const int *places = calls->thinning.places;
    fc_step *step = &calls->step;
    int kept = 0;
    for (int i = 0; i < step->count; i++) {
        fc_message message = step->messages[i];
        if (places[message.peer] == places[rank] ||
            !fc_calls_crosses_network(calls, rank, message.peer)) {
            step->messages[kept++] = message;
        } else if (message.action == FC_SEND) {
            calls->program->skipped.messages++;
            calls->program->skipped.network_bytes += (double)message.bytes;
        }
    }
    step->count = kept;
}

double fc_thinning_audit(const fc_calls *calls, fc_abridging *history, double time_s)
{
    int factor = calls->thinning.factor, coarser = history->factor;
    if (coarser)
        history->slope_s =
            MAX(history->slope_s, fabs(history->time_s - time_s) / (coarser - factor));
    history->factor = factor;
    history->time_s = time_s;
    double uncertainty = time_s > 0 ? MARGIN * history->slope_s * (factor - 1) / time_s : 0;
    return coarser && uncertainty <= SHARE_OF_TOLERANCE * calls->program->tolerance ? uncertainty
                                                                                    : INFINITY;
}
