/* Decides whether a log's latency, bandwidth and middle sizes are normal. */
#include "validate/diagnose/aspects.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/collective/collective.h"

/* Bandwidth may lie this much beyond its range, by which two healthy sets of hosts differ. */
static const double BETWEEN_HOSTS = 1.05;

/* The commonest faults halve a link's rate, so that must never pass, however wide the range.
 * Presets do not know a network well enough to call it slow before it is halfway to that, at the
 * root of 2. */
static const double MOST_ON_WIRE = 1.75, LEAST_ON_UNKNOWN_NETWORK = 1.41;

/* A well-tuned machine beats the typical one by this much. */
static const double FASTER_THAN_PRESETS = 0.8;

/* One healthy run in five lies outside a range, and a log has many sizes. So where software sets
 * the time, the ends of the range are raised to this power, and are at least a factor away. */
static const double SOFTWARE_POWER = 1.5, LEAST_CALIBRATED_FACTOR = 1.5, LEAST_PRESETS_FACTOR = 2;

/* The share of the time that the NICs must need, for them to count as its limit. */
static const double WIRE_SHARE = 0.7;

/* Bandwidth is judged on up to three sizes. The middle sizes are
 * off if three in a row are, since libraries have bad sizes where they switch protocols. */
enum { BANDWIDTH_SIZES = 3, MIDDLE_RUN = 3 };

fc_aspect fc_regime_of(bool is_nccl, bool is_paired, double bytes, double total_bytes, int ranks)
{
    /* NCCL's pipeline is full once each rank's share fills a channel's buffer of 4 MiB. */
    if (is_nccl && !is_paired)
        return total_bytes >= MAX(ranks, 8) * (double)(4 << 20) ? FC_BANDWIDTH
               : total_bytes <= 64 << 10                        ? FC_LATENCY
                                                                : FC_MIDDLE;
    return bytes >= (is_nccl     ? 4 << 20
                     : is_paired ? 64 << 10
                                 : 256 << 10)
               ? FC_BANDWIDTH
           : bytes <= 1 << 10 ? FC_LATENCY
                              : FC_MIDDLE;
}

static const fc_collective *collective_of(const json_t *point)
{
    return fc_collective_find(fc_json_get_text(point, "collective"));
}

fc_circumstances fc_reading_circumstances(const json_t *point)
{
    const json_t *own = json_object_get(point, "circumstances");
    fc_circumstances circumstances = fc_circumstances_of(own ? own : point);
    if (!circumstances.kind) {
        const fc_collective *collective = collective_of(point);
        circumstances.kind = g_intern_string("mpi");
        circumstances.is_collective = !collective || !collective->paired;
        circumstances.network_share = 1;
    }
    return circumstances;
}

static fc_range software_range(const fc_spread *spread, const fc_circumstances *circumstances)
{
    fc_range range = fc_spread_range(spread, circumstances);
    double least =
        circumstances->basis == FC_PRESETS ? LEAST_PRESETS_FACTOR : LEAST_CALIBRATED_FACTOR;
    return (fc_range){MIN(pow(range.low, SOFTWARE_POWER), 1 / least),
                      MAX(pow(range.high, SOFTWARE_POWER), least)};
}

/* A range widens with the job, since large jobs meet bad links and congestion. Those are what is
 * being looked for, so bandwidth is held to the range of a job of the measured scale. */
static fc_range bandwidth_range(const fc_spread *spread, fc_circumstances circumstances,
                                bool is_wire_bound)
{
    if (!is_wire_bound && circumstances.basis == FC_PRESETS)
        return software_range(spread, &circumstances);
    circumstances.doublings = 0;
    circumstances.is_near_switch = circumstances.is_latency_bound = false;
    fc_range range = fc_spread_range(spread, &circumstances);
    double least = circumstances.basis == FC_PRESETS && circumstances.network_share > 0
                       ? LEAST_ON_UNKNOWN_NETWORK
                       : 1;
    return (fc_range){
        MIN(range.low / BETWEEN_HOSTS, circumstances.basis == FC_PRESETS ? FASTER_THAN_PRESETS : 1),
        CLAMP(range.high * BETWEEN_HOSTS, least, MOST_ON_WIRE)};
}

fc_reading fc_reading_of(const json_t *point, const fc_spread *spread)
{
    fc_circumstances circumstances = fc_reading_circumstances(point);
    const fc_collective *collective = collective_of(point);
    bool is_nccl = g_str_equal(circumstances.kind, "nccl"),
         is_paired = !circumstances.is_collective;
    int ranks = (int)fc_json_get_number(point, "ranks");
    double bytes = fc_json_get_number(point, "bytes"),
           total_bytes = bytes * (collective && collective->size == FC_SIZE_BLOCK ? ranks : 1);
    /* NCCL and a pair over RDMA can fill their links. Sockets and MPI's collectives also copy. */
    bool is_wire_bound = circumstances.network_share >= WIRE_SHARE ||
                         (!circumstances.has_unmeasured_sockets &&
                          (is_nccl || (is_paired && fc_json_get_number(point, "nodes") > 1)));
    /* A stream's small sizes show the rate of messages, which differs between CPUs as a
     * collective's costs do. */
    fc_circumstances of_software = circumstances;
    of_software.is_collective |= collective == &fc_collectives[FC_STREAM];
    return (fc_reading){bytes,
                        fc_json_get_number(point, "measured_s") /
                            fc_json_get_number(point, "predicted_s"),
                        fc_regime_of(is_nccl, is_paired, bytes, total_bytes, ranks),
                        is_wire_bound,
                        bandwidth_range(spread, circumstances, is_wire_bound),
                        .normal_otherwise = software_range(spread, &of_software)};
}

static void assign_aspects(fc_reading *readings, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, readings[i].bytes);
    for (size_t i = count, taken = 0; i-- > 0;) {
        fc_reading *one = &readings[i];
        bool is_top = one->regime == FC_BANDWIDTH && one->bytes * FC_BANDWIDTH_SPAN >= largest &&
                      (taken++ < BANDWIDTH_SIZES || one->bytes == largest);
        one->aspect = is_top ? FC_BANDWIDTH : one->regime == FC_LATENCY ? FC_LATENCY : FC_MIDDLE;
        one->normal = is_top ? one->normal_for_bandwidth : one->normal_otherwise;
        one->is_off = false;
    }
}

/* The logarithm of how far it lies beyond what is normal; negative inside. */
static double excess(const fc_reading *one, fc_standing side)
{
    return side == FC_SLOWER ? log(one->factor / one->normal.high)
                             : log(one->normal.low / one->factor);
}

static bool mark_runs(const GPtrArray *own, fc_standing side)
{
    bool any = false;
    for (guint i = 0, run = 0; i < own->len; i++) {
        run = excess(own->pdata[i], side) > 0 ? run + 1 : 0;
        for (guint back = 0; run >= MIN(MIDDLE_RUN, own->len) && back < MIN(run, MIDDLE_RUN);
             back++)
            any = ((fc_reading *)own->pdata[i - back])->is_off = true;
    }
    return any;
}

static bool mark_by_median(const GPtrArray *own, fc_standing side)
{
    g_autofree double *excesses = g_new(double, own->len);
    for (guint i = 0; i < own->len; i++)
        excesses[i] = excess(own->pdata[i], side);
    bool is_off = gsl_stats_median(excesses, 1, own->len) > 0;
    for (guint i = 0; is_off && i < own->len; i++)
        ((fc_reading *)own->pdata[i])->is_off = excess(own->pdata[i], side) > 0;
    return is_off;
}

static fc_finding judge(const GPtrArray *own, fc_aspect aspect, bool is_whole_log)
{
    if (own->len == 0)
        return (fc_finding){FC_NOT_MEASURED, 0, 0};
    bool (*mark)(const GPtrArray *, fc_standing) = aspect == FC_MIDDLE ? mark_runs : mark_by_median;
    bool is_lone_size = aspect == FC_MIDDLE && own->len == 1 && !is_whole_log;
    if (is_lone_size && excess(own->pdata[0], FC_SLOWER) > 0) /* it may be one of those bad sizes */
        return (fc_finding){FC_NOT_MEASURED, 0, 0};
    fc_standing standing = is_lone_size           ? FC_NORMAL
                           : mark(own, FC_SLOWER) ? FC_SLOWER
                           : mark(own, FC_FASTER) ? FC_FASTER
                                                  : FC_NORMAL;
    g_autofree double *factors = g_new(double, own->len), *limits = g_new(double, own->len);
    size_t count = 0;
    for (guint i = 0; i < own->len; i++) {
        const fc_reading *one = own->pdata[i];
        if (standing != FC_NORMAL && !one->is_off)
            continue;
        factors[count] = one->factor;
        limits[count++] = standing == FC_FASTER ? one->normal.low : one->normal.high;
    }
    return (fc_finding){standing, gsl_stats_median(factors, 1, count),
                        gsl_stats_median(limits, 1, count)};
}

/* Where bandwidth is off, so are the other sizes that it limits, and they are no second finding. */
static void extend_bandwidth(fc_reading *readings, size_t count, fc_standing side)
{
    for (size_t i = 0; i < count && (side == FC_SLOWER || side == FC_FASTER); i++) {
        fc_reading *one = &readings[i];
        if (one->regime != FC_BANDWIDTH)
            continue;
        one->aspect = FC_BANDWIDTH;
        one->normal = one->normal_for_bandwidth;
        one->is_off = excess(one, side) > 0;
    }
}

void fc_aspects_judge(fc_reading *readings, size_t count, fc_finding *findings)
{
    assign_aspects(readings, count);
    for (fc_aspect aspect = 0; aspect < FC_ASPECT_COUNT; aspect++) {
        if (aspect == FC_MIDDLE)
            extend_bandwidth(readings, count, findings[FC_BANDWIDTH].standing);
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (size_t i = 0; i < count; i++)
            if (readings[i].aspect == aspect)
                g_ptr_array_add(own, &readings[i]);
        findings[aspect] = judge(own, aspect, own->len == count);
    }
}

bool fc_findings_have(const fc_finding *findings, fc_standing standing)
{
    bool found = false;
    for (int i = 0; i < FC_ASPECT_COUNT; i++)
        found |= findings[i].standing == standing;
    return found;
}
