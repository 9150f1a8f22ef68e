/* The standard set of cases in which an algorithm is checked. */
#include "sim/analysis/check/cases.h"

#include "base/installation.h"
#include "base/yaml.h"
#include "models/collective/check/checker.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/library/plan.h"

enum { MOST_RANKS = 4096, ELEMENT_BYTES = 4, RANKS_PER_NODE = 4 };

/* A machine that has everything an algorithm may need. */
#define MACHINE                                                                                    \
    "{nodes: {count: 4096, ranks_per_node: 4, nics: 2, device: h100, internal: nvlink4}, "         \
    "network: {link: ndr, sharp: true}}"

#define PARAMETERS "size segment radix window channels"

/* Ranks fill each node in turn, go round the nodes like dealt cards, or have a node each. */
typedef enum { FILLED, CYCLIC, ONE_EACH, PLACEMENTS } placement;
/* No data; fewer elements than ranks; a count that the ranks do not divide; and such a count with
 * small segments and unusual parameters. */
typedef enum { EMPTY, FEW, UNEVEN, SEGMENTED, DATA_SETS } data_set;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_algorithm *algorithm;
    const fc_platform *platform;
    const fc_value *fixed;
    int cases;
    json_t *fault; /* the result's keys that describe the first fault */
} suite;

static void note_fault(suite *self, const fc_fault *fault, int ranks, int root, const char *details)
{
    static const char *const kinds[FC_FAULT_KINDS] = {"program",     "mismatch",    "deadlock",
                                                      "unanswered",  "not-held",    "added-twice",
                                                      "overwritten", "wrong-result"};
    g_autofree char *text = g_strdup_printf("on %d rank%s%s: %s", ranks, ranks == 1 ? "" : "s",
                                            details, fault->text->str);
    self->fault = json_pack("{sosssisisiso*so*}", "fault", fc_json_text(text), "fault_kind",
                            kinds[fault->kind], "fault_ranks", ranks, "fault_root", root,
                            "fault_rank", fault->place.rank, "fault_step",
                            fault->place.step ? json_integer(fault->place.step) : NULL,
                            "fault_line", fault->line ? json_integer(fault->line) : NULL);
}

/* The standard request for a data set, under the choices that the user has fixed. */
static fc_call_request request_for(const suite *self, int ranks, data_set data)
{
    const fc_algorithm *algorithm = self->algorithm;
    const fc_collective *collective = &fc_collectives[algorithm->collective];
    int of_vector[] = {0, MAX(ranks / 2, 1), 3 * ranks + 2, 11 * ranks + 5},
        of_block[] = {0, 1, 3, 11};
    int elements = (collective->size == FC_SIZE_BLOCK ? of_block : of_vector)[data];
    fc_call_request request;
    fc_call_request_read_choices(self->diagnostics, self->fixed, &request);
    request.collective = algorithm->collective;
    request.bytes =
        fc_read_size(self->diagnostics, self->fixed, "size", (uint64_t)ELEMENT_BYTES * elements);
    request.has_skew = collective->uneven && data >= UNEVEN;
    request.skew = request.has_skew ? 1.5 : 0;
    if (!request.channels && data >= UNEVEN)
        request.channels = data == UNEVEN ? 4 : 2;
    if (data != SEGMENTED)
        return request;
    /* An algorithm ignores the parameters that it does not have. */
    fc_algorithm_parameters *parameters = &request.parameters;
    if (fc_algorithm_has_channels(algorithm))
        request.protocol = FC_NCCL_SIMPLE;
    if (!parameters->has_segment && !fc_value_get(self->fixed, "size")) {
        parameters->has_segment = true;
        parameters->segment_bytes = (uint64_t)ELEMENT_BYTES * (ranks % 2 ? 3 : 4);
    }
    parameters->radix = parameters->radix ? parameters->radix : 3;
    parameters->window = parameters->window ? parameters->window : 2;
    return request;
}

static bool meets_precondition(const suite *self, int ranks, int root, int nodes,
                               int ranks_per_node)
{
    fc_plan outline = {.call = {.ranks = ranks, .root = root},
                       .platform = self->platform,
                       .nodes = nodes,
                       .ranks_per_node = ranks_per_node};
    return fc_plan_allows(&outline, self->algorithm);
}

static void check_case(suite *self, const fc_call_request *request, const fc_location *locations,
                       int ranks)
{
    int nodes = 0, ranks_per_node = 0;
    for (int rank = 0; rank < ranks; rank++) {
        nodes = MAX(nodes, locations[rank].node + 1);
        ranks_per_node = MAX(ranks_per_node, locations[rank].slot + 1);
    }
    if (!meets_precondition(self, ranks, request->root, nodes, ranks_per_node))
        return;
    g_autoptr(fc_plan) plan =
        fc_plan_new(self->diagnostics, request, self->platform, locations, NULL, ranks, ranks);
    g_auto(fc_fault) fault = {0};
    if (plan)
        fc_check_call(self->diagnostics, &plan->call, NULL, &fault);
    self->cases++;
    if (!fault.text)
        return;
    g_autofree char *details = g_strdup_printf(" and %d nodes, with root %d and %s", plan->nodes,
                                               plan->call.root, fc_format_size(plan->bytes).text);
    note_fault(self, &fault, ranks, plan->call.root, details);
}

/* Lists the first, the last and the middle rank, unless a root is fixed. Returns how many. */
static int list_roots(const suite *self, int ranks, int roots[3])
{
    bool rooted = fc_collectives[self->algorithm->collective].rooted;
    roots[0] = rooted ? fc_read_int(self->diagnostics, self->fixed, "root", 0, ranks - 1, 0) : 0;
    roots[1] = ranks - 1;
    roots[2] = ranks / 2;
    return rooted && !fc_value_get(self->fixed, "root") ? MIN(ranks, 3) : 1;
}

/* What a Lua file posts depends only on the ranks and the root, so it needs no other cases. */
static void check_lua(suite *self, int ranks)
{
    int roots[3], count = list_roots(self, ranks, roots);
    for (int i = 0; i < count && !self->fault && fc_is_ok(self->diagnostics); i++) {
        if (!meets_precondition(self, ranks, roots[i], ranks, 1))
            continue;
        self->cases += ranks > 1 || self->cases; /* one rank alone proves nothing */
        const fc_fault *fault =
            fc_lua_algorithm_prove(self->diagnostics, self->algorithm, ranks, roots[i]);
        g_autofree char *details =
            roots[i] ? g_strdup_printf(", with root %d", roots[i]) : g_strdup("");
        if (fault)
            note_fault(self, fault, ranks, roots[i], details);
    }
}

static void check_placement(suite *self, int ranks, placement where)
{
    g_autofree fc_location *locations = g_new(fc_location, ranks);
    int cyclic_nodes = fc_divide_up(ranks, RANKS_PER_NODE - 1);
    for (int rank = 0; rank < ranks; rank++)
        locations[rank] =
            where == FILLED   ? (fc_location){rank / RANKS_PER_NODE, rank % RANKS_PER_NODE}
            : where == CYCLIC ? (fc_location){rank % cyclic_nodes, rank / cyclic_nodes}
                              : (fc_location){rank, 0};
    const fc_collective *collective = &fc_collectives[self->algorithm->collective];
    g_autoptr(fc_value) name = fc_value_scalar(self->algorithm->name, FC_NOWHERE);
    int roots[3], root_count = list_roots(self, ranks, roots);
    for (int i = 0; i < root_count * (collective->size == FC_SIZE_NONE ? 1 : DATA_SETS) &&
                    !self->fault && fc_is_ok(self->diagnostics);
         i++) {
        fc_call_request request = request_for(self, ranks, i / root_count);
        request.algorithm = name;
        request.root = roots[i % root_count];
        check_case(self, &request, locations, ranks);
    }
}

static void check_ranks(suite *self, int ranks)
{
    if (fc_algorithm_is_lua(self->algorithm))
        check_lua(self, ranks);
    else
        for (int where = 0; where < (self->algorithm->by_node ? PLACEMENTS : 1); where++)
            check_placement(self, ranks, where);
}

/* The counts that have a rank `root`. One rank comes late, since a fault there says least. */
static void check_standard_ranks(suite *self, int root)
{
    enum { ALL_UP_TO = 33 };
    static const int others[] = {1, 64, 100};
    for (int ranks = MAX(2, root + 1); ranks <= ALL_UP_TO; ranks++)
        check_ranks(self, ranks);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (others[i] > root)
            check_ranks(self, others[i]);
}

json_t *fc_check_algorithm(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                           const fc_value *ranks, const fc_value *fixed)
{
    g_autofree char *source =
        fc_catalogue_folder("check"); /* so that no user's file replaces a preset */
    g_autoptr(fc_value) machine = fc_yaml_parse_as_file(diagnostics, MACHINE, source);
    g_autoptr(fc_platform) platform = machine ? fc_platform_read(diagnostics, machine) : NULL;
    suite self = {diagnostics, algorithm, platform, fixed, 0, NULL};
    int root = fc_read_int(diagnostics, fixed, "root", 0, MOST_RANKS - 1, 0);
    if (fc_algorithm_is_lua(algorithm))
        fc_read_unused(diagnostics, fixed,
                       fc_collectives[algorithm->collective].rooted ? PARAMETERS
                                                                    : PARAMETERS " root",
                       "on this algorithm in Lua");
    for (guint i = 0; platform && i < fc_value_count(ranks); i++)
        check_ranks(&self,
                    fc_read_int(diagnostics, fc_value_item(ranks, i), NULL, 1, MOST_RANKS, 1));
    if (platform && !ranks)
        check_standard_ranks(&self, root);
    json_t *result =
        json_pack("{sssssisb}", "collective", fc_collectives[algorithm->collective].name,
                  "algorithm", algorithm->name, "cases", self.cases, "passed", !self.fault);
    json_object_update_new(result, self.fault);
    return result;
}
