/* Tells data-parallel groups from the others, by their descriptions or by what they carry. Where
 * the trace leaves that in doubt, the user has to say: to scale tensor parallelism as if it summed
 * gradients would give a wrong time that looks right. */
#include "models/workload/replay/gpu/parallelism.h"

#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "models/workload/replay/gpu/matching.h"

/* What a group of the first file is for. Those of the other files go by their counterparts. */
typedef struct {
    const fc_traced_group *group;
    double bytes;
    bool is_world, is_model_parallel, is_chosen;
} role;

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_gpu_trace *trace;
    const fc_rank_graph *graph;
    role *roles;
    int count;
} decision;

/* Megatron describes its groups as in TENSOR_MODEL_PARALLEL_GROUP, and a device mesh as in mesh_tp.
 */
static bool is_described_as(const fc_traced_group *group, const char *words)
{
    g_autofree char *lower = g_ascii_strdown(group->description, -1);
    g_auto(GStrv) own = fc_text_words(lower, "_- ");
    for (char **word = own; *word; word++)
        if (fc_name_index(*word, words) >= 0)
            return true;
    return false;
}

/* The experts' gradients have a group of their own, such as TorchTitan's efsdp or dp_shard_mod_ep.
 * Its dp_shard_in_ep, however, is a part of the expert-parallel group. */
static bool is_described_as_data_parallel(const fc_traced_group *group)
{
    g_autofree char *lower = g_ascii_strdown(group->description, -1);
    return !strstr(lower, "_in_ep") && (is_described_as(group, "data dp fsdp ddp edp efsdp") ||
                                        g_str_has_suffix(lower, "ep_shard"));
}

static bool is_described_as_replicating(const fc_traced_group *group)
{
    return is_described_as(group, "replicate");
}

/* Gradients travel in flat buckets, beside the backward pass. Activations keep their shape, and
 * every layer waits for a call of the same size. */
static bool carries_activations(const decision *self, const fc_traced_group *group, double total)
{
    enum { LEAST_LAYER_CALLS = 8, LEAST_BUCKET_BYTES = 1 << 20 };
    double shaped = 0, repeated = 0, repeats = 0;
    uint64_t last_bytes = 0;
    for (guint i = 0; i < group->calls->len; i++) {
        const fc_traced_call *call = fc_group_call_at(self->graph, group, i);
        bool is_bucket = call->dimensions == 1 && call->bytes >= LEAST_BUCKET_BYTES;
        if (call->collective == FC_ALLTOALL || !call->is_blocking || is_bucket)
            continue;
        shaped += call->dimensions > 1 ? (double)call->bytes : 0;
        repeated += call->bytes == last_bytes ? (double)call->bytes : 0;
        repeats += call->bytes == last_bytes;
        last_bytes = call->bytes;
    }
    return shaped > total / 2 ||
           (repeated > total / 2 && repeats >= LEAST_LAYER_CALLS * MAX(self->trace->steps, 1));
}

static role role_of(const decision *self, const fc_traced_group *group)
{
    role own = {group, .is_world =
                           (int)group->members->len == self->trace->world && group->calls->len > 0};
    for (guint i = 0; i < group->calls->len; i++)
        own.bytes += (double)fc_group_call_at(self->graph, group, i)->bytes;
    own.is_model_parallel =
        !is_described_as_data_parallel(group) && !(own.is_world && self->trace->has_wrapper) &&
        (is_described_as(group, "tensor tp pipeline pp context cp expert ep model embedding") ||
         carries_activations(self, group, own.bytes));
    return own;
}

static char *list_groups(const decision *self)
{
    enum { MOST_LISTED = 8 };
    GString *text = g_string_new(NULL);
    for (int i = 0; i < MIN(self->count, MOST_LISTED); i++) {
        g_autofree char *name = fc_group_text(self->roles[i].group);
        g_string_append_printf(text, "%s%s", i ? "; " : "", name);
    }
    return g_string_free(g_string_append(text, self->count ? "" : "no group"), FALSE);
}

static bool choose_described(const decision *self, bool (*fits)(const fc_traced_group *))
{
    bool has_any = false;
    for (role *own = self->roles; own < self->roles + self->count; own++)
        has_any |= own->is_chosen = fits(own->group);
    return has_any;
}

/* A job with other parallelism uses the group of all ranks only for a few numbers. */
static bool choose_world(const decision *self)
{
    static const double LEAST_SHARE = 0.01;
    double all = 0, of_world = 0;
    bool has_any = false, is_doubtful = self->trace->kept[FC_KEPT_NO_PEER]->len > 0 ||
                                        self->graph->messages->len > 0;
    for (const role *own = self->roles; own < self->roles + self->count; own++) {
        all += own->bytes;
        of_world += own->is_world ? own->bytes : 0;
        has_any |= own->is_world;
        is_doubtful |= own->is_world && own->is_model_parallel;
    }
    is_doubtful |= self->graph->kept_s > 0;
    if (!has_any || of_world < LEAST_SHARE * all || (is_doubtful && !self->trace->has_wrapper))
        return false;
    for (role *own = self->roles; own < self->roles + self->count; own++)
        own->is_chosen = own->is_world && !own->is_model_parallel;
    return true;
}

/* Beside groups of model parallelism, a single other group of some ranks must be the one. */
static bool choose_remaining(const decision *self)
{
    role *found = NULL;
    int candidates = 0, others = 0;
    for (role *own = self->roles; own < self->roles + self->count; own++) {
        bool is_candidate = !own->is_world && !own->is_model_parallel && own->group->calls->len > 0;
        found = is_candidate ? own : found;
        candidates += is_candidate;
        others += own->is_model_parallel;
    }
    return found && candidates == 1 && others > 0 && (found->is_chosen = true);
}

static void choose_by_default(const decision *self)
{
    if (choose_described(self, is_described_as_replicating) ||
        choose_described(self, is_described_as_data_parallel) || choose_world(self) ||
        choose_remaining(self))
        return;
    bool is_model_parallel = self->graph->kept_s > 0 || self->graph->messages->len > 0;
    for (int i = 0; i < self->count; i++)
        is_model_parallel |= self->roles[i].is_model_parallel;
    g_autofree char *groups = list_groups(self);
    fc_fail(self->diagnostics, self->trace->at,
            "to run this trace of %d rank%s on another number, its data-parallel group must be "
            "known, but %s. "
            "It has %s. Set data_parallel_group to a group's name, to 'world' if all the ranks sum "
            "their gradients, or to 'none' for independent copies of the job",
            self->trace->world, self->trace->world == 1 ? "" : "s",
            is_model_parallel
                ? "it looks tensor-parallel or pipelined, and no group is seen to sum gradients"
            : self->count ? "it does not say which that is"
                          : "it has no collectives",
            groups);
}

static void choose_named(const decision *self, const fc_value *choice)
{
    g_auto(GStrv) names = fc_text_words(choice->text, ", ");
    for (char **name = names; *name; name++) {
        bool is_found = false;
        for (role *own = self->roles; own < self->roles + self->count; own++)
            if (g_str_equal(*name, own->group->name) ||
                fc_name_equal(*name, own->group->description) ||
                (own->is_world && fc_name_equal(*name, "world")))
                is_found = own->is_chosen = true;
        g_autofree char *groups = list_groups(self);
        if (!is_found)
            fc_fail(self->diagnostics, choice->at,
                    "rank %d makes no call on a group '%s'; it has %s", self->graph->rank, *name,
                    groups);
    }
}

static bool have_same_shape(const GArray *a, const GArray *b)
{
    for (guint i = 0; a->len == b->len && i < a->len; i++)
        if (fc_rank_at(a, i) - fc_rank_at(a, 0) != fc_rank_at(b, i) - fc_rank_at(b, 0))
            return false;
    return a->len == b->len;
}

/* Whatever else grows, the group of all ranks must remain that, unless it is model-parallel. */
static bool role_grows(const role *own)
{
    return own->is_chosen || (own->is_world && !own->is_model_parallel);
}

static bool grows(const decision *self, const fc_job_group *group)
{
    const fc_traced_group *traced = fc_graph_group_at(group->graph, group->index);
    if (group->graph == self->graph)
        return role_grows(&self->roles[group->index]);
    bool is_chosen = (int)group->members->len == self->trace->world;
    for (const role *own = self->roles; own < self->roles + self->count; own++)
        is_chosen |= own->is_chosen && have_same_shape(own->group->members, group->members) &&
                     g_str_equal(own->group->description, traced->description);
    return is_chosen;
}

static void say_what_grows(const decision *self)
{
    for (const role *own = self->roles; own < self->roles + self->count; own++)
        if (own->is_chosen) {
            g_autofree char *name = fc_group_text(own->group);
            fc_warn(self->diagnostics, self->trace->at,
                    "%s is scaled as data-parallel: each GPU keeps its batch and its computation, "
                    "and each collective its whole buffer",
                    name);
        }
}

static bool carries_reductions(const decision *self, const fc_traced_group *group)
{
    for (guint i = 0; i < group->calls->len; i++) {
        fc_collective_id collective = fc_group_call_at(self->graph, group, i)->collective;
        if (collective == FC_ALLREDUCE || collective == FC_REDUCE_SCATTER ||
            collective == FC_REDUCE)
            return true;
    }
    return false;
}

/* Such a group may sum gradients under a name that is not known here. */
static void warn_of_repeated_reductions(const decision *self)
{
    for (const role *own = self->roles; own < self->roles + self->count; own++) {
        if (role_grows(own) || own->is_model_parallel || !carries_reductions(self, own->group))
            continue;
        g_autofree char *name = fc_group_text(own->group);
        fc_warn(
            self->diagnostics, self->trace->at,
            "%s carries reductions and does not look model-parallel, but it keeps its size and is "
            "only repeated; if it should grow too, list it with the others in data_parallel_group",
            name);
    }
}

bool *fc_find_growing_groups(fc_diagnostics *diagnostics, const fc_gpu_trace *trace,
                             const fc_gpu_job *job, const fc_value *choice)
{
    bool *growing = g_new0(bool, job->groups->len + 1);
    if (choice && fc_name_equal(choice->text, "none"))
        return growing;
    const fc_rank_graph *graph = fc_gpu_trace_graph(trace, 0);
    g_autofree role *roles = g_new0(role, graph->groups->len + 1);
    decision self = {diagnostics, trace, graph, roles, (int)graph->groups->len};
    for (int i = 0; i < self.count; i++)
        roles[i] = role_of(&self, fc_graph_group_at(graph, i));
    if (choice) {
        choose_named(&self, choice);
    } else {
        choose_by_default(&self);
        say_what_grows(&self);
    }
    if (fc_is_ok(diagnostics))
        warn_of_repeated_reductions(&self);
    for (int i = 0; i < (int)job->groups->len; i++)
        growing[i] = grows(&self, fc_gpu_job_group(job, i));
    return growing;
}
