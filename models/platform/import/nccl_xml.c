/* Reads the XML of a node that NCCL and RCCL take from NCCL_TOPO_FILE and write to
 * NCCL_TOPO_DUMP_FILE (NVIDIA/nccl, src/graph/xml.cc). A vendor's file of hints has only the `pci`
 * elements, and a dump adds `gpu`, `nvlink` and `net`.
 *
 * Virtual machines misreport their bridges, so only a GPU's own slot gives the rate of PCIe. */
#include <string.h>

#include "base/names.h"
#include "models/platform/import/import.h"

enum { DEEPEST_PCI = 32 };

/* PCI vendors. */
enum { NVIDIA = 0x10de, AMAZON = 0x1d0f, CRAY = 0x17db };

/* A `pci` element that is open. */
typedef struct {
    unsigned class; /* its first two bytes: 0x0302 is a GPU, and 0x0207 InfiniBand */
    unsigned vendor, device;
    int generation, lanes;
    bool has_gpu, has_net;
} slot;

typedef struct {
    double speed_Bps; /* 0 in a file of hints */
    slot in;
    int root; /* numbers the `pci` elements that lie directly in a `cpu` */
    bool has_rdma;
} adapter;

typedef struct {
    fc_node_dump *dump;
    slot open[DEEPEST_PCI];
    int depth, root;
    GHashTable *hosts, *gpu_roots;
    char *first_host;
    bool is_other_host;
    GArray *adapters;
    int gpu_elements;
    bool has_classes;
} reader;

typedef struct {
    const char **names, **values;
} attributes;

static const char *text_of(attributes given, const char *name)
{
    for (int i = 0; given.names[i]; i++)
        if (g_str_equal(given.names[i], name))
            return given.values[i];
    return "";
}

/* Decimal or hexadecimal, and 0 for anything else. */
static int number_of(attributes given, const char *name)
{
    return (int)CLAMP(g_ascii_strtoll(text_of(given, name), NULL, 0), 0, 1 << 24);
}

/* GPUs by their PCI device numbers, since the compute capability does not tell them apart. These
 * are the boards of HGX nodes, and no PCIe cards. */
static const char *device_by_number(slot gpu)
{
    static const struct {
        unsigned number;
        const char *device;
    } known[] = {{0x1db1, "v100"}, {0x1db5, "v100"},  {0x20b0, "a100"},
                 {0x20b2, "a100"}, {0x2330, "h100"},  {0x2324, "h800"},
                 {0x2335, "h200"}, {0x2342, "gh200"}, {0x2901, "b200"}};
    for (size_t i = 0; gpu.vendor == NVIDIA && i < G_N_ELEMENTS(known); i++)
        if (known[i].number == gpu.device)
            return known[i].device;
    return NULL;
}

static const char *device_by_architecture(const fc_node_dump *dump, attributes gpu)
{
    static const struct {
        const char *attribute, *value, *device, *with_grace;
    } known[] = {{"gcn", "gfx90a", "mi250x", NULL}, {"gcn", "910", "mi250x", NULL},
                 {"gcn", "gfx942", "mi300x", NULL}, {"gcn", "gfx950", "mi355x", NULL},
                 {"sm", "60", "p100", NULL},        {"sm", "70", "v100", NULL},
                 {"sm", "80", "a100", NULL},        {"sm", "90", "h100", "gh200"},
                 {"sm", "100", "b200", "gb200"},    {"sm", "103", "b300", "gb300"}};
    const char *attribute = *text_of(gpu, "gcn") ? "gcn" : "sm";
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_equal(known[i].attribute, attribute) &&
            g_str_equal(known[i].value, text_of(gpu, attribute)))
            return known[i].with_grace && !g_strcmp0(dump->host, "grace") ? known[i].with_grace
                                                                          : known[i].device;
    return NULL;
}

/* The dump of an NVLink domain has all its hosts, and the first stands for the others. */
static void open_cpu(reader *self, attributes given)
{
    const char *hash = text_of(given, "host_hash");
    g_hash_table_add(self->hosts, g_strdup(hash));
    if (!self->first_host)
        self->first_host = g_strdup(hash);
    self->is_other_host = !g_str_equal(self->first_host, hash);
    self->dump->host = fc_name_index(text_of(given, "arch"), "arm64 aarch64") >= 0 ? "grace"
                       : strstr(text_of(given, "vendor"), "AMD")                   ? "amd"
                                                                                   : "intel";
}

/* PCIe 3 makes 8 GT/s, and each generation doubles that. A width of 0 means 16. */
static void open_pci(reader *self, attributes given)
{
    double transfers = g_ascii_strtod(text_of(given, "link_speed"), NULL);
    int generation = transfers >= 64 ? 6 : transfers >= 32 ? 5 : transfers >= 16 ? 4 : 3;
    self->root += self->depth == 0;
    self->has_classes |= number_of(given, "class") > 0;
    self->open[self->depth++] =
        (slot){(unsigned)number_of(given, "class") >> 8, (unsigned)number_of(given, "vendor"),
               (unsigned)number_of(given, "device"), transfers >= 8 ? generation : 0,
               .lanes = number_of(given, "link_width")};
}

/* The links of the first GPU stand for those of all. */
static void add_link(reader *self, attributes given)
{
    enum { NVSWITCH = 0x068000 };
    if (self->gpu_elements != 1)
        return;
    self->dump->links += MIN(number_of(given, "count"), 1000);
    self->dump->peers += number_of(given, "tclass") != NVSWITCH;
}

static void open_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name,
                         const char **names, const char **values, void *data, GError **error)
{
    reader *self = data;
    attributes given = {names, values};
    slot outside = {0}, *in = self->depth ? &self->open[self->depth - 1] : &outside;
    if (g_str_equal(name, "cpu"))
        open_cpu(self, given);
    if (self->is_other_host)
        return;
    if (g_str_equal(name, "pci") && self->depth == DEEPEST_PCI) {
        g_set_error(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT,
                    "more than %d levels of PCI", DEEPEST_PCI);
    } else if (g_str_equal(name, "pci")) {
        open_pci(self, given);
    } else if (g_str_equal(name, "gpu")) {
        in->has_gpu = true;
        self->gpu_elements++;
        self->dump->device = device_by_architecture(self->dump, given);
    } else if (g_str_equal(name, "nvlink") || g_str_equal(name, "xgmi")) {
        add_link(self, given);
    } else if (g_str_equal(name, "net")) {
        in->has_net = true;
        adapter one = {number_of(given, "speed") * 1e6 / 8, *in, self->depth ? self->root : 0,
                       number_of(given, "gdr") > 0 ||
                           g_str_has_prefix(text_of(given, "name"), "mlx")};
        one.in.vendor = g_str_has_prefix(text_of(given, "name"), "cxi") ? CRAY : one.in.vendor;
        g_array_append_val(self->adapters, one);
    }
}

static void close_element(GMarkupParseContext *context G_GNUC_UNUSED, const char *name, void *data,
                          GError **error G_GNUC_UNUSED)
{
    reader *self = data;
    if (self->is_other_host || !g_str_equal(name, "pci") || self->depth == 0)
        return;
    slot in = self->open[--self->depth];
    fc_node_dump *dump = self->dump;
    if (in.has_gpu || in.class == 0x0302 || in.class == 0x1200 || in.class == 0x0380) {
        dump->gpus++;
        dump->device = device_by_number(in) ? device_by_number(in) : dump->device;
        dump->device_is_guess = in.vendor == NVIDIA && !device_by_number(in);
        dump->pcie_generation = MAX(dump->pcie_generation, in.generation);
        dump->pcie_lanes = in.generation ? in.lanes : dump->pcie_lanes;
        g_hash_table_add(self->gpu_roots, GINT_TO_POINTER(self->root));
    } else if (!in.has_net && in.class >> 8 == 0x02) {
        adapter one = {0, in, self->root, true};
        g_array_append_val(self->adapters, one);
    }
}

static bool is_near(const reader *self, const adapter *one)
{
    return g_hash_table_contains(self->gpu_roots, GINT_TO_POINTER(one->root));
}

static bool are_alike(const reader *self, const adapter *a, const adapter *b)
{
    return a->speed_Bps == b->speed_Bps && a->has_rdma == b->has_rdma &&
           a->in.class == b->in.class && is_near(self, a) == is_near(self, b);
}

/* NICs for storage and management are listed too. The fabric's are taken to be those that are alike
 * and carry the most together, and among equals those beside the GPUs. */
static void choose_adapters(const reader *self)
{
    enum { MOST_COMPARED = 1024 };
    const adapter *all = (const adapter *)(void *)self->adapters->data, *best = NULL;
    guint total = MIN(self->adapters->len, MOST_COMPARED);
    fc_node_dump *dump = self->dump;
    double most = 0;
    for (guint i = 0; i < total; i++) {
        int count = 0;
        for (guint k = 0; k < total; k++)
            count += are_alike(self, &all[i], &all[k]);
        double score = count * (all[i].speed_Bps + 1) * (is_near(self, &all[i]) ? 1.5 : 1) *
                       (all[i].has_rdma ? 1 : 0.01);
        if (score > most) {
            most = score;
            best = &all[i];
            dump->nics = count;
        }
    }
    if (!best)
        return;
    if (dump->nics < (int)total)
        fc_warn(dump->diagnostics, dump->at,
                "%d of the file's %u NICs are taken to be the fabric's, and the rest to serve "
                "storage or management",
                dump->nics, total);
    dump->nic_Bps = best->speed_Bps;
    dump->nic_link = best->in.vendor == AMAZON && best->has_rdma ? "efa"
                     : best->in.vendor == CRAY                   ? "slingshot-11"
                                                                 : NULL;
    dump->nics_are_ethernet = best->in.class == 0x0200;
    dump->lacks_rdma = !best->has_rdma;
    dump->nics_are_far = !is_near(self, best);
}

static void read_xml(fc_node_dump *dump, char *text)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) gpu_roots = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) adapters = g_array_new(FALSE, FALSE, sizeof(adapter));
    reader self = {.dump = dump, .hosts = hosts, .gpu_roots = gpu_roots, .adapters = adapters};
    const GMarkupParser parser = {.start_element = open_element, .end_element = close_element};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &self, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_markup_parse_context_parse(context, text, -1, &error) ||
        !g_markup_parse_context_end_parse(context, &error))
        fc_fail(dump->diagnostics, dump->at, "the XML is broken or cut short: %s", error->message);
    else if (dump->gpus == 0 && !self.has_classes)
        fc_fail(dump->diagnostics, dump->at,
                "this file of hints does not say which devices are GPUs and NICs; "
                "NCCL_TOPO_DUMP_FILE writes one that does");
    g_free(self.first_host);
    if (!fc_is_ok(dump->diagnostics))
        return;
    dump->hosts = (int)g_hash_table_size(hosts);
    dump->links = self.gpu_elements ? dump->links : FC_LINKS_UNKNOWN;
    choose_adapters(&self);
}

const fc_import_format fc_import_nccl_xml = {"NCCL's topology XML", "<system[\\s>]",
                                             .read_node = read_xml};
