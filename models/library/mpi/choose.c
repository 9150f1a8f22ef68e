/* Chooses an algorithm and its parameters by an MPI library's rules, and does the same for each
 * phase of a composed algorithm. docs/libraries.md has the format of the rules. */
#include "base/names.h"
#include "models/collective/libnbc.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/patterns.h"
#include "models/collective/registry.h"
#include "models/library/planning.h"

enum { MOST_FALLBACKS = 8 };

/* Chooses for a whole call or for one of its phases, and writes the method into `plan`. */
typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *rules;
    const fc_collective *collective;
    fc_plan *plan;
    const fc_call_request *request; /* empty for a phase */
    /* Whether the defaults and fallbacks of the rules apply. They do not if the algorithm is named
     * and the platform names no MPI library. */
    bool follows_library;
    const fc_phase *phase;        /* NULL for a whole call */
    const fc_algorithm *inferred; /* from the platform's logs; may be NULL */
} chooser;

static double evaluate(const chooser *self, const fc_value *formula)
{
    g_auto(fc_terms) terms = {.diagnostics = self->diagnostics,
                              .definitions = fc_value_get(self->rules, "terms")};
    fc_plan_define(self->plan, &terms);
    fc_terms_set(&terms, "phase", self->phase != NULL);
    return fc_read_scalar(self->diagnostics, formula, NULL)
               ? fc_formula(&terms, formula->text, formula->at)
               : 0;
}

static bool applies(const chooser *self, const fc_value *rule)
{
    return fc_keys_check(self->diagnostics, rule, &fc_rule_keys) &&
           (!fc_value_get(rule, "if") || evaluate(self, fc_value_get(rule, "if")) != 0);
}

/* Finds the first rule whose `if` holds. Returns the first entry of its `below` whose size is above
 * the call's, or else the rule itself. NULL if no rule holds. */
static const fc_value *find_rule(const chooser *self, const char *section)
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

static const fc_algorithm *algorithm_of(const chooser *self, const fc_value *rule)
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

static void set_parameters(const chooser *self, const fc_algorithm_parameters *given)
{
    fc_method *method = &self->plan->method;
    int uses = method->algorithm->uses;
    uint64_t element = self->plan->call.element_bytes;
    if (uses & FC_USES_SEGMENT && given->has_segment)
        method->segment_bytes =
            given->segment_bytes ? MAX(given->segment_bytes / element, 1) * element : 0;
    if (uses & FC_USES_RADIX && given->radix)
        method->radix = given->radix;
    if (uses & FC_USES_WINDOW && given->window)
        method->window = given->window;
}

/* Later sources of a parameter win: the algorithm, the library's defaults, the rule, the user. The
 * defaults are for flat algorithms, so that tuned's `segment: 0` leaves han its segments. */
static void set_algorithm(const chooser *self, const fc_algorithm *algorithm, const fc_value *rule)
{
    const fc_value *defaults =
        self->follows_library && !algorithm->by_node ? fc_value_get(self->rules, "defaults") : NULL;
    fc_algorithm_parameters of_library = {0};
    fc_algorithm_parameters_read(self->diagnostics, fc_value_get(defaults, "all"), &of_library);
    fc_algorithm_parameters_read(self->diagnostics, fc_value_get(defaults, self->collective->name),
                                 &of_library);
    fc_algorithm_parameters_read(self->diagnostics, rule, &of_library);
    self->plan->method = algorithm->defaults;
    self->plan->method.algorithm = algorithm;
    set_parameters(self, &of_library);
    set_parameters(self, &self->request->parameters);
}

/* Replaces an algorithm that the library would not run on this call, as often as its rules say. */
static void fall_back(const chooser *self)
{
    const fc_value *rules =
        fc_value_get(fc_value_get(self->rules, "fallbacks"), self->collective->name);
    for (int i = 0; i < MOST_FALLBACKS; i++) {
        const fc_algorithm *old = self->plan->method.algorithm;
        const fc_value *rule = fc_value_get(rules, old->name);
        const fc_algorithm *next = rule && applies(self, rule) ? algorithm_of(self, rule) : NULL;
        if (!next)
            return;
        GString *notes = self->plan->fallbacks;
        g_string_append_printf(notes, "%s%s %s falls back to %s when %s", notes->len ? "; " : "",
                               self->collective->name, old->name, next->name,
                               fc_read_text(self->diagnostics, rule, "if", "chosen"));
        set_algorithm(self, next, rule);
    }
}

/* `overrides` come from a dynamic rules file, where algorithm 0 leaves the choice to the fixed
 * rules. Point-to-point patterns have no rules, and take their first algorithm in the registry. */
static void follow_rules(const chooser *self)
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
        set_algorithm(self, algorithm, rule);
}

/* An algorithm that the logs showed takes the place of the rules' choice, if it can run here. */
static void follow_logs(const chooser *self)
{
    fc_plan *plan = self->plan;
    if (self->inferred == plan->method.algorithm || !fc_plan_allows(plan, self->inferred) ||
        !fc_plan_has_levels_for(plan, self->inferred))
        return;
    g_string_truncate(plan->fallbacks, 0);
    set_algorithm(self, self->inferred, NULL);
    fall_back(self);
    plan->is_inferred = true;
}

/* A phase as a call of its own, with one rank on each node, for its largest group and its first
 * segment. The result is a shallow copy that owns nothing. */
static fc_plan plan_of_phase(const chooser *self, const fc_phase *phase)
{
    const fc_plan *whole = self->plan;
    const fc_collective *collective = &fc_collectives[phase->collective];
    fc_plan part = *whole;
    int ranks = part.nodes = part.call.ranks =
        fc_level_size(whole->layout, phase->level, whole->call.ranks);
    part.ranks_per_node = 1;
    part.method = (fc_method){0};
    if (whole->method.segment_bytes)
        part.call.count =
            MIN(whole->call.count, whole->method.segment_bytes / whole->call.element_bytes);
    else if (phase->level == FC_ON_RAIL && !collective->personal)
        part.call.count = (whole->call.count + whole->layout->width - 1) / whole->layout->width;
    else if (phase->level == FC_IN_TEAM && collective->size == FC_SIZE_BLOCK)
        part.call.count = whole->call.count / whole->call.ranks * ranks;
    part.bytes = fc_everything(&part.call).bytes / (collective->size == FC_SIZE_BLOCK ? ranks : 1);
    return part;
}

/* The algorithm that is named for a phase, or NULL for the library's choice. The composed algorithm
 * may name it, or the user with `within` and `between`. `within` applies to each phase inside a
 * node whose collective has an algorithm of that name, and then sets `*used`. */
static const fc_algorithm *named_algorithm_of_phase(const chooser *self, const fc_phase *phase,
                                                    bool *used)
{
    if (fc_phase_is_nonblocking(phase))
        return fc_libnbc_algorithm(phase->collective);
    if (phase->algorithm)
        return fc_algorithm_find(phase->collective, phase->algorithm, false);
    bool between = phase->level == FC_ON_RAIL;
    const fc_value *name = phase->level == FC_AMONG_ALL ? NULL
                           : between                    ? self->request->between
                                                        : self->request->within;
    bool is_its_file =
        !between && fc_is_lua_file(name) &&
        fc_lua_file_collective(self->diagnostics, name) == &fc_collectives[phase->collective];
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

static void choose_method(const chooser *self, const fc_algorithm *named, int depth);

static void choose_phases(const chooser *self, int depth)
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
        const fc_algorithm *named = named_algorithm_of_phase(self, phase, &used);
        fc_plan part = plan_of_phase(self, phase);
        g_autoptr(GString) discarded = g_string_new(NULL);
        part.fallbacks = part.call.ranks > 1 ? plan->fallbacks : discarded;
        chooser inner = {self->diagnostics,
                         self->rules,
                         &fc_collectives[phase->collective],
                         &part,
                         &(fc_call_request){0},
                         !phase->algorithm && (self->follows_library || !named),
                         phase,
                         NULL};
        choose_method(&inner, named, depth + 1);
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

static void choose_method(const chooser *self, const fc_algorithm *named, int depth)
{
    if (named)
        set_algorithm(self, named, NULL);
    else
        follow_rules(self);
    if (!self->plan->method.algorithm)
        return;
    if (self->follows_library)
        fall_back(self);
    if (!named && self->inferred)
        follow_logs(self);
    const fc_algorithm *algorithm = self->plan->method.algorithm;
    if (depth > 0 &&
        (algorithm->by_node || algorithm->nccl || !fc_plan_allows(self->plan, algorithm)))
        fc_fail(self->diagnostics, FC_NOWHERE,
                "%s %s cannot be a phase among these %d ranks; name another",
                self->collective->name, algorithm->name, self->plan->call.ranks);
    if (fc_is_ok(self->diagnostics) && (depth > 0 || fc_plan_allows(self->plan, algorithm)))
        choose_phases(self, depth);
}

/* A rank adds up data at its node's rates. Where its own data is part of its result, it first
 * copies that, unless the switches reduce. */
static void price_local_work(const chooser *self)
{
    fc_plan *plan = self->plan;
    const fc_collective *collective = self->collective;
    const fc_work_rates *rates = &plan->platform->node.work;
    uint64_t total_bytes = fc_everything(&plan->call).bytes;
    double speedup = fc_work_speedup(rates, total_bytes);
    bool adds = collective->before == FC_EVERYONE && collective->size != FC_SIZE_NONE,
         copies = fc_collective_id_of(collective) == FC_ALLREDUCE ||
                  (collective->before == FC_ITS_OWNER && !collective->rooted);
    plan->reduction_Bps = speedup * rates->reduction_Bps;
    plan->copies_own_data = copies && rates->copy_Bps > 0 && !plan->method.algorithm->in_network;
    plan->launch_s = fc_plan_launch_with_s(plan, plan->bytes, total_bytes);
    fc_platform_note_use(
        plan->platform,
        (adds ? FC_USED_REDUCTION : 0) | (copies ? FC_USED_COPYING : 0) |
            ((adds || copies) && total_bytes <= rates->cache_bytes ? FC_USED_CACHE : 0));
}

void fc_plan_choose_mpi(fc_diagnostics *diagnostics, const fc_call_request *request,
                        const fc_algorithm *named, const fc_algorithm *inferred, fc_plan *plan)
{
    const fc_library *library = &plan->platform->library;
    chooser self = {diagnostics, library->mpi, &fc_collectives[request->collective],
                    plan,        request,      !named || library->kind == FC_MPI,
                    NULL,        inferred};
    if (self.follows_library && self.collective->before != FC_NOBODY)
        plan->library = library->mpi_name;
    choose_method(&self, named, 0);
    if (!fc_is_ok(diagnostics) || !plan->method.algorithm)
        return;
    const fc_algorithm *algorithm = plan->method.algorithm;
    price_local_work(&self);
    if (plan->library || self.follows_library)
        fc_platform_note_use(plan->platform, FC_USED_MPI_RULES);
    static const char *const keys[] = {"segment", "radix", "window"}; /* as the FC_USES flags */
    g_autofree char *why = g_strconcat("on ", algorithm->name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!(algorithm->uses & 1 << i))
            fc_read_unused(diagnostics, request->source, keys[i], why);
    if (!algorithm->by_node)
        fc_read_unused(diagnostics, request->source, "within", why);
    if (!fc_algorithm_has_choice_between_nodes(algorithm))
        fc_read_unused(diagnostics, request->source, "between", why);
    fc_read_unused(diagnostics, request->source, "protocol channels pxn", why);
}
