/* Keeps the measured costs of a link when its wire is changed. */
#include "models/link/measured.h"

#include <string.h>

#include "base/names.h"
#include "models/link/transport.h"

/* A measured rate after the wire changes from `from_Bps` to `to_Bps`. A rate that the wire limited
 * scales with it. A lower rate is taken as software in series with the wire, so only the wire's
 * part of the time for a byte changes. */
static double moved_rate(double rate_Bps, double from_Bps, double to_Bps)
{
    if (rate_Bps >= FC_FILLS_WIRE * from_Bps)
        return rate_Bps == from_Bps ? to_Bps : rate_Bps * to_Bps / from_Bps;
    return 1 / (1 / rate_Bps - 1 / from_Bps + 1 / to_Bps);
}

/* The CPU time for a byte after the wire changes. Over sockets, a calibration attributes the whole
 * time of a byte to the CPU. If the measurement filled the wire, that time is only an upper bound,
 * so it shrinks with a faster wire, but not below the estimate of the transport's preset. */
static double moved_overhead_per_byte(const fc_link *link, double s_per_byte, double to_Bps)
{
    if (!fc_link_holds_transport(link) || to_Bps <= link->bandwidth_Bps ||
        s_per_byte * FC_FILLS_WIRE * link->bandwidth_Bps > 1)
        return s_per_byte;
    return MAX(s_per_byte * link->bandwidth_Bps / to_Bps,
               MIN(s_per_byte, link->usual_transport.overhead_s_per_byte));
}

/* A cost after one of its parts changes from `from` to `to`. */
static double shifted(double cost, double from, double to)
{
    return cost == from ? to : MAX(cost + (to - from), 0);
}

void fc_link_change_wire(fc_link *link, double bandwidth_Bps, double latency_s)
{
    for (int i = 0; i < link->range_count; i++) {
        fc_link_range *range = &link->ranges[i];
        range->latency_s = shifted(range->latency_s, link->own.latency_s, latency_s);
        if (bandwidth_Bps == link->bandwidth_Bps)
            continue;
        range->bandwidth_Bps = moved_rate(range->bandwidth_Bps, link->bandwidth_Bps, bandwidth_Bps);
        range->overhead_s_per_byte =
            moved_overhead_per_byte(link, range->overhead_s_per_byte, bandwidth_Bps);
    }
    link->duplex_Bps *= bandwidth_Bps / link->bandwidth_Bps;
    link->bandwidth_Bps = link->own.bandwidth_Bps = bandwidth_Bps;
    link->own.latency_s = latency_s;
}

/* The value that a link's keys give a parameter, in either spelling, or NULL. */
static const fc_value *given_as(const fc_value *link, const char *word)
{
    const fc_value *value = fc_value_get(link, word);
    for (const fc_loggp_spelling *row = fc_loggp_spellings; !value && row->word; row++)
        if (!strcmp(word, row->word))
            value = fc_value_get(fc_value_get(link, "loggp"), row->letter);
    return value;
}

/* Removes the older keys that spell a given parameter in another way, as `L` does `latency`. */
static void drop_other_spellings(const fc_value *given, fc_value **link)
{
    for (const fc_loggp_spelling *row = fc_loggp_spellings; row->word; row++) {
        bool has_word = fc_value_get(given, row->word),
             has_letter = fc_value_get(fc_value_get(given, "loggp"), row->letter);
        g_autofree char *letter = g_strconcat("loggp.", row->letter, NULL);
        if (has_word != has_letter)
            fc_value_set(link, has_word ? letter : row->word, NULL);
    }
    static const char *const ends[] = {"send_overhead", "receive_overhead"};
    for (size_t i = 0; given_as(given, "overhead") && i < G_N_ELEMENTS(ends); i++)
        if (!fc_value_get(given, ends[i]))
            fc_value_set(link, ends[i], NULL);
}

/* Reads a link and notes its transport's costs, without adding them. NULL for invalid input. */
static fc_link *read_bare(fc_link_trees keys)
{
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_link) link = keys.link ? fc_link_read(&quiet, keys.link) : NULL;
    if (link)
        fc_transport_read(&quiet, keys.transport, link);
    return fc_is_ok(&quiet) ? g_steal_pointer(&link) : NULL;
}

/* A software or NIC cost that the user gives replaces the measured one at every size. */
static void take_given_costs(const fc_value *given, const fc_link_range *own, fc_link_range *range)
{
    if (given_as(given, "overhead") || given_as(given, "send_overhead"))
        range->send_overhead_s = own->send_overhead_s;
    if (given_as(given, "overhead") || given_as(given, "receive_overhead"))
        range->receive_overhead_s = own->receive_overhead_s;
    if (given_as(given, "overhead_per_byte"))
        range->overhead_s_per_byte = own->overhead_s_per_byte;
    if (given_as(given, "latency_per_byte"))
        range->latency_s_per_byte = own->latency_s_per_byte;
    if (given_as(given, "gap"))
        range->gap_s = own->gap_s;
}

/* For ranges that include the costs of a socket transport: shifts them by the difference between
 * the old and the new transport, and pins the transport's own costs so that they do not count
 * twice. */
static void change_transport(fc_link *measured, const fc_link *wanted, const fc_value *given,
                             fc_value **transport)
{
    fc_transport_costs from = measured->usual_transport, to = wanted->usual_transport,
                       kept = measured->added_transport;
    if (fc_value_get(given, "latency"))
        to.latency_s = wanted->added_transport.latency_s;
    if (fc_value_get(given, "overhead"))
        to.overhead_s = wanted->added_transport.overhead_s;
    if (fc_value_get(given, "overhead_per_byte"))
        to.overhead_s_per_byte = wanted->added_transport.overhead_s_per_byte;
    for (int i = 0; i < measured->range_count; i++) {
        fc_link_range *range = &measured->ranges[i];
        range->latency_s = shifted(range->latency_s, from.latency_s, to.latency_s);
        range->send_overhead_s = shifted(range->send_overhead_s, from.overhead_s, to.overhead_s);
        range->receive_overhead_s =
            shifted(range->receive_overhead_s, from.overhead_s, to.overhead_s);
        range->overhead_s_per_byte =
            shifted(range->overhead_s_per_byte, from.overhead_s_per_byte, to.overhead_s_per_byte);
    }
    fc_value_set_figure(transport, "latency", kept.latency_s, "s");
    fc_value_set_figure(transport, "overhead", kept.overhead_s, "s");
    fc_value_set_figure(transport, "overhead_per_byte", kept.overhead_s_per_byte, "s");
}

/* Every cost is written out, so that the range inherits none from the new preset. */
static fc_value *range_as_tree(const fc_link_range *range, double wire_Bps)
{
    fc_value *item = NULL;
    fc_value_set_figure(&item, "from", (double)range->from_bytes, "");
    fc_value_set_figure(&item, "latency", range->latency_s, "s");
    fc_value_set_figure(&item, "latency_per_byte", range->latency_s_per_byte, "s");
    fc_value_set_figure(&item, "overhead", range->send_overhead_s, "s");
    if (range->receive_overhead_s != range->send_overhead_s)
        fc_value_set_figure(&item, "receive_overhead", range->receive_overhead_s, "s");
    fc_value_set_figure(&item, "overhead_per_byte", range->overhead_s_per_byte, "s");
    fc_value_set_figure(&item, "gap", range->gap_s, "s");
    if (range->bandwidth_Bps < wire_Bps)
        fc_value_set_figure(&item, "bandwidth", range->bandwidth_Bps, "B/s");
    return item;
}

static void write_ranges(const fc_link *link, fc_value **tree)
{
    g_autoptr(fc_value) list = fc_value_new(FC_LIST, FC_NOWHERE);
    for (int i = link->has_ranges_from_zero ? 0 : 1; i < link->range_count; i++)
        fc_value_append(list, NULL, range_as_tree(&link->ranges[i], link->bandwidth_Bps));
    fc_value_set(tree, "ranges", list);
    /* A link that took its rate from its fastest range needs one of its own now. */
    if (!fc_link_preset_of(*tree) && !given_as(*tree, "bandwidth"))
        fc_value_set_figure(tree, "bandwidth", link->bandwidth_Bps, "B/s");
}

/* The protocol is a property of the measured library, so it survives a change of wire. */
static void keep_protocol(const fc_link *measured, const fc_value *given, fc_value **link)
{
    g_auto(GStrv) protocols = g_strsplit(FC_PROTOCOL_NAMES, " ", -1);
    if (!fc_value_get(given, "protocol"))
        fc_value_set_text(link, "protocol", protocols[measured->protocol], FC_NOWHERE);
    if (!given_as(given, "eager_limit") && measured->protocol != FC_PROTOCOL_EAGER)
        fc_value_set_figure(link, "eager_limit", (double)measured->eager_limit_bytes, "");
    if (fc_value_get(given, "registration"))
        return;
    fc_value_set_figure(link, "registration.fixed", measured->registration.fixed_s, "s");
    fc_value_set_figure(link, "registration.per_byte", measured->registration.s_per_byte, "s");
    fc_value_set_text(link, "registration.cache", measured->registration.cache ? "true" : "false",
                      FC_NOWHERE);
}

/* Whether the measured software costs apply to the new link. They do not from sockets to RDMA, or
 * between shared memory and a wire; this warns then. */
static bool carries_over(fc_diagnostics *diagnostics, const fc_link *measured,
                         const fc_link *wanted, fc_position at)
{
    bool leaves_sockets = fc_link_holds_transport(measured) && !wanted->over_sockets,
         leaves_memory = *wanted->family && fc_name_equal(measured->family, "memory") !=
                                                fc_name_equal(wanted->family, "memory");
    if (leaves_sockets || leaves_memory)
        fc_warn(diagnostics, at,
                "the costs that were measured over %s do not apply to %s, so estimates are "
                "used in their place",
                leaves_sockets ? measured->transport : measured->name,
                leaves_sockets ? wanted->transport : wanted->name);
    return !leaves_sockets && !leaves_memory;
}

/* A calibration lowers the rate of a link that measures slow, without knowing the cause. Naming
 * another link discards that shortfall. */
static void warn_of_lost_shortfall(fc_diagnostics *diagnostics, const fc_link *measured,
                                   const fc_link *wanted, fc_position at)
{
    if (measured->bandwidth_Bps < FC_FILLS_WIRE * measured->usual.bandwidth_Bps)
        fc_warn(diagnostics, at,
                "the platform's %s runs at only %s of its %s, and %s is taken to reach its "
                "full rate; if the nodes are the limit, set the link's bandwidth as well",
                measured->name, fc_format_bandwidth(measured->bandwidth_Bps).text,
                fc_format_bandwidth(measured->usual.bandwidth_Bps).text, wanted->name);
}

/* Moves the costs of `measured` to the link `wanted`, and writes them into that link's trees. */
static void move_costs(fc_link *measured, const fc_link *wanted, fc_link_trees given,
                       bool is_replaced, fc_link_trees *after)
{
    size_t bytes = measured->range_count * sizeof *measured->ranges;
    g_autofree fc_link_range *unmoved = g_memdup2(measured->ranges, bytes);
    bool keeps_rate =
        !is_replaced && !given_as(given.link, "bandwidth") && !fc_link_preset_of(given.link);
    fc_link_change_wire(measured, keeps_rate ? measured->bandwidth_Bps : wanted->bandwidth_Bps,
                        wanted->own.latency_s);
    if (fc_link_holds_transport(measured))
        change_transport(measured, wanted, given.transport, &after->transport);
    for (int i = 0; i < measured->range_count; i++) {
        fc_link_range *range = &measured->ranges[i];
        range->gap_s = shifted(range->gap_s, measured->own.gap_s, wanted->own.gap_s);
        take_given_costs(given.link, &wanted->own, range);
    }
    if (measured->duplex_Bps > 0 && !fc_value_get(given.link, "duplex_bandwidth"))
        fc_value_set_figure(&after->link, "duplex_bandwidth", measured->duplex_Bps, "B/s");
    if (is_replaced)
        keep_protocol(measured, given.link, &after->link);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): a mere copy
    if (is_replaced || memcmp(unmoved, measured->ranges, bytes) != 0)
        write_ranges(measured, &after->link);
}

/* When the user names the very link that was measured, only the keys given beside the name change.
 */
static void restore_link(const fc_value *before, const fc_value *given, fc_value **link)
{
    g_autoptr(fc_value) keys = given->keys ? fc_value_ref(given) : NULL;
    fc_value_set(&keys, "preset", NULL);
    fc_value_set(&keys, FC_BASE_KEY, NULL);
    fc_value_unref(*link);
    *link = fc_value_merge(before, keys);
    drop_other_spellings(given, link);
}

void fc_link_keep_measured(fc_diagnostics *diagnostics, fc_link_trees before, fc_link_trees given,
                           fc_link_trees *after)
{
    drop_other_spellings(given.link, &after->link);
    if ((!given.link && !given.transport) || fc_value_get(given.link, "ranges"))
        return;
    g_autoptr(fc_link) measured = read_bare(before);
    g_autoptr(fc_link) wanted = measured && fc_link_has_ranges(measured) ? read_bare(*after) : NULL;
    if (!wanted)
        return;
    bool is_replaced = !fc_link_has_ranges(wanted), is_named = fc_link_preset_of(given.link);
    bool brings_own_ranges = is_named && !is_replaced && !fc_value_get(after->link, "ranges");
    if (brings_own_ranges || (is_replaced && !measured->has_ranges_from_zero))
        return;
    fc_position at = (given.link ? given.link : given.transport)->at;
    if (!carries_over(diagnostics, measured, wanted, at)) {
        g_autoptr(fc_value) none = fc_value_new(FC_LIST, at);
        fc_value_set(&after->link, "ranges", none);
        return;
    }
    if (is_named && fc_name_equal(measured->name, wanted->name)) {
        restore_link(before.link, given.link, &after->link);
        is_replaced = false;
        fc_link_free(wanted);
        wanted = read_bare(*after);
    } else if (is_named && !given_as(given.link, "bandwidth")) {
        warn_of_lost_shortfall(diagnostics, measured, wanted, at);
    }
    if (wanted)
        move_costs(measured, wanted, given, is_replaced, after);
}
