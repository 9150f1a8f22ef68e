/* Reads the parameters of a link. */
#include "models/link/link.h"

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"

/* What LogGP's G = 0 stands for; no message takes a picosecond at this rate. */
static const double UNLIMITED_Bps = 1e30;
enum { MOST_LINKS_PER_PORT = 8 };

const fc_loggp_spelling fc_loggp_spellings[] = {{"bandwidth", "G"},
                                                {"latency", "L"},
                                                {"overhead", "o"},
                                                {"overhead_per_byte", "O"},
                                                {"eager_limit", "S"},
                                                {"gap", "g"},
                                                {0}};

static const fc_key range_loggp_rows[] = {
    {"L", FC_KEY_TIME, .meaning = "The same as `latency`"},
    {"o", FC_KEY_TIME, .meaning = "The same as `overhead`"},
    {"g", FC_KEY_TIME, .meaning = "The same as `gap`"},
    {"G", FC_KEY_TIME_PER_BYTE, .meaning = "The inverse of `bandwidth`; 0 for no limit"},
    {"O", FC_KEY_TIME_PER_BYTE, .meaning = "The same as `overhead_per_byte`"},
    {0}};
static const fc_key_table range_loggp_keys = {"range_loggp", "a range's loggp", range_loggp_rows,
                                              .summary =
                                                  "The costs of a size range by LogGP's letters."};

static const fc_key loggp_rows[] = {{FC_INCLUDE(range_loggp_keys)},
                                    {"S", FC_KEY_SIZE, .meaning = "The same as `eager_limit`"},
                                    {0}};
static const fc_key_table loggp_keys = {"loggp", "loggp", loggp_rows,
                                        .summary =
                                            "A link's parameters by LogGP's letters. Give a "
                                            "parameter by its letter or by its word, not both."};

/* These have no `fallback`, because a range inherits the link's value. */
static const fc_key cost_rows[] = {
    {"bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_link_range, bandwidth_Bps),
     .default_text = "required", .meaning = "The data rate in each direction (LogGP's 1/G)"},
    {"latency", FC_KEY_TIME, FC_FIELD(fc_link_range, latency_s), .default_text = "required",
     .meaning = "The time from NIC to NIC (LogGP's L)"},
    {"latency_per_byte", FC_KEY_TIME_PER_BYTE, FC_FIELD(fc_link_range, latency_s_per_byte),
     .default_text = "0",
     .meaning = "Latency added for each byte by the copies and buses that a message passes one "
                "after another. Other messages overlap it"},
    {"overhead", FC_KEY_TIME, .default_text = "0",
     .meaning = "The CPU time for a message, at each end (LogGP's o)"},
    {"send_overhead", FC_KEY_TIME, FC_FIELD(fc_link_range, send_overhead_s),
     .default_text = "`overhead`", .meaning = "The CPU time to send a message"},
    {"receive_overhead", FC_KEY_TIME, FC_FIELD(fc_link_range, receive_overhead_s),
     .default_text = "`overhead`", .meaning = "The CPU time to receive a message"},
    {"overhead_per_byte", FC_KEY_TIME_PER_BYTE, FC_FIELD(fc_link_range, overhead_s_per_byte),
     .default_text = "0",
     .meaning = "The CPU time for a byte, at each end (O in the LogGOPS model)"},
    {"gap", FC_KEY_TIME, FC_FIELD(fc_link_range, gap_s), .default_text = "0",
     .meaning = "The least time between two messages of a NIC (LogGP's g)"},
    {0}};
static const fc_key_table cost_keys = {.rows = cost_rows};

static const fc_key range_rows[] = {{"from", FC_KEY_SIZE, FC_FIELD(fc_link_range, from_bytes),
                                     .required = "8KiB",
                                     .meaning = "The smallest message of the range"},
                                    {FC_INCLUDE(cost_keys), .default_text = "the link's"},
                                    {"loggp", FC_KEY_MAPPING, .table = &range_loggp_keys,
                                     .meaning = "The same costs by LogGP's letters"},
                                    {0}};
static const fc_key_table range_keys = {
    "range", "a size range", range_rows,
    .summary = "The costs of messages from one size up to the next range. Only `from` is required: "
               "a cost that is left out is the link's. A range's bandwidth limits each message, "
               "and the link's limits all messages together."};

static const fc_key registration_rows[] = {
    {"fixed", FC_KEY_TIME, "0", FC_FIELD(fc_registration, fixed_s),
     .meaning = "The time to register a buffer"},
    {"per_byte", FC_KEY_TIME_PER_BYTE, "0", FC_FIELD(fc_registration, s_per_byte),
     .meaning = "Added for each byte of the buffer"},
    {"cache", FC_KEY_BOOL, "true", FC_FIELD(fc_registration, cache),
     .meaning = "Whether a buffer stays registered, so that the cost is paid only once"},
    {0}};
static const fc_key_table registration_keys = {
    "registration", "registration", registration_rows,
    .summary = "The cost of registering the buffer of a message above the eager limit."};

static const fc_key link_rows[] = {
    {"preset", FC_KEY_TEXT, FC_FIELD(fc_link, name),
     .meaning = "The link to start from: a name from `fabricast list links`, or a file"},
    {FC_INCLUDE(cost_keys)},
    {"loggp", FC_KEY_MAPPING, .table = &loggp_keys,
     .meaning = "The same parameters by LogGP's letters"},
    {"hop_latency", FC_KEY_TIME, "0", FC_FIELD(fc_link, hop_latency_s),
     .meaning = "Latency added for each switch that a message crosses"},
    {"mtu", FC_KEY_SIZE, FC_FIELD(fc_link, mtu_bytes), .default_text = "no limit",
     .meaning = "The payload of a packet"},
    {"packet_overhead", FC_KEY_SIZE, "0", FC_FIELD(fc_link, packet_overhead_bytes),
     .meaning = "The headers of a packet"},
    {"rdma_headers", FC_KEY_SIZE, "0", FC_FIELD(fc_link, rdma_header_bytes),
     .meaning = "The part of `packet_overhead` that a socket transport does not send"},
    {"eager_limit", FC_KEY_SIZE, "65535", FC_FIELD(fc_link, eager_limit_bytes),
     .meaning = "Larger messages wait for their receive (S in the LogGOPS model)"},
    {"protocol", FC_KEY_CHOICE, "free", FC_FIELD(fc_link, protocol), .choices = FC_PROTOCOL_NAMES,
     .meaning = "The [handshake](link-models.md#protocols) of a message above the eager limit"},
    {"async_progress", FC_KEY_BOOL, "false", FC_FIELD(fc_link, async_progress),
     .meaning = "Whether a rank answers handshakes while it computes"},
    {"registration", FC_KEY_MAPPING, FC_FIELD(fc_link, registration), .table = &registration_keys,
     .default_text = "free", .meaning = "The cost of registering a large buffer"},
    {"ranges", FC_KEY_MAPPING, .shape = FC_LIST_ONLY, .table = &range_keys,
     .meaning = "Other costs for messages from certain sizes up"},
    {"transport", FC_KEY_TEXT, "rdma", FC_FIELD(fc_link, transport),
     .meaning = "The transport that is used unless `network.transport` names another"},
    {"duplex_bandwidth", FC_KEY_BANDWIDTH, FC_FIELD(fc_link, duplex_Bps),
     .default_text = "no limit",
     .meaning =
         "The most that a NIC moves in both directions together. Only the link models `flow` "
         "and `packet` use it"},
    {"links_per_port", FC_KEY_INT, "1", FC_FIELD(fc_link, links_per_port), .least = 1,
     .most = MOST_LINKS_PER_PORT,
     .meaning = "How many such links share one port of a switch through a splitter cable"},
    {"family", FC_KEY_TEXT,
     .meaning = "The kind of link, such as `infiniband`, `ethernet`, `nvlink`, `xgmi`, `pcie` or "
                "`memory`"},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_link_keys = {
    "link",
    "link",
    link_rows,
    .may_be_name = true,
    .presets = FC_LINK_FOLDER,
    .summary = "A link: a name from `fabricast list links`, a file, or a mapping. A link with only "
               "`bandwidth` and `latency` adds nothing else, so textbook formulas hold exactly on "
               "it. [Link models](link-models.md) has the equations."};

/* The value of a parameter's LogGP letter, or NULL if it has none or if its word overrides it.
 * Both spellings are present when, say, a file gives `latency` over a preset that gives `L`. Then a
 * flag wins over a file, and otherwise the later key wins. */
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

/* `map` with each parameter that a LogGP letter decides also given by its word. */
static fc_value *with_words(fc_diagnostics *diagnostics, const fc_value *map)
{
    fc_value *words = fc_value_ref(map);
    for (const fc_loggp_spelling *row = fc_loggp_spellings; row->word && fc_value_get(map, "loggp");
         row++) {
        g_autoptr(fc_value) value =
            fc_value_ref(letter_for(diagnostics, map, row->word, row->letter));
        if (value && g_str_equal(row->letter, "G")) {
            double s_per_byte =
                fc_read_quantity(diagnostics, value, NULL, fc_parse_time_per_byte, 0);
            fc_value_unref(value);
            value =
                fc_value_number(s_per_byte * UNLIMITED_Bps > 1 ? 1 / s_per_byte : UNLIMITED_Bps);
        }
        if (value)
            fc_value_set(&words, row->word, value);
    }
    return words;
}

/* `costs` with those that the mapping gives, by word, in their place. */
static fc_link_range read_costs(fc_diagnostics *diagnostics, const fc_value *map,
                                fc_link_range costs)
{
    double overhead_s = fc_read_quantity(diagnostics, map, "overhead", fc_parse_time, -1);
    if (overhead_s >= 0)
        costs.send_overhead_s = costs.receive_overhead_s = overhead_s;
    fc_keys_fill(diagnostics, map, &cost_keys, &costs);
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
        fc_link_range range = common;
        if (!fc_keys_read(diagnostics, item, &range_keys, &range) ||
            !fc_keys_check(diagnostics, fc_value_get(item, "loggp"), &range_loggp_keys))
            return;
        g_autoptr(fc_value) words = with_words(diagnostics, item);
        range = read_costs(diagnostics, words, range);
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
    /* If only the ranges give a latency or a rate, the link's own is the best of theirs. */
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

/* The link's keys over those of its preset, with LogGP's letters turned into words. */
static fc_value *expand(fc_diagnostics *diagnostics, const fc_value *value)
{
    g_autoptr(fc_value) map = fc_preset_expand(diagnostics, value, &fc_link_keys);
    /* A given `overhead` overrides the preset's overheads for the two ends. */
    static const char *const ends[] = {"send_overhead", "receive_overhead"};
    for (size_t i = 0; fc_value_get(value, "overhead") && i < G_N_ELEMENTS(ends); i++)
        if (!fc_value_get(value, ends[i]))
            fc_value_set(&map, ends[i], NULL);
    fc_keys_check(diagnostics, fc_value_get(map, "loggp"), &loggp_keys);
    return with_words(diagnostics, map);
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

/* `map` is the expanded link, in which each value remembers the file that gave it. */
static void note_estimates(const fc_value *map, fc_link *link)
{
    static const struct {
        const char *key;
        unsigned cost;
    } costs[] = {{"latency", FC_ESTIMATES_LATENCY},
                 {"latency_per_byte", FC_ESTIMATES_LATENCY_PER_BYTE},
                 {"overhead", FC_ESTIMATES_OVERHEAD},
                 {"send_overhead", FC_ESTIMATES_OVERHEAD},
                 {"receive_overhead", FC_ESTIMATES_OVERHEAD},
                 {"overhead_per_byte", FC_ESTIMATES_OVERHEAD_PER_BYTE}};
    for (guint i = 0; i < fc_value_count(map) && !link->is_built_in; i++)
        link->is_built_in = fc_catalogue_has_written(FC_LINK_FOLDER, fc_value_item(map, i));
    link->estimates = link->is_built_in ? UINT_MAX : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
        const fc_value *cost = fc_value_get(map, costs[i].key);
        if (cost && !fc_catalogue_has_written(FC_LINK_FOLDER, cost))
            link->estimates &= ~costs[i].cost;
    }
}

fc_link *fc_link_read(fc_diagnostics *diagnostics, const fc_value *value)
{
    g_autoptr(fc_value) map = expand(diagnostics, value);
    if (!map || !fc_is_ok(diagnostics))
        return NULL;
    size_t most_ranges = fc_value_count(fc_value_get(map, "ranges")) + 1;
    g_autoptr(fc_link) link = g_malloc0(sizeof *link + most_ranges * sizeof *link->ranges);
    link->name = g_strdup("custom");
    link->family = fc_name_fold(fc_read_text(diagnostics, map, "family", ""));
    link->description = g_strdup(fc_read_text(diagnostics, map, "description", ""));
    fc_keys_fill(diagnostics, map, &fc_link_keys, link);
    read_ranges(diagnostics, map, link);
    link->usual = read_usual_costs(value, link);
    note_estimates(map, link);
    require_costs(diagnostics, map, link);
    link->rdma_header_bytes = MIN(link->rdma_header_bytes, link->packet_overhead_bytes);
    if (link->protocol == FC_PROTOCOL_EAGER)
        link->eager_limit_bytes = UINT64_MAX;
    const fc_value *mtu = fc_value_get(map, "mtu");
    if (mtu && link->mtu_bytes == 0)
        fc_fail(diagnostics, mtu->at, "an MTU of 0 carries nothing; give one such as 4096");
    return fc_is_ok(diagnostics) ? g_steal_pointer(&link) : NULL;
}

double fc_link_read_bandwidth(fc_diagnostics *diagnostics, const fc_value *value, double fallback)
{
    if (value && value->text && g_ascii_isdigit(*value->text))
        return fc_read_quantity(diagnostics, value, NULL, fc_parse_bandwidth, fallback);
    g_autoptr(fc_value) map = expand(diagnostics, value);
    if (!map)
        return fallback;
    static const char why[] =
        "here: a cable gives only its bandwidth, and network.link gives the rest";
    for (guint i = 0; value && value->keys && i < value->keys->len; i++) {
        const char *key = fc_value_key(value, i)->text;
        if (fc_name_index(key, "preset bandwidth loggp links_per_port") < 0 &&
            !fc_keys_find(&fc_file_keys, key))
            fc_read_unused(diagnostics, value, key, why);
    }
    fc_read_unused(diagnostics, fc_value_get(value, "loggp"), "L o g O S", why);
    double bandwidth_Bps = fc_read_quantity(diagnostics, map, "bandwidth", fc_parse_bandwidth, 0);
    if (bandwidth_Bps == 0)
        fc_read_required(diagnostics, map, "bandwidth", "400Gb/s");
    return bandwidth_Bps > 0 ? bandwidth_Bps : fallback;
}

bool fc_link_joins_gpus(const fc_link *link)
{
    return fc_name_index(link->family, "nvlink xgmi pcie") >= 0;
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
