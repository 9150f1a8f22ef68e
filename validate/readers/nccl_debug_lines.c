/* Reads the lines of NCCL_DEBUG=INFO. Their layouts are those of NVIDIA/nccl 2.16 to 2.30, in
 * src/init.cc, src/enqueue.cc, src/graph/ and src/transport/net.cc. Every rank prints most of them,
 * and the first of a kind counts. */
#include "validate/readers/nccl_debug.h"

#include <string.h>

#include "base/names.h"
#include "models/collective/algorithm.h"
#include "validate/readers/lines.h"

#define INFO_MARK " NCCL INFO "

/* The numbers of the patterns in a `Pattern` line. Those below the plain tree are other trees. */
enum { PLAIN_TREE = 3, RING = 4, NVLS = 5 };

static fc_logged logged(bool is_so)
{
    return is_so ? FC_LOGGED_YES : FC_LOGGED_NO;
}

static int channels_of(const char *digits)
{
    return (int)MIN(g_ascii_strtoll(digits, NULL, 10), FC_MOST_CHANNELS);
}

static void read_release(fc_nccl_debug *self, GStrv match)
{
    if (g_ascii_tolower(*match[1]) == 'r')
        g_strlcpy(self->library.text, "rccl", sizeof self->library.text);
    else
        g_snprintf(self->library.text, sizeof self->library.text, "nccl-%s", match[2]);
}

static void read_list_variable(fc_nccl_debug *self, GStrv match)
{
    char **list = fc_name_equal(match[1], "algo") ? &self->algorithms : &self->protocols;
    if (!*list)
        *list = g_strdup(match[2]);
}

static void read_number_variable(fc_nccl_debug *self, GStrv match)
{
    int number = channels_of(match[2]);
    if (fc_name_index(match[1], "min_nchannels min_nrings min_ctas") >= 0)
        self->least_channels = number;
    else if (fc_name_index(match[1], "max_nchannels max_nrings max_ctas") >= 0)
        self->most_channels = number;
    else if (fc_name_equal(match[1], "collnet_enable"))
        self->enables_collnet = logged(number > 0);
    else if (fc_name_equal(match[1], "nvls_enable"))
        self->enables_nvls = logged(number > 0);
    else if (fc_name_equal(match[1], "mnnvl_enable"))
        self->enables_mnnvl = logged(number > 0);
    else if (fc_name_equal(match[1], "tree_threshold") && number == 0 && !self->algorithms)
        self->algorithms = g_strdup("ring");
}

/* CollNet's chain is a plain tree too, and is printed after the tree's. */
static void read_pattern(fc_nccl_debug *self, GStrv match)
{
    int pattern = g_ascii_digit_value(*match[1]);
    fc_nccl_graph graph = {channels_of(match[2]), g_ascii_strtod(match[3], NULL),
                           g_ascii_strtod(match[4], NULL)},
                  *own = pattern == RING   ? &self->search.ring
                         : pattern == NVLS ? &self->search.nvls
                                           : &self->search.tree;
    if (own->channels || !(graph.inside > 0 && graph.between > 0))
        return;
    *own = graph;
    self->search.has_plain_tree |= pattern == PLAIN_TREE;
}

static void read_channels(fc_nccl_debug *self, GStrv match)
{
    if (!self->search.channels)
        self->search.channels = channels_of(match[1]);
    if (*match[2])
        self->has_nvls = logged(channels_of(match[2]) > 0);
}

static void read_communicator(fc_nccl_debug *self, GStrv match)
{
    self->has_mnnvl = logged(*match[1] == '1');
}

static void read_network(fc_nccl_debug *self, GStrv match)
{
    self->uses_sockets = logged(fc_name_equal(match[1], "socket"));
}

/* A node may receive with GPUDirect and send without, so one such connection is enough. */
static void read_connection(fc_nccl_debug *self, GStrv match)
{
    self->has_gpudirect = logged(strstr(match[1], "/GDRDMA"));
}

/* The figures are the architecture (1 for x86, 3 for ARM) and the maker (2 for AMD). */
static void read_cpu(fc_nccl_debug *self, GStrv match)
{
    self->host = *match[1] == '3' ? "grace" : *match[2] == '2' ? "amd" : "intel";
}

static void read_table_header(fc_nccl_debug *self, GStrv match)
{
    self->is_at_rings = fc_name_equal(match[1], "tree");
}

/* What may not run has a bandwidth of 0. The fifth column is the ring under LL128. */
static void read_table_row(fc_nccl_debug *self, GStrv match)
{
    if (self->is_at_rings && !self->has_ll128)
        self->has_ll128 = logged(g_ascii_strtod(match[1], NULL) > 0);
}

/* A name in `names` for NCCL's own name or its number, which is a position in `own_names`. */
static fc_label name_of(const char *given, const char *own_names, const char *names)
{
    int index = g_ascii_isdigit(*given) ? (int)g_ascii_strtoll(given, NULL, 10)
                                        : fc_name_index(given, own_names);
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    fc_label name = {0};
    if (index >= 0 && index < (int)g_strv_length(list))
        g_strlcpy(name.text, list[index], sizeof name.text);
    return name;
}

static void read_call(fc_nccl_debug *self, GStrv match)
{
    fc_logged_call call = {
        .collective = *match[1] ? fc_collective_find(match[1]) : NULL,
        .bytes = g_ascii_strtoull(match[2], NULL, 10),
        .is_one_block = *match[5],
        .algorithm = name_of(match[3], "tree ring collnet_direct collnet_chain nvls nvls_tree pat",
                             "tree ring collnet collnet nvls nvls-tree pat"),
        .protocol = name_of(match[4], FC_NCCL_PROTOCOL_NAMES, FC_NCCL_PROTOCOL_NAMES),
        .channels = *match[5] ? MAX(channels_of(match[6]) - channels_of(match[5]) + 1, 0) : 0};
    if (*call.algorithm.text && *call.protocol.text && (call.collective || !*match[1]))
        g_array_append_val(self->calls, call);
}

/* A line is matched against a pattern only if it has the row's `mark`. */
static const struct {
    const char *mark, *pattern;
    void (*read)(fc_nccl_debug *self, GStrv match);
} kinds[] = {
    {"CCL version", "\\b([NR])CCL version[ :]+(\\d\\.\\d\\d?)\\.", read_release},
    {" set by environment", "NCCL_(ALGO|PROTO) set by environment to ([\\w^,;:]{1,500})",
     read_list_variable},
    {" set by environment", "NCCL_(\\w+) set by environment to (\\d{1,9})\\.?$",
     read_number_variable},
    {"Pattern ",
     "Pattern ([1-5]), crossNic \\d+, nChannels (\\d{1,9}), (?:bw|speed) ([\\d.]{1,20})/"
     "([\\d.]{1,20}),",
     read_pattern},
    {" coll channels", "(\\d{1,9}) coll channels,(?:.* (\\d{1,9}) nvls channels)?", read_channels},
    {" localRank 0 MNNVL ", " MNNVL ([01])", read_communicator},
    {"Using network ", "Using network (\\w+)", read_network},
    {"] via NET/", "\\[(?:send|receive)\\] via (NET/.*)", read_connection},
    {"INFO CPU/", "INFO CPU/\\S+ \\(([13])/(-?\\d)/", read_cpu},
    {" Algorithm ", " Algorithm +\\| *(\\w+)", read_table_header},
    {" AllReduce |", " AllReduce (?:\\|[^|]*){4}\\|[^/|]*/ *([\\d.]{1,20})", read_table_row},
    {" Bytes -> Algo ",
     "INFO (?:(\\w+): )?(\\d{1,18}) Bytes -> Algo (\\w{1,20}) proto (\\w{1,9})"
     "(?: channel\\{Lo\\.\\.Hi\\}=\\{(\\d{1,3})\\.\\.(\\d{1,3})\\})?",
     read_call},
};

void fc_nccl_debug_read(fc_nccl_debug *self, const char *line)
{
    const char *message = strstr(line, INFO_MARK);
    if (message && !self->process) {
        g_auto(GStrv) process = fc_log_match("([^\\s:\\]]+:\\d+):\\d+ \\[\\d+\\]" INFO_MARK, line);
        self->process = process ? g_strdup(process[1]) : NULL;
    }
    message = message ? message : line;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        bool is_settled = kinds[i].read == read_connection && self->has_gpudirect == FC_LOGGED_YES;
        if (!strstr(message, kinds[i].mark) || is_settled ||
            g_hash_table_contains(self->known, message))
            continue;
        g_auto(GStrv) match = fc_log_match(kinds[i].pattern, message);
        if (!match)
            continue;
        kinds[i].read(self, match);
        if (kinds[i].read == read_call)
            g_hash_table_add(self->known, g_strdup(message));
    }
}

fc_nccl_debug *fc_nccl_debug_read_file(char *text)
{
    if (!strstr(text, INFO_MARK))
        return NULL;
    g_autoptr(fc_nccl_debug) self = fc_nccl_debug_new();
    char *rest = NULL;
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        fc_nccl_debug_read(self, g_strchomp(line));
    return self->process ? g_steal_pointer(&self) : NULL;
}
