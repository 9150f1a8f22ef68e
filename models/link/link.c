/* Reads the parameters of a link. */
#include "models/link/link.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"

#define COST_KEYS                                                                                  \
    "bandwidth latency latency_per_byte overhead send_overhead receive_overhead "                  \
    "overhead_per_byte gap loggp"
#define NOT_BANDWIDTH_KEYS                                                                         \
    "hop_latency mtu packet_overhead rdma_headers eager_limit protocol async_progress "            \
    "registration ranges transport duplex_bandwidth"
#define LINK_KEYS                                                                                  \
    "preset " COST_KEYS " " NOT_BANDWIDTH_KEYS " links_per_port family description source version"

/* What LogGP's G = 0 stands for; no message takes a picosecond at this rate. */
static const double UNLIMITED_Bps = 1e30;
static const uint64_t PLAIN_EAGER_LIMIT = 65535;
enum { MOST_LINKS_PER_PORT = 8 };

static const fc_key registration_rows[] = {
    {"fixed", FC_KEY_TIME, "0", FC_FIELD(fc_registration, fixed_s),
     .meaning = "The time to register a buffer"},
    {"per_byte", FC_KEY_TIME_PER_BYTE, "0", FC_FIELD(fc_registration, s_per_byte),
     .meaning = "Added for each byte of the buffer"},
    {"cache", FC_KEY_BOOL, "true", FC_FIELD(fc_registration, cache),
     .meaning = "Whether a buffer stays registered, so that the cost is paid only once"},
    {0}};
static const fc_key_table registration_keys = {"registration", "registration", registration_rows,
                                               .summary =
                                                   "The cost of registering memory for RDMA."};

/* A parameter has a word and a LogGP letter. When both are there, one lies over the other, as a
 * file's over its preset's: the later one counts, and a flag's counts over any file's. */
static const fc_value *letter_for(fc_diagnostics *diagnostics, const fc_value *map,
                                  const char *word, const char *letter)
{
    const fc_value *loggp = fc_value_get(map, "loggp");
    const fc_value *by_letter = fc_value_get(loggp, letter), *by_word = fc_value_get(map, word);
    if (!by_letter || !by_word)
        return by_letter;
    if (by_letter->at.source == by_word->at.source)
        fc_fail(diagnostics, by_letter->at, "'%s' and loggp's '%s' are one parameter; keep one",
                word, letter);
    if (!by_letter->at.line != !by_word->at.line)
        return by_word->at.line ? by_letter : NULL;
    guint first = 0;
    while (fc_value_item(map, first) != loggp && fc_value_item(map, first) != by_word)
        first++;
    return fc_value_item(map, first) == by_word ? by_letter : NULL;
}

static double read_either(fc_diagnostics *diagnostics, const fc_value *map, const char *word,
                          const char *letter, fc_parser *parse, double fallback)
{
    const fc_value *by_letter = letter_for(diagnostics, map, word, letter);
    return fc_read_quantity(diagnostics, by_letter ? by_letter : map, by_letter ? NULL : word,
                            parse, fallback);
}

static double read_bandwidth(fc_diagnostics *diagnostics, const fc_value *map, double fallback)
{
    const fc_value *G = letter_for(diagnostics, map, "bandwidth", "G");
    if (!G)
        return fc_read_quantity(diagnostics, map, "bandwidth", fc_parse_bandwidth, fallback);
    double s_per_byte = fc_read_quantity(diagnostics, G, NULL, fc_parse_time_per_byte, 0);
    return s_per_byte * UNLIMITED_Bps > 1 ? 1 / s_per_byte : UNLIMITED_Bps;
}

static fc_link_range read_costs(fc_diagnostics *diagnostics, const fc_value *map,
                                fc_link_range costs)
{
    costs.bandwidth_Bps = read_bandwidth(diagnostics, map, costs.bandwidth_Bps);
    costs.latency_s = read_either(diagnostics, map, "latency", "L", fc_parse_time, costs.latency_s);
    costs.latency_s_per_byte = fc_read_quantity(diagnostics, map, "latency_per_byte",
                                                fc_parse_time_per_byte, costs.latency_s_per_byte);
    costs.gap_s = read_either(diagnostics, map, "gap", "g", fc_parse_time, costs.gap_s);
    costs.overhead_s_per_byte = read_either(diagnostics, map, "overhead_per_byte", "O",
                                            fc_parse_time_per_byte, costs.overhead_s_per_byte);
    double overhead_s = read_either(diagnostics, map, "overhead", "o", fc_parse_time, -1);
    if (overhead_s >= 0)
        costs.send_overhead_s = costs.receive_overhead_s = overhead_s;
    costs.send_overhead_s =
        fc_read_quantity(diagnostics, map, "send_overhead", fc_parse_time, costs.send_overhead_s);
    costs.receive_overhead_s = fc_read_quantity(diagnostics, map, "receive_overhead", fc_parse_time,
                                                costs.receive_overhead_s);
    return costs;
}

static void read_ranges(fc_diagnostics *diagnostics, const fc_value *map, fc_link *link)
{
    fc_link_range common = read_costs(diagnostics, map, (fc_link_range){.latency_s = -1});
    link->bandwidth_Bps = common.bandwidth_Bps;
    link->ranges[link->range_count++] = common;
    const fc_value *list = fc_read_list(diagnostics, map, "ranges");
    for (guint i = 0; i < fc_value_count(list); i++) {
        const fc_value *item = fc_value_item(list, i);
        if (!fc_read_keys(diagnostics, item, "a size range", "from " COST_KEYS) ||
            !fc_read_keys(diagnostics, fc_value_get(item, "loggp"), "a range's loggp",
                          "L o g G O") ||
            !fc_read_required(diagnostics, item, "from", "8KiB"))
            return;
        fc_link_range range = read_costs(diagnostics, item, common);
        range.from_bytes = fc_read_size(diagnostics, item, "from", 0);
        link->has_ranges_from_zero |= range.from_bytes == 0;
        if (i == 0 && range.from_bytes == 0)
            link->range_count--;
        else if (range.from_bytes <= link->ranges[link->range_count - 1].from_bytes)
            fc_fail(diagnostics, item->at, "each range must start above the one before it");
        if (common.bandwidth_Bps == 0)
            link->bandwidth_Bps = MAX(link->bandwidth_Bps, range.bandwidth_Bps);
        else if (range.bandwidth_Bps > common.bandwidth_Bps)
            fc_warn(diagnostics, item->at, "a range's bandwidth has no effect above the link's %s",
                    fc_format_bandwidth(common.bandwidth_Bps).text);
        range.bandwidth_Bps = MIN(range.bandwidth_Bps, link->bandwidth_Bps);
        link->ranges[link->range_count++] = range;
    }
    /* Where only the ranges give a latency or a rate, the wire is as good as the best of them. */
    link->own = common;
    link->own.bandwidth_Bps = link->bandwidth_Bps;
    for (int i = 0; common.latency_s < 0 && i < link->range_count; i++)
        if (i == 0 || link->ranges[i].latency_s < link->own.latency_s)
            link->own.latency_s = link->ranges[i].latency_s;
}

static void require_costs(fc_diagnostics *diagnostics, const fc_value *map, const fc_link *link)
{
    for (int i = 0; i < link->range_count; i++) {
        if (link->ranges[i].bandwidth_Bps == 0)
            fc_read_required(diagnostics, map, "bandwidth", "400Gb/s");
        if (link->ranges[i].latency_s < 0)
            fc_read_required(diagnostics, map, "latency", "1us");
    }
}

static void read_protocol(fc_diagnostics *diagnostics, const fc_value *map, fc_link *link)
{
    link->protocol = fc_read_choice(diagnostics, map, "protocol", FC_PROTOCOL_NAMES, 0);
    link->eager_limit_bytes = (uint64_t)read_either(diagnostics, map, "eager_limit", "S",
                                                    fc_parse_size, PLAIN_EAGER_LIMIT);
    if (link->protocol == FC_PROTOCOL_EAGER)
        link->eager_limit_bytes = UINT64_MAX;
    link->async_progress = fc_read_bool(diagnostics, map, "async_progress", false);

    fc_keys_read(diagnostics, fc_value_get(map, "registration"), &registration_keys,
                 &link->registration);
}

static void read_packets(fc_diagnostics *diagnostics, const fc_value *map, fc_link *link)
{
    link->mtu_bytes = fc_read_size(diagnostics, map, "mtu", 0);
    link->packet_overhead_bytes = fc_read_size(diagnostics, map, "packet_overhead", 0);
    link->rdma_header_bytes =
        MIN(fc_read_size(diagnostics, map, "rdma_headers", 0), link->packet_overhead_bytes);
    const fc_value *mtu = fc_value_get(map, "mtu");
    if (mtu && link->mtu_bytes == 0)
        fc_fail(diagnostics, mtu->at, "an MTU of 0 carries nothing; give one such as 4096");
}

static fc_value *expand(fc_diagnostics *diagnostics, const fc_value *value)
{
    fc_value *map = fc_catalogue_expand(diagnostics, FC_LINK_FOLDER, value, "link", LINK_KEYS);
    /* One overhead for both ends counts over the preset's for each. */
    static const char *const ends[] = {"send_overhead", "receive_overhead"};
    for (size_t i = 0; fc_value_get(value, "overhead") && i < G_N_ELEMENTS(ends); i++)
        if (!fc_value_get(value, ends[i]))
            fc_value_set(&map, ends[i], NULL);
    fc_read_version(diagnostics, map);
    fc_read_keys(diagnostics, fc_value_get(map, "loggp"), "loggp", "L o g G O S");
    return map;
}

static const fc_value *preset_of(const fc_value *value)
{
    const fc_value *name = value && value->keys ? fc_value_get(value, "preset") : value;
    name = name ? name : fc_value_get(value, FC_BASE_KEY);
    return name && name->text ? name : NULL;
}

const char *fc_link_preset_of(const fc_value *value)
{
    return preset_of(value) ? preset_of(value)->text : NULL;
}

static fc_link_range read_usual_costs(const fc_value *value, const fc_link *link)
{
    if (value->text)
        return link->own;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_value) preset = preset_of(value) ? expand(&quiet, preset_of(value)) : NULL;
    return read_costs(&quiet, preset, (fc_link_range){0});
}

fc_link *fc_link_read(fc_diagnostics *diagnostics, const fc_value *value)
{
    g_autoptr(fc_value) map = expand(diagnostics, value);
    if (!map || !fc_is_ok(diagnostics))
        return NULL;
    size_t most_ranges = fc_value_count(fc_value_get(map, "ranges")) + 1;
    g_autoptr(fc_link) link = g_malloc0(sizeof *link + most_ranges * sizeof *link->ranges);
    link->name = g_strdup(fc_read_text(diagnostics, map, "preset", "custom"));
    link->family = fc_name_fold(fc_read_text(diagnostics, map, "family", ""));
    link->description = g_strdup(fc_read_text(diagnostics, map, "description", ""));
    link->transport = g_strdup(fc_read_text(diagnostics, map, "transport", "rdma"));
    link->hop_latency_s = fc_read_quantity(diagnostics, map, "hop_latency", fc_parse_time, 0);
    link->duplex_Bps =
        fc_read_quantity(diagnostics, map, "duplex_bandwidth", fc_parse_bandwidth, 0);
    link->links_per_port =
        fc_read_int(diagnostics, map, "links_per_port", 1, MOST_LINKS_PER_PORT, 1);
    read_ranges(diagnostics, map, link);
    link->usual = read_usual_costs(value, link);
    require_costs(diagnostics, map, link);
    read_packets(diagnostics, map, link);
    read_protocol(diagnostics, map, link);
    return fc_is_ok(diagnostics) ? g_steal_pointer(&link) : NULL;
}

double fc_link_read_bandwidth(fc_diagnostics *diagnostics, const fc_value *value, double fallback)
{
    double bandwidth_Bps = 0;
    if (value && value->text && g_ascii_isdigit(*value->text))
        return fc_read_quantity(diagnostics, value, NULL, fc_parse_bandwidth, fallback);
    g_autoptr(fc_value) map = expand(diagnostics, value);
    if (!map)
        return fallback;
    static const char why[] =
        "here: a cable gives only its bandwidth, and network.link gives the rest";
    fc_read_unused(diagnostics, value,
                   "latency latency_per_byte overhead send_overhead receive_overhead gap "
                   "overhead_per_byte family " NOT_BANDWIDTH_KEYS,
                   why);
    fc_read_unused(diagnostics, fc_value_get(value, "loggp"), "L o g O S", why);
    bandwidth_Bps = read_bandwidth(diagnostics, map, 0);
    if (bandwidth_Bps == 0)
        fc_read_required(diagnostics, map, "bandwidth", "400Gb/s");
    return bandwidth_Bps > 0 ? bandwidth_Bps : fallback;
}

bool fc_link_joins_gpus(const fc_link *link)
{
    return fc_name_index(link->family, "nvlink pcie") >= 0;
}

double fc_link_wire_rate(const fc_link *link)
{
    return link->bandwidth_Bps * (double)FC_MAX_MESSAGE_BYTES /
           fc_link_wire_bytes(link, FC_MAX_MESSAGE_BYTES);
}

double fc_range_payload_rate(fc_link_range costs, double wire_bytes)
{
    double rate = costs.bandwidth_Bps * (double)FC_MAX_MESSAGE_BYTES / wire_bytes;
    return costs.overhead_s_per_byte * rate > 1 ? 1 / costs.overhead_s_per_byte : rate;
}

double fc_link_payload_rate(const fc_link *link)
{
    return fc_range_payload_rate(*fc_link_range_of(link, FC_MAX_MESSAGE_BYTES),
                                 fc_link_wire_bytes(link, FC_MAX_MESSAGE_BYTES));
}

void fc_link_free(fc_link *link)
{
    if (!link)
        return;
    g_free(link->name);
    g_free(link->family);
    g_free(link->description);
    g_free(link->transport);
    g_free(link);
}
