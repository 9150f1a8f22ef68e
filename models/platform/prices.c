/* What a platform costs: its `prices` times the parts of its topology. */
#include "models/platform/prices.h"

#include "base/catalogue.h"

static const double HIGHEST_PRICE = 1e12;

static const fc_key rows[] = {
    {"preset", FC_KEY_TEXT,
     .meaning = "The list to start from: a name from `fabricast list prices`, or a file"},
    {"node", FC_KEY_NUMBER, "0", .meaning = "The price of a node"},
    {"domain", FC_KEY_NUMBER, "0",
     .meaning = "The price of a scale-up domain without its nodes: an NVL72's rack and NVSwitches"},
    {"nic", FC_KEY_NUMBER, "0", .meaning = "The price of a NIC"},
    {"switch", FC_KEY_NUMBER, "0", .meaning = "The price of a switch"},
    {"cable", FC_KEY_NUMBER, "0", .meaning = "The price of a cable between two switches"},
    {"nic_cable", FC_KEY_NUMBER, .default_text = "`cable`",
     .meaning = "The price of a cable from a switch to a NIC. A splitter cable counts once"},
    {"long_cable", FC_KEY_NUMBER, "0", .meaning = "The price of a cable between two sites"},
    {"currency", FC_KEY_TEXT, .meaning = "A label for the amounts, such as `USD`"},
    {"example", FC_KEY_BOOL, "false",
     .meaning = "Marks the prices as made up, which every result then says"},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_price_keys = {
    "prices",
    "price list",
    rows,
    .may_be_name = true,
    .presets = FC_PRICE_FOLDER,
    .summary = "A price list: a name from `fabricast list prices`, a file, or a mapping."};

json_t *fc_prices_read(fc_diagnostics *diagnostics, const fc_value *prices,
                       const fc_topology *topology, int domain_size)
{
    g_autoptr(fc_value) map = fc_preset_expand(diagnostics, prices, &fc_price_keys);
    if (!map)
        return NULL;
    const fc_parts *bought = &topology->parts;
    const struct {
        const char *key, *item;
        int count;
        bool is_rare; /* it is on the bill only where there are some, or it has a price */
    } parts[] = {{"node", "nodes", topology->nodes, false},
                 {"domain", "scale-up domains",
                  domain_size > 1 ? fc_divide_up(topology->nodes, domain_size) : 0, true},
                 {"nic", "NICs", bought->nics, false},
                 {"switch", "switches", bought->switches, false},
                 {fc_value_get(map, "nic_cable") ? "nic_cable" : "cable", "cables to NICs",
                  bought->nic_cables, false},
                 {"cable", "cables between switches", bought->switch_cables, false},
                 {"long_cable", "cables between sites", bought->long_cables, true}};
    json_t *bill = json_array();
    double total = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const fc_value *given = fc_value_get(map, parts[i].key);
        double price = fc_read_quantity(diagnostics, given, NULL, fc_parse_number, 0);
        if (price > HIGHEST_PRICE)
            fc_fail(diagnostics, given->at, "this price is above the limit of 10^12");
        if (parts[i].is_rare && parts[i].count == 0 && !given)
            continue;
        total += price * parts[i].count;
        json_array_append_new(
            bill, json_pack("{sssiso*sf}", "item", parts[i].item, "count", parts[i].count, "price",
                            given ? json_real(price) : NULL, "cost", price * parts[i].count));
    }
    const char *currency = fc_read_text(diagnostics, map, "currency", NULL);
    return json_pack("{sfso*sbso}", "cost", total, "currency",
                     currency ? fc_json_text(currency) : NULL, "example_prices",
                     fc_read_bool(diagnostics, map, "example", false), "bill", bill);
}
