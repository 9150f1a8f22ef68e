/* Collects an InfiniBand subnet's devices and cables, names them, and lists them in an inventory.
 */
#include "models/platform/import/subnet.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/text.h"
#include "models/link/link.h"

const char *fc_subnet_text(const fc_subnet *self, const GMatchInfo *match, int number)
{
    g_autofree char *text = g_match_info_fetch(match, number);
    return g_string_chunk_insert_const(self->inventory->strings, text ? text : "");
}

int fc_subnet_number(const fc_subnet *self, const GMatchInfo *match, int number)
{
    return (int)MIN(g_ascii_strtoull(fc_subnet_text(self, match, number), NULL, 10), INT_MAX);
}

fc_subnet_device *fc_subnet_device_of(fc_subnet *self, const char *type, const char *guid,
                                      const char *description)
{
    fc_subnet_device *found = g_hash_table_lookup(self->devices, guid);
    if (!found) {
        found = g_new(fc_subnet_device, 1);
        *found = (fc_subnet_device){
            .guid = guid, .description = description, .is_switch = g_ascii_toupper(*type) == 'S'};
        g_hash_table_insert(self->devices, (void *)guid, found);
        g_ptr_array_add(self->in_order, found);
    }
    return found;
}

/* The presets are of four lanes, except for the halves of a split HDR or NDR port. Any other width
 * becomes a rate. */
static const char *read_link(const fc_subnet *self, int lanes, const char *speed)
{
    fc_diagnostics *diagnostics = self->inventory->diagnostics;
    g_autofree char *name = g_ascii_strdown(speed, -1);
    g_autofree char *preset = fc_catalogue_find(FC_LINK_FOLDER, name);
    if (lanes == 0 || !preset) {
        fc_warn(diagnostics, self->inventory->at,
                "some links have no known speed ('%s'), and get the usual one", speed);
        return NULL;
    }
    if (lanes == 4)
        return g_string_chunk_insert_const(self->inventory->strings, name);
    if (lanes == 2 && g_str_equal(name, "hdr"))
        return "hdr100";
    if (lanes == 2 && g_str_equal(name, "ndr"))
        return "ndr200";
    g_autoptr(fc_value) value = fc_value_scalar(name, self->at);
    g_autofree char *rate = g_strdup_printf(
        "%gGb/s", fc_link_read_bandwidth(diagnostics, value, 1) * lanes / 4 * 8 / 1e9);
    return g_string_chunk_insert_const(self->inventory->strings, rate);
}

/* Reading a preset is slow, and a subnet has only a few kinds of link. */
static double rate_of(const fc_subnet *self, const fc_value *link)
{
    const double *known = g_hash_table_lookup(self->rates, link->text);
    if (known)
        return *known;
    double rate_Bps = fc_link_read_bandwidth(self->inventory->diagnostics, link, 1);
    g_hash_table_insert(self->rates, g_strdup(link->text), g_memdup2(&rate_Bps, sizeof rate_Bps));
    return rate_Bps;
}

void fc_subnet_add_cable(fc_subnet *self, fc_subnet_cable added)
{
    bool fresh = true;
    for (int i = 0; i < 2; i++)
        fresh &= g_hash_table_add(self->seen,
                                  g_strdup_printf("%s:%d", added.ends[i]->guid, added.ports[i]));
    if (!fresh || added.ends[0] == added.ends[1])
        return;
    added.link = read_link(self, added.lanes, added.speed);
    g_autoptr(fc_value) link = added.link ? fc_value_scalar(added.link, self->at) : NULL;
    added.rate_Bps = link ? rate_of(self, link) : 0;
    g_array_append_val(self->cables, added);
}

/* The name with only the characters that a host list can hold. An empty name becomes
 * `fallback`-GUID. */
static const char *plain_name(const fc_subnet *self, const char *wanted, const char *fallback,
                              const fc_subnet_device *part)
{
    g_autofree char *name =
        *wanted ? g_strndup(wanted, 200) : g_strdup_printf("%s-%s", fallback, part->guid);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.", '-');
    return g_string_chunk_insert_const(self->inventory->strings, name);
}

/* A managed switch describes itself as "MF0;name:model/U1", and a director's chip has its slot
 * before the unit. */
static void name_switches(const fc_subnet *self)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) wrapping =
        g_regex_new("^MF\\d;|:[^/]*|/U\\d+$|^.*Mellanox Technologies.*$", 0, 0, NULL);
    for (guint i = 0; i < self->in_order->len; i++) {
        fc_subnet_device *part = self->in_order->pdata[i];
        if (!part->is_switch)
            continue;
        g_autofree char *name =
            g_regex_replace_literal(wrapping, part->description, -1, 0, "", 0, NULL);
        part->number = (int)self->inventory->switches->len;
        const char *plain = plain_name(self, name, "switch", part);
        if (!g_hash_table_add(taken, g_ascii_strdown(plain, -1)))
            plain = plain_name(self, "", plain, part);
        g_ptr_array_add(self->inventory->switches, (void *)plain);
    }
}

/* An adapter's description is "host device". An adapter with no host name, or with the same
 * description as another, becomes a node of its own. */
static void name_nodes(const fc_subnet *self)
{
    g_autoptr(GHashTable) descriptions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int unnamed = 0, in_switches = 0;
    for (guint i = 0; i < self->in_order->len; i++) {
        fc_subnet_device *part = self->in_order->pdata[i];
        self->inventory->adapters += !part->is_switch;
        if (part->is_switch)
            continue;
        if (strcasestr(part->description, "Aggregation Node")) {
            in_switches++;
            continue;
        }
        g_autofree char *host = g_strndup(part->description, strcspn(part->description, " "));
        bool named =
            *host && !strstr(part->description, "Technologies") &&
            !g_str_has_prefix(host, "localhost") &&
            g_hash_table_add(descriptions, g_strdup_printf("%s %d", part->description, part->port));
        part->node = plain_name(self, named ? host : "", "unnamed", part);
        unnamed += !named;
    }
    fc_diagnostics *diagnostics = self->inventory->diagnostics;
    if (in_switches)
        fc_warn(diagnostics, self->inventory->at,
                "%d of the adapters are aggregation nodes inside switches, and are left out",
                in_switches);
    if (unnamed)
        fc_warn(diagnostics, self->inventory->at,
                "%d of the adapters have no host name of their own; each becomes a node "
                "named unnamed-GUID",
                unnamed);
}

static void list_cable(const fc_subnet *self, const fc_subnet_cable *one)
{
    fc_inventory *inventory = self->inventory;
    const fc_subnet_device *a = one->ends[0], *b = one->ends[1];
    if (a->is_switch && b->is_switch) {
        fc_listed_cable listed = {
            {MIN(a->number, b->number), MAX(a->number, b->number)}, 1, one->link};
        g_array_append_val(inventory->cables, listed);
    } else if (!a->is_switch && !b->is_switch) {
        fc_warn(inventory->diagnostics, inventory->at,
                "cables straight between two adapters are left out");
    } else if (one->ends[a->is_switch]->node) {
        const fc_subnet_device *adapter = one->ends[a->is_switch];
        g_autofree char *label =
            g_strdup_printf("%s %d", adapter->description, one->ports[a->is_switch]);
        fc_listed_nic listed = {adapter->node, g_string_chunk_insert(inventory->strings, label),
                                one->ends[b->is_switch]->number, one->link};
        g_array_append_val(inventory->nics, listed);
    }
}

void fc_subnet_refuse_line(fc_subnet *self, const GMatchInfo *match G_GNUC_UNUSED)
{
    fc_fail(self->inventory->diagnostics, self->at, "this port's line is damaged or cut short");
}

static void read_lines(fc_subnet *self, char *text, const fc_subnet_line *kinds)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (const fc_subnet_line *kind = kinds; kind->pattern; kind++)
        g_ptr_array_add(patterns, g_regex_new(kind->pattern, G_REGEX_CASELESS, 0, NULL));
    for (char *line; (line = fc_text_line(&text)); self->at.line++) {
        bool read = false;
        for (guint i = 0; i < patterns->len && !read; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if ((read = g_regex_match(patterns->pdata[i], line, 0, &match)))
                kinds[i].read(self, match);
        }
    }
}

void fc_subnet_read(fc_inventory *inventory, char *text, const fc_subnet_line *kinds)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) rates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(fc_subnet_cable));
    fc_subnet self = {inventory,       {inventory->at.source, 1, 1}, devices, in_order, seen, rates,
                      .cables = cables};
    read_lines(&self, text, kinds);
    name_switches(&self);
    name_nodes(&self);
    for (guint i = 0; i < cables->len; i++)
        list_cable(&self, &g_array_index(cables, fc_subnet_cable, i));
    fc_subnet_warn_of_slow_cables(&self);
    int unlisted = 0;
    for (guint i = 0; i < in_order->len; i++) {
        const fc_subnet_device *device = in_order->pdata[i];
        /* A switch's line says all about an adapter's port, and iblinkinfo can list only switches.
         */
        unlisted += !device->has_record && (device->is_switch || device->port == 0);
    }
    if (unlisted)
        fc_warn(
            inventory->diagnostics, inventory->at,
            "%d of the devices appear only at the far end of a cable, so the file may be cut short",
            unlisted);
    if (inventory->options.oversubscription > 0)
        fc_warn(inventory->diagnostics, inventory->at,
                "--oversubscription has no effect, since the file lists the cables");
}
