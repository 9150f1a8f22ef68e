/* Chooses an algorithm and its parameters by an MPI library's rules, and then the parts of one that
 * is composed. */
#include "base/names.h"
#include "models/collective/lua/written.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"
#include "models/library/plan.h"

#define PARAMETER_KEYS "segment radix window"

enum { LONGEST_CHAIN = 8 };

/* The choice for a whole call or for one phase, which `plan` then describes. */
typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *rules;
    const fc_collective *collective;
    fc_plan *plan;
    const fc_call_request *request; /* empty for a phase */
    bool follows_library;           /* in its defaults and fallbacks */
} choice;

static double evaluate(const choice *self, const fc_value *formula)
{
    g_auto(fc_terms) terms = {.diagnostics = self->diagnostics,
                              .definitions = fc_value_get(self->rules, "terms")};
    fc_plan_define(self->plan, &terms);
    return fc_read_scalar(self->diagnostics, formula, NULL)
               ? fc_formula(&terms, formula->text, formula->at)
               : 0;
}

static bool applies(const choice *self, const fc_value *rule)
{
    return fc_read_keys(self->diagnostics, rule, "a rule", "if by below use " PARAMETER_KEYS) &&
           (!fc_value_get(rule, "if") || evaluate(self, fc_value_get(rule, "if")) != 0);
}

/* The first rule that applies or, within it, the first entry whose size is not reached. */
static const fc_value *find_rule(const choice *self, const char *section)
{
    const fc_value *rules =
        fc_read_list(self->diagnostics, fc_value_get(self->rules, section), self->collective->name);
    for (guint i = 0; i < fc_value_count(rules) && fc_is_ok(self->diagnostics); i++) {
        const fc_value *rule = fc_value_item(rules, i), *below = fc_value_get(rule, "below");
        if (!applies(self, rule))
            continue;
        double bytes = fc_value_get(rule, "by") ? evaluate(self, fc_value_get(rule, "by"))
                                                : (double)self->plan->bytes;
        for (guint j = 0; below && below->keys && j < fc_value_count(below); j++)
            if (bytes < (double)fc_read_size(self->diagnostics, fc_value_key(below, j), NULL, 0))
                return fc_value_item(below, j);
        return rule;
    }
    return NULL;
}

static const fc_algorithm *algorithm_of(const choice *self, const fc_value *rule)
{
    const fc_value *name =
        rule->text ? rule : fc_read_required(self->diagnostics, rule, "use", "ring");
    const fc_algorithm *algorithm = fc_plan_read_algorithm(
        self->diagnostics, self->plan, fc_collective_id_of(self->collective), name, false);
    if (algorithm && algorithm->nccl)
        fc_fail(self->diagnostics, rule->at, "%s is NCCL's, and these are an MPI library's rules",
                algorithm->name);
    return fc_is_ok(self->diagnostics) ? algorithm : NULL;
}

static void set_parameters(const choice *self, const fc_algorithm_parameters *given)
{
    fc_method *method = &self->plan->method;
    int uses = method->algorithm->uses;
    uint64_t element = self->plan->call.element_bytes;
    if (uses & FC_USES_SEGMENT && given->has_segment)
        method->segment_bytes = given->segment_bytes;
    if (uses & FC_USES_SEGMENT && method->segment_bytes)
        method->segment_bytes = MAX(method->segment_bytes / element, 1) * element;
    if (uses & FC_USES_RADIX && given->radix)
        method->radix = given->radix;
    if (uses & FC_USES_WINDOW && given->window)
        method->window = given->window;
}

static void adopt(const choice *self, const fc_algorithm *algorithm, const fc_value *rule)
{
    const fc_value *defaults = self->follows_library ? fc_value_get(self->rules, "defaults") : NULL;
    fc_algorithm_parameters of_library = {0};
    fc_algorithm_parameters_read(self->diagnostics, fc_value_get(defaults, "all"), &of_library);
    fc_algorithm_parameters_read(self->diagnostics, fc_value_get(defaults, self->collective->name),
                                 &of_library);
    fc_algorithm_parameters_read(self->diagnostics, rule, &of_library);
    self->plan->method = algorithm->usual;
    self->plan->method.algorithm = algorithm;
    set_parameters(self, &of_library);
    set_parameters(self, &self->request->parameters);
}

static void fall_back(const choice *self)
{
    const fc_value *rules =
        fc_value_get(fc_value_get(self->rules, "fallbacks"), self->collective->name);
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        const fc_algorithm *old = self->plan->method.algorithm;
        const fc_value *rule = fc_value_get(rules, old->name);
        const fc_algorithm *next = rule && applies(self, rule) ? algorithm_of(self, rule) : NULL;
        if (!next)
            return;
        GString *notes = self->plan->fallbacks;
        g_string_append_printf(notes, "%s%s %s falls back to %s when %s", notes->len ? "; " : "",
                               self->collective->name, old->name, next->name,
                               fc_read_text(self->diagnostics, rule, "if", "chosen"));
        adopt(self, next, rule);
    }
}

/* In a rules file, algorithm 0 leaves the choice to the fixed rules. Patterns have no rules. */
static void follow_rules(const choice *self)
{
    const fc_value *rule = find_rule(self, "overrides");
    if (!rule || fc_name_equal(fc_read_text(self->diagnostics, rule, "use", ""), "0"))
        rule = find_rule(self, "rules");
    const fc_algorithm *algorithm = rule ? algorithm_of(self, rule) : NULL;
    for (const fc_algorithm *const *row = fc_algorithms; *row && !algorithm; row++)
        if (&fc_collectives[(*row)->collective] == self->collective)
            algorithm = *row;
    if (!rule && self->collective->before != FC_NOBODY)
        fc_fail(self->diagnostics, self->rules->at,
                "no rule for %s fits this call; end the list with one that has no 'if'",
                self->collective->name);
    if (algorithm)
        adopt(self, algorithm, rule);
}

/* The largest share that any rank has in a phase, as a flat call of its own. */
static fc_plan phase_of(const choice *self, const fc_phase *phase)
{
    const fc_plan *whole = self->plan;
    const fc_collective *collective = &fc_collectives[phase->collective];
    fc_plan part = *whole;
    int ranks = part.nodes = part.call.ranks =
        fc_level_size(whole->layout, phase->level, whole->call.ranks);
    part.ranks_per_node = 1;
    part.method = (fc_method){0};
    if (phase->level == FC_ON_RAIL && !collective->personal)
        part.call.count = (whole->call.count + whole->layout->width - 1) / whole->layout->width;
    else if (phase->level == FC_IN_TEAM && collective->size == FC_SIZE_BLOCK)
        part.call.count = whole->call.count / whole->call.ranks * ranks;
    part.bytes = fc_everything(&part.call).bytes / (collective->size == FC_SIZE_BLOCK ? ranks : 1);
    return part;
}

/* `within` and `between` name the algorithm of a hierarchy's phases. Where a node has two, the
 * name applies to each collective that has an algorithm of that name. */
static const fc_algorithm *name_of_phase(const choice *self, const fc_phase *phase, bool *used)
{
    if (phase->algorithm)
        return fc_algorithm_find(phase->collective, phase->algorithm, false);
    bool between = phase->level == FC_ON_RAIL;
    const fc_value *name = phase->level == FC_AMONG_ALL ? NULL
                           : between                    ? self->request->between
                                                        : self->request->within;
    bool is_its_file =
        !between && fc_is_lua_file(name) &&
        fc_written_collective(self->diagnostics, name) == &fc_collectives[phase->collective];
    *used |= is_its_file;
    if ((between && name) || is_its_file)
        return fc_plan_read_algorithm(self->diagnostics, self->plan, phase->collective, name,
                                      false);
    if (between && self->plan->platform->sharp)
        return fc_algorithm_find(phase->collective, "in-network", false);
    const fc_algorithm *found =
        name ? fc_algorithm_find(phase->collective, name->text, false) : NULL;
    found = found && !found->nccl ? found : NULL;
    *used |= found != NULL;
    return found;
}

static void decide(const choice *self, const fc_algorithm *named, int depth);

static void choose_parts(const choice *self, int depth)
{
    fc_plan *plan = self->plan;
    const fc_algorithm *algorithm = plan->method.algorithm;
    if (algorithm->by_node) {
        int fewest = fc_plan_layout(plan)->fewest;
        fc_layout_form_teams(plan->layout, algorithm->leaders_only ? 1 : fewest);
    }
    bool used = false;
    for (int i = 0; algorithm->phases[i].level && fc_is_ok(self->diagnostics); i++) {
        const fc_phase *phase = &algorithm->phases[i];
        const fc_algorithm *named = name_of_phase(self, phase, &used);
        fc_plan part = phase_of(self, phase);
        g_autoptr(GString) unheard = g_string_new(NULL);
        part.fallbacks = part.call.ranks > 1 ? plan->fallbacks : unheard;
        choice inner = {self->diagnostics,
                        self->rules,
                        &fc_collectives[phase->collective],
                        &part,
                        &(fc_call_request){0},
                        !phase->algorithm && (self->follows_library || !named)};
        decide(&inner, named, depth + 1);
        plan->method.parts[i] = g_memdup2(&part.method, sizeof part.method);
        if (!named && part.call.ranks > 1)
            plan->library = plan->platform->library.mpi_name;
    }
    if (algorithm->by_node && !used && self->request->within)
        fc_fail(self->diagnostics, self->request->within->at,
                "no phase of %s inside a node has an algorithm of that name; 'fabricast "
                "list algorithms' has them",
                algorithm->name);
}

static void decide(const choice *self, const fc_algorithm *named, int depth)
{
    if (named)
        adopt(self, named, NULL);
    else
        follow_rules(self);
    if (!self->plan->method.algorithm)
        return;
    if (self->follows_library)
        fall_back(self);
    const fc_algorithm *algorithm = self->plan->method.algorithm;
    if (depth > 0 &&
        (algorithm->by_node || algorithm->nccl || !fc_plan_allows(self->plan, algorithm)))
        fc_fail(self->diagnostics, FC_NOWHERE,
                "%s %s cannot be a phase among these %d ranks; name another",
                self->collective->name, algorithm->name, self->plan->call.ranks);
    if (fc_is_ok(self->diagnostics) && (depth > 0 || fc_plan_allows(self->plan, algorithm)))
        choose_parts(self, depth);
}

/* Such a call adds up, or first copies a rank's own data, at the rates of the node. */
static void note_uses(const choice *self)
{
    const fc_plan *plan = self->plan;
    const fc_collective *collective = self->collective;
    bool adds = collective->before == FC_EVERYONE && collective->size != FC_SIZE_NONE,
         copies = fc_collective_id_of(collective) == FC_ALLREDUCE ||
                  (collective->before == FC_ITS_OWNER && !collective->rooted),
         fits = fc_everything(&plan->call).bytes <= plan->platform->node.work.cache_bytes;
    fc_platform_note_use(plan->platform,
                         (plan->library || self->follows_library ? FC_USED_MPI_RULES : 0) |
                             (adds ? FC_USED_REDUCTION : 0) | (copies ? FC_USED_COPYING : 0) |
                             ((adds || copies) && fits ? FC_USED_CACHE : 0));
}

void fc_plan_choose_mpi(fc_diagnostics *diagnostics, const fc_call_request *request,
                        fc_collective_id collective, const fc_algorithm *named, fc_plan *plan)
{
    const fc_library *library = &plan->platform->library;
    choice self = {diagnostics, library->mpi, &fc_collectives[collective],
                   plan,        request,      !named || library->kind == FC_MPI};
    if (self.follows_library && self.collective->before != FC_NOBODY)
        plan->library = library->mpi_name;
    decide(&self, named, 0);
    if (!fc_is_ok(diagnostics) || !plan->method.algorithm)
        return;
    const fc_algorithm *algorithm = plan->method.algorithm;
    note_uses(&self);
    static const char *const keys[] = {"segment", "radix", "window"};
    g_autofree char *why = g_strconcat("on ", algorithm->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!(algorithm->uses & 1 << i))
            fc_read_unused(diagnostics, request->source, keys[i], why);
    fc_read_unused(
        diagnostics, request->source,
        algorithm->by_node ? "protocol channels pxn" : "within between protocol channels pxn", why);
}
