/* Reads the output of ibnetdiscover: a record for each switch and adapter with a line for each of
 * its ports or, with -p, only a line for each port. Both ends list every cable. */
#include <string.h>

#include "base/catalogue.h"
#include "base/names.h"
#include "base/text.h"
#include "models/link/link.h"
#include "models/platform/import/import.h"

#define RECORD "^[ \\t]*(Switch|Ca|Rt)\\s+\\d+\\s+\"\\w-([0-9a-f]+)\"(?:\\s*#\\s*\"(.*)\")?"
#define RECORD_PORT                                                                                \
    "^\\[(\\d+)\\]\\S*\\s*\"(\\w)-([0-9a-f]+)\"\\[(\\d+)\\][^#]*#.*\"(.*)\".*?(?:\\b(\\d+)x(\\w+)" \
    ".*)?$"
#define END "(SW|CA|RT)\\s+\\d+\\s+(\\d+)\\s+0x([0-9a-f]+)"
#define REPORT_START "^[ \\t]*" END "\\s+(\\d+)x\\s+(\\S+)"
#define REPORT_PORT REPORT_START "\\s+(?:-\\s+" END "\\s+\\(\\s*'(.*)' - '(.*)'\\s*\\)|'(.*)')"

typedef struct {
    const char *guid, *description;
    bool is_switch, has_record;
    int number;       /* of a switch */
    const char *node; /* of an adapter, once it is named */
} device;

typedef struct {
    device *ends[2];
    int ports[2];
    const char *link;
} cable;

typedef struct {
    fc_inventory *inventory;
    fc_position at;
    GHashTable *devices; /* by GUID */
    GPtrArray *in_order;
    GHashTable *seen; /* the ends of the cables so far */
    GArray *cables;
    device *current;
} dump;

static const char *group(const dump *self, const GMatchInfo *match, int number)
{
    g_autofree char *text = g_match_info_fetch(match, number);
    return g_string_chunk_insert_const(self->inventory->strings, text ? text : "");
}

static int number_in(const dump *self, const GMatchInfo *match, int number)
{
    return (int)MIN(g_ascii_strtoull(group(self, match, number), NULL, 10), INT_MAX);
}

static device *find_or_add_device(dump *self, const char *type, const char *guid,
                                  const char *description)
{
    device *found = g_hash_table_lookup(self->devices, guid);
    if (!found) {
        found = g_new(device, 1);
        *found = (device){
            .guid = guid, .description = description, .is_switch = g_ascii_toupper(*type) == 'S'};
        g_hash_table_insert(self->devices, (void *)guid, found);
        g_ptr_array_add(self->in_order, found);
    }
    return found;
}

/* The presets are of four lanes, except for the halves of a split HDR or NDR port. Any other width
 * becomes a rate. */
static const char *read_link(const dump *self, int lanes, const char *speed)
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

static void add_cable(dump *self, cable added, int lanes, const char *speed)
{
    bool fresh = true;
    for (int i = 0; i < 2; i++)
        fresh &= g_hash_table_add(self->seen,
                                  g_strdup_printf("%s:%d", added.ends[i]->guid, added.ports[i]));
    if (!fresh || added.ends[0] == added.ends[1])
        return;
    added.link = read_link(self, lanes, speed);
    g_array_append_val(self->cables, added);
}

static void read_record(dump *self, const GMatchInfo *match)
{
    self->current = find_or_add_device(self, group(self, match, 1), group(self, match, 2),
                                       group(self, match, 3));
    self->current->has_record = true;
}

static void read_record_port(dump *self, const GMatchInfo *match)
{
    if (!self->current) {
        fc_fail(
            self->inventory->diagnostics, self->at,
            "this port belongs to no Switch or Ca record; the start of the file may be missing");
        return;
    }
    device *far = find_or_add_device(self, group(self, match, 2), group(self, match, 3),
                                     group(self, match, 5));
    add_cable(
        self,
        (cable){{self->current, far}, {number_in(self, match, 1), number_in(self, match, 4)}, NULL},
        number_in(self, match, 6), group(self, match, 7));
}

static void read_report_port(dump *self, const GMatchInfo *match)
{
    bool connected = *group(self, match, 6);
    device *near = find_or_add_device(self, group(self, match, 1), group(self, match, 3),
                                      group(self, match, connected ? 9 : 11));
    near->has_record = true;
    if (!connected)
        return;
    device *far = find_or_add_device(self, group(self, match, 6), group(self, match, 8),
                                     group(self, match, 10));
    add_cable(self,
              (cable){{near, far}, {number_in(self, match, 2), number_in(self, match, 7)}, NULL},
              number_in(self, match, 4), group(self, match, 5));
}

static void read_lines(dump *self, char *text)
{
    static const struct {
        const char *pattern;
        void (*read)(dump *self, const GMatchInfo *match);
    } kinds[] = {
        {RECORD_PORT, read_record_port}, {RECORD, read_record}, {REPORT_PORT, read_report_port}};
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_ptr_array_add(patterns, g_regex_new(kinds[i].pattern, G_REGEX_CASELESS, 0, NULL));
    for (char *line; (line = fc_text_line(&text)); self->at.line++) {
        bool read = false;
        for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !read; i++) {
            g_autoptr(GMatchInfo) match = NULL;
            if ((read = g_regex_match(patterns->pdata[i], line, 0, &match)))
                kinds[i].read(self, match);
        }
        if (!read &&
            (*line == '[' || g_str_has_prefix(line, "SW ") || g_str_has_prefix(line, "CA ")))
            fc_fail(self->inventory->diagnostics, self->at,
                    "this port's line is damaged or cut short");
    }
}

/* The name with only the characters that a host list can hold. An empty name becomes
 * `fallback`-GUID. */
static const char *plain_name(const dump *self, const char *wanted, const char *fallback,
                              const device *part)
{
    g_autofree char *name =
        *wanted ? g_strndup(wanted, 200) : g_strdup_printf("%s-%s", fallback, part->guid);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.", '-');
    return g_string_chunk_insert_const(self->inventory->strings, name);
}

/* A managed switch describes itself as "MF0;name:model/U1", and a director's chip has its slot
 * before the unit. */
static void name_switches(const dump *self)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) wrapping =
        g_regex_new("^MF\\d;|:[^/]*|/U\\d+$|^.*Mellanox Technologies.*$", 0, 0, NULL);
    for (guint i = 0; i < self->in_order->len; i++) {
        device *part = self->in_order->pdata[i];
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
static void name_nodes(const dump *self)
{
    g_autoptr(GHashTable) descriptions = g_hash_table_new(g_str_hash, g_str_equal);
    int unnamed = 0, in_switches = 0;
    for (guint i = 0; i < self->in_order->len; i++) {
        device *part = self->in_order->pdata[i];
        self->inventory->adapters += !part->is_switch;
        if (part->is_switch)
            continue;
        if (strcasestr(part->description, "Aggregation Node")) {
            in_switches++;
            continue;
        }
        g_autofree char *host = g_strndup(part->description, strcspn(part->description, " "));
        bool named = *host && !strstr(part->description, "Technologies") &&
                     !g_str_has_prefix(host, "localhost") &&
                     g_hash_table_add(descriptions, (void *)part->description);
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

static void list_cable(const dump *self, const cable *one)
{
    fc_inventory *inventory = self->inventory;
    const device *a = one->ends[0], *b = one->ends[1];
    if (a->is_switch && b->is_switch) {
        fc_listed_cable listed = {
            {MIN(a->number, b->number), MAX(a->number, b->number)}, 1, one->link};
        g_array_append_val(inventory->cables, listed);
    } else if (!a->is_switch && !b->is_switch) {
        fc_warn(inventory->diagnostics, inventory->at,
                "cables straight between two adapters are left out");
    } else if (one->ends[a->is_switch]->node) {
        const device *adapter = one->ends[a->is_switch];
        g_autofree char *label =
            g_strdup_printf("%s %d", adapter->description, one->ports[a->is_switch]);
        fc_listed_nic listed = {adapter->node, g_string_chunk_insert(inventory->strings, label),
                                one->ends[b->is_switch]->number, one->link};
        g_array_append_val(inventory->nics, listed);
    }
}

static void read_dump(fc_inventory *inventory, char *text)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(cable));
    dump self = {inventory, {inventory->at.source, 1, 1}, devices, in_order, seen, cables, NULL};
    read_lines(&self, text);
    name_switches(&self);
    name_nodes(&self);
    for (guint i = 0; i < cables->len; i++)
        list_cable(&self, &g_array_index(cables, cable, i));
    int unlisted = 0;
    for (guint i = 0; i < in_order->len; i++)
        unlisted += !((device *)in_order->pdata[i])->has_record;
    if (unlisted)
        fc_warn(
            inventory->diagnostics, inventory->at,
            "%d of the devices appear only at the far end of a cable, so the file may be cut short",
            unlisted);
    if (inventory->options.oversubscription > 0)
        fc_warn(inventory->diagnostics, inventory->at,
                "--oversubscription has no effect, since the file lists the cables");
}

const fc_import_format fc_import_ibnetdiscover = {"ibnetdiscover", RECORD "|" REPORT_START,
                                                  .read = read_dump};
