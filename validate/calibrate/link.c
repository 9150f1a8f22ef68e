/* Fits a link's LogGP parameters, by size range, to ping-pongs, streams and overheads.
 *
 * The ping-pong gives the size ranges, and in each a line of time against size. A stream shows for
 * how much of that time a message occupies the sender. Streams of several pairs show for how much
 * it occupies the NIC. This file chooses the parameters and their starting values; fit.c refines
 * them. */
#include "base/limits.h"
#include "base/names.h"
#include "validate/calibrate/segments.h"
#include "validate/calibrate/stage.h"

#define ASK_PINGPONG "a ping-pong at more sizes (osu_latency, or fabricast-measure pingpong)"
#define ASK_STREAM "a stream of messages (osu_bw, or fabricast-measure loggp)"
#define ASK_MORE "the ping-pong and the stream again, with more repetitions"
#define ASK_LARGER "a ping-pong up to 16 MiB"
#define ASK_TWO_WAY "a stream in both directions at once (osu_bibw)"

/* A term below this share of a time cannot be told from noise. */
static const double VISIBLE = 0.05;
enum { LONG_MESSAGE_BYTES = 1 << 20 };
/* A core copies faster than this, so a slower socket is held back by the wire. */
static const double SLOWEST_COPY_Bps = 1e9;
/* One stream that gets this share of the wire shows that several would fill it. */
static const double FILLS_WIRE = 0.8;

typedef struct {
    fc_calibration *calibration;
    const fc_link *link;
    const char *key;
    bool is_internal;
    bool is_copied; /* the CPU copies messages of every size: shared memory or sockets */
    int stripes, nics;
    double route_s;              /* the latency of the switch between the nodes */
    GArray *pingpongs, *streams; /* the samples of one pair */
    bool has_overheads, has_pairs, below_mpi;
    double fastest_Bps; /* the highest rate seen on one NIC, in one direction */
    double two_way_Bps; /* the same while both directions were busy */
    GArray *parameters;
    uint64_t largest_bytes, eager_limit_bytes;
} link_fit;

static void survey(link_fit *self, const fc_curve *curve)
{
    const char *algorithm = fc_curve_metadata(curve, "algorithm");
    bool is_stream = fc_collective_id_of(fc_curve_collective(curve)) == FC_STREAM;
    int pairs = MAX(fc_curve_ranks(curve) / 2, 1);
    self->has_overheads |= fc_curve_is_overhead(curve);
    self->has_pairs |= pairs > 1;
    self->below_mpi |= curve->below_mpi;
    if (fc_curve_is_overhead(curve))
        return;
    bool is_two_way =
        is_stream && algorithm && fc_name_index(algorithm, "two-way bidirectional") >= 0;
    if (pairs == 1 && !is_two_way)
        g_array_append_vals(is_stream ? self->streams : self->pingpongs, curve->samples->data,
                            curve->samples->len);
    for (guint i = 0; i < curve->samples->len; i++) {
        fc_sample sample = fc_curve_sample(curve, i);
        double rate_Bps = pairs * fc_link_wire_bytes(self->link, sample.bytes) / sample.time_s;
        rate_Bps /= MIN(pairs * self->stripes, self->nics);
        self->largest_bytes = MAX(self->largest_bytes, sample.bytes);
        self->fastest_Bps = MAX(self->fastest_Bps, rate_Bps);
        if (is_two_way && sample.bytes >= LONG_MESSAGE_BYTES)
            self->two_way_Bps = MAX(self->two_way_Bps, rate_Bps);
    }
}

/* Without a ping-pong there is one range, with the link's present latency and the measured rate. */
static GArray *find_ranges(const link_fit *self)
{
    if (self->pingpongs->len)
        return fc_segments_find(self->pingpongs);
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(fc_segment));
    const fc_link_range *costs = &self->link->ranges[0];
    fc_segment whole = {0, FC_MAX_MESSAGE_BYTES,
                        costs->latency_s + costs->send_overhead_s + costs->receive_overhead_s +
                            self->route_s,
                        1 / self->fastest_Bps};
    return g_array_append_val(segments, whole);
}

/* A handshake adds two small messages. So rendezvous begins with the first range whose fixed cost
 * is nearly three times that of the smallest messages. */
static void find_eager_limit(link_fit *self, const GArray *segments)
{
    const fc_segment *all = (const fc_segment *)(void *)segments->data;
    g_autofree char *key = g_strconcat(self->key, ".eager_limit", NULL);
    self->eager_limit_bytes = self->link->eager_limit_bytes;
    if (self->pingpongs->len == 0 || self->below_mpi || self->eager_limit_bytes == UINT64_MAX)
        return;
    guint first = 1;
    while (first < segments->len && all[first].fixed_s < 2.5 * all[0].fixed_s)
        first++;
    uint64_t least = all[first - 1].last_bytes,
             most = first < segments->len ? all[first].first_bytes - 1 : UINT64_MAX;
    self->eager_limit_bytes = CLAMP(self->eager_limit_bytes, least, most);
    fc_calibration_note(self->calibration, &(fc_parameter){.key = key,
                                                           .unit = FC_IN_BYTES,
                                                           .value = (double)self->eager_limit_bytes,
                                                           .advice = ASK_PINGPONG,
                                                           .low = (double)least,
                                                           .high = (double)most,
                                                           .is_determined = first < segments->len});
}

/* The streams' least time for a message and for a byte, within a range. Infinite if it has none. */
static fc_segment stream_in(const link_fit *self, fc_scope range)
{
    fc_segment least = {.fixed_s = INFINITY, .s_per_byte = INFINITY};
    for (guint i = 0; i < self->streams->len; i++) {
        fc_sample sample = g_array_index(self->streams, fc_sample, i);
        if (sample.bytes < range.from_bytes ||
            (range.below_bytes && sample.bytes >= range.below_bytes))
            continue;
        least.fixed_s = MIN(least.fixed_s, sample.time_s);
        least.s_per_byte = MIN(least.s_per_byte, sample.time_s / (double)MAX(sample.bytes, 1));
    }
    return least;
}

static void add(const link_fit *self, guint range, const char *name, fc_parameter parameter)
{
    parameter.from_bytes = parameter.scope.from_bytes;
    fc_parameters_add(self->parameters, parameter, "%s.ranges.%u.%s", self->key, range, name);
}

/* Adds a range's costs for a byte. For eager messages, a stream's time for a byte is the CPU's
 * copying, `overhead_per_byte`; otherwise it is the `bandwidth`. What the ping-pong takes beyond
 * that is overlapped in a stream, and becomes `latency_per_byte`. */
static void add_rates(const link_fit *self, guint index, fc_segment line, fc_scope range,
                      double wire_Bps)
{
    fc_segment stream = stream_in(self, range);
    bool is_eager = line.first_bytes <= self->eager_limit_bytes,
         has_stream = isfinite(stream.fixed_s);
    double last_bytes = (double)line.last_bytes,
           slope = MAX(line.s_per_byte, 1 / wire_Bps / self->stripes);
    if (range.below_bytes && slope * last_bytes < VISIBLE * line.fixed_s)
        return;
    double occupied = MIN(slope, 0.9 * stream.s_per_byte);
    if (self->is_copied || (is_eager && has_stream && range.below_bytes))
        add(self, index, "overhead_per_byte",
            (fc_parameter){.unit = FC_IN_SECONDS_PER_BYTE,
                           .value = occupied,
                           .scope = range,
                           .advice = has_stream ? ASK_MORE : ASK_STREAM});
    else
        add(self, index, "bandwidth",
            (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                           .value = 1 / occupied / (is_eager ? 1 : self->stripes),
                           .most = wire_Bps,
                           .scope = range,
                           .advice = ASK_PINGPONG});
    if (has_stream && self->pingpongs->len && slope > (1 + 4 * VISIBLE) * occupied &&
        range.below_bytes)
        add(self, index, "latency_per_byte",
            (fc_parameter){.unit = FC_IN_SECONDS_PER_BYTE,
                           .value = slope - occupied,
                           .scope = range,
                           .advice = ASK_PINGPONG});
}

/* Adds a range's overheads, and returns their starting value at each end. Handshakes pay the first
 * range's overhead, so its scope is all sizes. */
static double add_overheads(const link_fit *self, guint index, fc_segment line, fc_scope range,
                            fc_value **item)
{
    fc_segment stream = stream_in(self, range);
    bool is_eager = line.first_bytes <= self->eager_limit_bytes,
         has_stream = isfinite(stream.fixed_s);
    double usual_s = MIN(self->link->ranges[0].send_overhead_s, line.fixed_s / 4);
    fc_parameter overhead = {.value =
                                 has_stream ? MIN(0.7 * stream.fixed_s, line.fixed_s / 3) : usual_s,
                             .scope = index ? range : (fc_scope){0},
                             .advice = ASK_MORE};
    /* A rendezvous pays it twice, and it shows only where the bytes take little time. */
    if (!is_eager && has_stream)
        overhead.value = (stream.fixed_s - stream.s_per_byte * (double)line.first_bytes) / 2;
    if (!has_stream || overhead.value <= (is_eager ? 0 : 2 * VISIBLE * stream.fixed_s)) {
        fc_value_set_text(item, "overhead", fc_parameter_text(FC_IN_SECONDS, usual_s).text,
                          FC_NOWHERE);
        return usual_s;
    }
    bool has_both_ends = self->has_overheads && is_eager;
    add(self, index, has_both_ends ? "send_overhead" : "overhead", overhead);
    if (has_both_ends)
        add(self, index, "receive_overhead", overhead);
    if (self->has_pairs && is_eager && !self->is_copied)
        add(self, index, "gap",
            (fc_parameter){.value = MIN(overhead.value / 8, MAX(self->link->ranges[0].gap_s, 1e-9)),
                           .scope = range,
                           .advice = FC_ASK_PAIRS});
    return overhead.value;
}

/* The size at which the higher of two ranges begins: just above the eager limit, if that lies
 * between them. Otherwise the lower line holds up to the next measured size, or until it crosses
 * the higher. */
static uint64_t find_boundary(const link_fit *self, fc_segment low, fc_segment high)
{
    if (low.last_bytes <= self->eager_limit_bytes && self->eager_limit_bytes < high.first_bytes &&
        !self->below_mpi)
        return self->eager_limit_bytes + 1;
    double crossing = low.s_per_byte > high.s_per_byte
                          ? (high.fixed_s - low.fixed_s) / (low.s_per_byte - high.s_per_byte)
                          : INFINITY;
    return (uint64_t)CLAMP(crossing, (double)low.last_bytes + 1, (double)high.first_bytes);
}

static bool is_bound_by_rate(const link_fit *self, fc_segment line)
{
    return self->pingpongs->len ? line.s_per_byte * (double)line.last_bytes > 5 * line.fixed_s
                                : self->largest_bytes >= LONG_MESSAGE_BYTES;
}

/* If the measured sizes are too small to show the link's rate, larger sizes get a range of their
 * own, which keeps the rate that the platform had.
 */
static void add_unmeasured_range(const link_fit *self, fc_segment first, fc_segment last,
                                 fc_value *list)
{
    const fc_link_range *old = fc_link_range_of(self->link, FC_MAX_MESSAGE_BYTES);
    double bytes = (double)self->largest_bytes,
           fixed_s = last.fixed_s +
                     MAX(last.s_per_byte - 1 / fc_link_payload_rate(self->link), 0) * bytes;
    fc_value *item = NULL;
    fc_value_set_text(&item, "from", fc_format_exact(2 * bytes + 1).text, FC_NOWHERE);
    fc_value_set_text(&item, "latency",
                      fc_parameter_text(FC_IN_SECONDS, self->largest_bytes > self->eager_limit_bytes
                                                           ? MAX(fixed_s - 2 * first.fixed_s, 0)
                                                           : fixed_s)
                          .text,
                      FC_NOWHERE);
    fc_value_set_text(&item, "overhead_per_byte",
                      fc_parameter_text(FC_IN_SECONDS_PER_BYTE, old->overhead_s_per_byte).text,
                      FC_NOWHERE);
    g_autofree char *key =
        g_strdup_printf("%s.ranges.%u.bandwidth", self->key, fc_value_count(list));
    fc_calibration_note(self->calibration,
                        &(fc_parameter){.key = key,
                                        .from_bytes = 2 * self->largest_bytes + 1,
                                        .advice = ASK_LARGER});
    fc_value_append(list, NULL, item);
}

static void add_ranges(const link_fit *self, const GArray *segments, double wire_Bps)
{
    const fc_segment *all = (const fc_segment *)(void *)segments->data;
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, FC_NOWHERE);
    uint64_t from = 0;
    for (guint i = 0; i < segments->len; i++) {
        bool is_last = i + 1 == segments->len,
             is_eager = all[i].first_bytes <= self->eager_limit_bytes;
        fc_scope range = {.from_bytes = from,
                          .below_bytes = is_last ? 0 : find_boundary(self, all[i], all[i + 1])};
        fc_value *item = NULL;
        fc_value_set_text(&item, "from", fc_format_exact((double)from).text, FC_NOWHERE);
        double rest_s =
            all[i].fixed_s - 2 * add_overheads(self, i, all[i], range, &item) - self->route_s;
        if (!is_eager && !self->below_mpi && self->link->protocol != FC_PROTOCOL_FREE)
            rest_s -= 1.5 * all[0].fixed_s;
        add(self, i, "latency",
            (fc_parameter){.value = MAX(rest_s, all[0].fixed_s / 10) + 1 / FC_TICKS_PER_S,
                           .scope = i ? range : (fc_scope){0},
                           .advice = ASK_PINGPONG});
        add_rates(self, i, all[i], range, wire_Bps);
        fc_value_append(list, NULL, item);
        from = range.below_bytes;
    }
    if (self->largest_bytes < LONG_MESSAGE_BYTES && !is_bound_by_rate(self, all[segments->len - 1]))
        add_unmeasured_range(self, all[0], all[segments->len - 1], list);
    g_autofree char *key = g_strconcat(self->key, ".ranges", NULL);
    g_autofree char *copying = g_strconcat(self->key, ".overhead_per_byte", NULL);
    fc_calibration_set(self->calibration, key, list);
    if (self->link->ranges[0].overhead_s_per_byte > 0)
        fc_calibration_set_text(self->calibration, copying, "0ns");
}

/* Returns the upper bound for the ranges' bandwidths. The wire keeps its rate unless the logs
 * exceed it or fall well short. Shared memory has no wire, so its rate is only raised out of the
 * way. */
static double choose_wire_rate(link_fit *self, const GArray *segments)
{
    const fc_segment *last = &g_array_index(segments, fc_segment, segments->len - 1);
    double wire_Bps = self->link->bandwidth_Bps, fastest_Bps = self->fastest_Bps;
    bool is_saturated = is_bound_by_rate(self, *last);
    if (self->pingpongs->len && is_saturated)
        fastest_Bps = MAX(fastest_Bps, 1 / last->s_per_byte / self->stripes);
    g_autofree char *key = g_strconcat(self->key, ".bandwidth", NULL);
    bool is_short = is_saturated && fastest_Bps < FILLS_WIRE * wire_Bps;
    if (!self->is_internal && is_short && !self->has_pairs)
        fc_calibration_note(self->calibration, &(fc_parameter){.key = key, .advice = FC_ASK_PAIRS});
    if (!self->is_internal && is_saturated && fastest_Bps < SLOWEST_COPY_Bps)
        self->is_copied = false;
    bool is_memory = self->is_internal && self->is_copied,
         is_beyond = fastest_Bps > (1 + VISIBLE) * wire_Bps;
    if (is_beyond && !is_memory)
        fc_warn(self->calibration->diagnostics, FC_NOWHERE,
                "the logs show %s, and the link %s carries %s, so its rate is raised; check "
                "the link, the NICs and the logs' units",
                fc_format_bandwidth(fastest_Bps).text, self->link->name,
                fc_format_bandwidth(wire_Bps).text);
    if (is_memory && fastest_Bps > FILLS_WIRE * wire_Bps)
        wire_Bps = 2 * fastest_Bps;
    else if (is_beyond || (is_short && !self->is_copied))
        wire_Bps = (1 + VISIBLE / 2) * fastest_Bps;
    else
        return wire_Bps;
    fc_calibration_set_text(self->calibration, key,
                            fc_parameter_text(FC_IN_BYTES_PER_S, wire_Bps).text);
    return 0.999 * wire_Bps;
}

void fc_calibrate_link(fc_calibration *calibration, const GPtrArray *measured, bool is_internal)
{
    g_autoptr(GPtrArray) curves =
        fc_curves_without_odd_points(calibration->diagnostics, measured, FC_TOO_FAST);
    g_autoptr(fc_platform) platform =
        curves->len ? fc_calibration_platform(calibration, curves->pdata[0]) : NULL;
    if (!platform)
        return;
    const fc_link *link = is_internal ? platform->node.internal : platform->link;
    g_autoptr(GArray) pingpongs = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    g_autoptr(GArray) parameters = fc_parameters_new();
    link_fit self = {.calibration = calibration,
                     .link = link,
                     .key = fc_calibration_open_link(calibration, platform, is_internal),
                     .is_internal = is_internal,
                     .is_copied = is_internal ? !platform->node.device_buffers
                                              : strcmp(link->transport, "rdma") != 0,
                     .stripes = is_internal ? 1 : platform->node.stripes,
                     .nics = is_internal ? INT_MAX : platform->node.nics,
                     .route_s = is_internal ? 0 : link->hop_latency_s,
                     .pingpongs = pingpongs,
                     .streams = streams,
                     .fastest_Bps = 1,
                     .parameters = parameters};
    for (guint i = 0; i < curves->len; i++)
        survey(&self, curves->pdata[i]);
    g_autoptr(GArray) segments = find_ranges(&self);
    find_eager_limit(&self, segments);
    add_ranges(&self, segments, choose_wire_rate(&self, segments));
    if (!is_internal && !self.is_copied && self.two_way_Bps > 0 &&
        self.two_way_Bps < (1 - VISIBLE) * self.fastest_Bps)
        fc_parameters_add(parameters,
                          (fc_parameter){.unit = FC_IN_BYTES_PER_S,
                                         .value = 2 * self.two_way_Bps,
                                         .advice = ASK_TWO_WAY},
                          "network.link.duplex_bandwidth");
    g_auto(fc_trials) trials = fc_calibration_trials(calibration, curves);
    fc_fit(calibration->diagnostics, &trials, parameters);
    fc_calibration_adopt(calibration, parameters);
    g_autofree char *overhead = g_strconcat(self.key, ".overhead", NULL);
    if (streams->len == 0)
        fc_calibration_note(calibration, &(fc_parameter){.key = overhead, .advice = ASK_STREAM});
}
