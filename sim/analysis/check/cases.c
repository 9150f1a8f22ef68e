/* The standard set of cases in which an algorithm is checked. */
#include "base/installation.h"
#include "base/yaml.h"
#include "models/collective/check/checker.h"
#include "models/collective/lua/written.h"

enum { MOST_RANKS = 4096, ELEMENT_BYTES = 4, RANKS_PER_NODE = 4 };

/* A machine that has everything an algorithm may need. */
#define MACHINE                                                                                    \
    "{nodes: {count: 4096, ranks_per_node: 4, nics: 2, device: h100, internal: nvlink4}, "         \
    "network: {link: ndr, sharp: true}}"

#define PARAMETERS "size segment radix window channels"

typedef enum { FILLED, DEALT, ONE_EACH, PLACEMENTS } placement;
typedef enum { EMPTY, FEW, UNEVEN, SEGMENTED, DATA_SETS } data_set;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_algorithm *algorithm;
    const fc_platform *platform;
    const fc_value *fixed;
    int cases;
    json_t *fault; /* its keys of the result */
} suite;

static void note_fault(suite *self, const fc_fault *fault, const fc_call *call, const char *setting)
{
    static const char *const kinds[FC_FAULT_KINDS] = {"program",     "mismatch",    "deadlock",
                                                      "unanswered",  "not-held",    "added-twice",
                                                      "overwritten", "wrong-result"};
    g_autofree char *text = g_strdup_printf("on %d rank%s%s: %s", call->ranks,
                                            call->ranks == 1 ? "" : "s", setting, fault->text->str);
    self->fault = json_pack("{sosssisisiso*so*}", "fault", fc_json_text(text), "fault_kind",
                            kinds[fault->kind], "fault_ranks", call->ranks, "fault_root",
                            call->root, "fault_rank", fault->place.rank, "fault_step",
                            fault->place.step ? json_integer(fault->place.step) : NULL,
                            "fault_line", fault->line ? json_integer(fault->line) : NULL);
}

static void set(fc_value **request, const char *key, double number)
{
    fc_value_set_text(request, key, fc_format_exact(number).text, FC_NOWHERE);
}

/* A vector has fewer elements than ranks, or does not divide among them. */
static fc_value *request_for(const fc_algorithm *algorithm, int ranks, data_set data)
{
    const fc_collective *collective = &fc_collectives[algorithm->collective];
    int of_vector[] = {0, MAX(ranks / 2, 1), 3 * ranks + 2, 11 * ranks + 5},
        of_block[] = {0, 1, 3, 11};
    int elements = (collective->size == FC_SIZE_BLOCK ? of_block : of_vector)[data];
    fc_value *request = fc_value_new(FC_MAP, FC_NOWHERE);
    fc_value_set_text(&request, "collective", collective->name, FC_NOWHERE);
    fc_value_set_text(&request, "algorithm", algorithm->name, FC_NOWHERE);
    if (collective->size != FC_SIZE_NONE)
        set(&request, "size", ELEMENT_BYTES * elements);
    if (collective->uneven && data >= UNEVEN)
        set(&request, "skew", 1.5);
    bool has_channels = algorithm->nccl && algorithm->by_node;
    if (has_channels && data >= UNEVEN) {
        set(&request, "channels", data == UNEVEN ? 4 : 2);
        fc_value_set_text(&request, "protocol", data == UNEVEN ? "auto" : "simple", FC_NOWHERE);
    }
    if (data != SEGMENTED)
        return request;
    if (algorithm->uses & FC_USES_SEGMENT || has_channels)
        set(&request, "segment", ELEMENT_BYTES * (ranks % 2 ? 3 : 4));
    if (algorithm->uses & FC_USES_RADIX)
        set(&request, "radix", 3);
    if (algorithm->uses & FC_USES_WINDOW)
        set(&request, "window", 2);
    return request;
}

static void check_case(suite *self, const fc_value *request, const fc_location *locations,
                       int ranks)
{
    fc_plan sketch = {.call.ranks = ranks, .platform = self->platform};
    for (int rank = 0; rank < ranks; rank++) {
        sketch.nodes = MAX(sketch.nodes, locations[rank].node + 1);
        sketch.ranks_per_node = MAX(sketch.ranks_per_node, locations[rank].slot + 1);
    }
    if (!fc_plan_allows(&sketch, self->algorithm))
        return;
    g_autoptr(fc_plan) plan =
        fc_plan_read(self->diagnostics, request, self->platform, locations, NULL, ranks, ranks);
    g_auto(fc_fault) fault = {0};
    if (plan)
        fc_check_plan(self->diagnostics, plan, NULL, &fault);
    self->cases++;
    if (!fault.text)
        return;
    g_autofree char *setting = g_strdup_printf(" and %d nodes, with root %d and %s", plan->nodes,
                                               plan->call.root, fc_format_size(plan->bytes).text);
    note_fault(self, &fault, &plan->call, setting);
}

/* The first, the last and the middle rank, unless one is fixed. Returns how many. */
static int list_roots(const suite *self, int ranks, int roots[3])
{
    bool rooted = fc_collectives[self->algorithm->collective].rooted;
    roots[0] = rooted ? fc_read_int(self->diagnostics, self->fixed, "root", 0, ranks - 1, 0) : 0;
    roots[1] = ranks - 1;
    roots[2] = ranks / 2;
    return rooted && !fc_value_get(self->fixed, "root") ? MIN(ranks, 3) : 1;
}

/* What a file posts depends on nothing but the ranks and the root. */
static void check_written(suite *self, int ranks)
{
    int roots[3], count = list_roots(self, ranks, roots);
    for (int i = 0; i < count && !self->fault && fc_is_ok(self->diagnostics); i++) {
        fc_plan sketch;
        fc_written_sketch(self->algorithm, ranks, roots[i], &sketch);
        sketch.platform = self->platform;
        if (!fc_plan_allows(&sketch, self->algorithm))
            continue;
        self->cases += ranks > 1 || self->cases; /* a proof for a lone rank alone is none */
        const fc_fault *fault =
            fc_written_prove(self->diagnostics, self->algorithm, ranks, roots[i]);
        g_autofree char *setting =
            roots[i] ? g_strdup_printf(", with root %d", roots[i]) : g_strdup("");
        if (fault)
            note_fault(self, fault, &sketch.call, setting);
    }
}

static void check_placement(suite *self, int ranks, placement where)
{
    g_autofree fc_location *locations = g_new(fc_location, ranks);
    int dealt_nodes = fc_divide_up(ranks, RANKS_PER_NODE - 1);
    for (int rank = 0; rank < ranks; rank++)
        locations[rank] = where == FILLED
                              ? (fc_location){rank / RANKS_PER_NODE, rank % RANKS_PER_NODE}
                          : where == DEALT ? (fc_location){rank % dealt_nodes, rank / dealt_nodes}
                                           : (fc_location){rank, 0};
    const fc_collective *collective = &fc_collectives[self->algorithm->collective];
    int roots[3], root_count = list_roots(self, ranks, roots);
    for (int i = 0; i < root_count * (collective->size == FC_SIZE_NONE ? 1 : DATA_SETS) &&
                    !self->fault && fc_is_ok(self->diagnostics);
         i++) {
        g_autoptr(fc_value) standard = request_for(self->algorithm, ranks, i / root_count);
        if (collective->rooted)
            set(&standard, "root", roots[i % root_count]);
        if (fc_value_get(self->fixed, "size"))
            fc_value_set(&standard, "segment", NULL);
        g_autoptr(fc_value) request = fc_value_merge(standard, self->fixed);
        check_case(self, request, locations, ranks);
    }
}

json_t *fc_check_algorithm(fc_diagnostics *diagnostics, const fc_algorithm *algorithm,
                           const fc_value *ranks, const fc_value *request)
{
    g_autofree char *source =
        fc_catalogue_folder("check"); /* so that no file of the user's stands in for a preset */
    g_autoptr(fc_value) machine = fc_yaml_parse_as_file(diagnostics, MACHINE, source);
    g_autoptr(fc_platform) platform = machine ? fc_platform_read(diagnostics, machine) : NULL;
    suite self = {diagnostics, algorithm, platform, request, 0, NULL};
    static const int larger[] = {64, 100};
    enum { ALL_UP_TO = 33 };
    int root = fc_read_int(diagnostics, request, "root", 0, MOST_RANKS - 1, 0);
    if (fc_algorithm_is_written(algorithm))
        fc_read_unused(diagnostics, request,
                       fc_collectives[algorithm->collective].rooted ? PARAMETERS
                                                                    : PARAMETERS " root",
                       "on this algorithm in Lua");
    for (guint i = 0; i < (ranks ? fc_value_count(ranks) : ALL_UP_TO + G_N_ELEMENTS(larger)); i++) {
        int count = ranks
                        ? fc_read_int(diagnostics, fc_value_item(ranks, i), NULL, 1, MOST_RANKS, 1)
                    : i < ALL_UP_TO
                        ? (int)(i + 1) % ALL_UP_TO + 1 /* a lone rank tells least, so it is late */
                        : larger[i - ALL_UP_TO];
        if (!ranks && count <= root)
            continue;
        if (platform && fc_algorithm_is_written(algorithm))
            check_written(&self, count);
        else
            for (int where = 0; platform && where < (algorithm->by_node ? PLACEMENTS : 1); where++)
                check_placement(&self, count, where);
    }
    json_t *result =
        json_pack("{sssssisb}", "collective", fc_collectives[algorithm->collective].name,
                  "algorithm", algorithm->name, "cases", self.cases, "passed", !self.fault);
    json_object_update_new(result, self.fault);
    return result;
}
