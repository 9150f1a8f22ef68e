/* An algorithm's cost formula on one set of ranks. */
#include "sim/analysis/teach/cost.h"

#include <math.h>

#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/patterns.h"

/* Smaller differences are within what the simulator's shortcuts may add. */
static const double AGREEMENT = 0.005;

static void add_term(GString *formula, uint64_t blocks, const char *block, const char *price)
{
    if (blocks)
        g_string_append_printf(formula, " + %" G_GUINT64_FORMAT " %s %s", blocks, block, price);
}

/* Each step costs a latency, and the blocks of its busiest rank. */
static char *count_formula(fc_diagnostics *diagnostics, const fc_plan *plan)
{
    fc_call call =
        fc_lua_algorithm_unit_call(plan->method.algorithm, plan->call.ranks, plan->call.root);
    g_autoptr(fc_story) story = fc_story_new(diagnostics, &call, false);
    if (!story)
        return g_strdup("0");
    uint64_t moved = 0, added = 0;
    for (guint i = 0; i < story->steps->len; i++) {
        const fc_traffic *step = &g_array_index(story->steps, fc_traffic, i);
        moved += MAX(step->sent, step->received);
        added += step->added;
    }
    const char *block = story->collective->size == FC_SIZE_VECTOR ? "n/P" : "n";
    GString *formula = g_string_new(NULL);
    g_string_printf(formula, "%u alpha", story->steps->len);
    add_term(formula, moved, block, "beta");
    add_term(formula, added, block, "gamma");
    return g_string_free(formula, FALSE);
}

fc_cost fc_cost_of(fc_diagnostics *diagnostics, const fc_plan *plan, fc_alpha_beta prices)
{
    const char *declared = plan->method.algorithm->cost;
    prices.gamma = plan->reduction_Bps > 0 ? 1 / plan->reduction_Bps : 0;
    return (fc_cost){plan, declared ? g_strdup(declared) : count_formula(diagnostics, plan),
                     prices};
}

static void define(const fc_plan *plan, double bytes, fc_alpha_beta prices, fc_terms *terms)
{
    const fc_call *call = &plan->call;
    bool is_block = fc_collectives[plan->method.algorithm->collective].size == FC_SIZE_BLOCK;
    double total = is_block ? bytes * call->ranks : bytes,
           segment =
               plan->method.segment_bytes ? fmin((double)plan->method.segment_bytes, bytes) : bytes;
    fc_plan_define(plan, terms);
    fc_terms_set(terms, "n", bytes);
    fc_terms_set(terms, "total", total);
    fc_terms_set(terms, "count", total / (double)call->element_bytes);
    fc_terms_set(terms, "s", segment);
    fc_terms_set(terms, "S", segment > 0 ? bytes / segment : 1);
    fc_terms_set(terms, "alpha", prices.alpha);
    fc_terms_set(terms, "beta", prices.beta);
    fc_terms_set(terms, "gamma", prices.gamma);
}

/* Some formulas divide by the size, so an empty call is taken to have next to nothing. */
static double evaluate(const fc_plan *plan, const char *formula, double bytes, fc_alpha_beta prices)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_auto(fc_terms) terms = {.diagnostics = &diagnostics};
    define(plan, fmax(bytes, 0x1p-100), prices, &terms);
    double value = fc_formula(&terms, formula, FC_NOWHERE);
    return value > 0x1p-70 ? value : 0;
}

fc_alpha_beta fc_cost_counts(const fc_cost *cost, double bytes)
{
    return (fc_alpha_beta){evaluate(cost->plan, cost->formula, bytes, (fc_alpha_beta){1, 0, 0}),
                           evaluate(cost->plan, cost->formula, bytes, (fc_alpha_beta){0, 1, 0}),
                           evaluate(cost->plan, cost->formula, bytes, (fc_alpha_beta){0, 0, 1})};
}

double fc_cost_s(const fc_cost *cost, double bytes)
{
    return evaluate(cost->plan, cost->formula, bytes, cost->prices);
}

static fc_label label_of(const char *name, double value)
{
    fc_label label;
    if (strcmp(name, "alpha") == 0)
        return fc_format_time(value);
    if (strcmp(name, "n") == 0 || strcmp(name, "s") == 0)
        return fc_format_size((uint64_t)value);
    if (value > 0 && (strcmp(name, "beta") == 0 || strcmp(name, "gamma") == 0))
        g_snprintf(label.text, sizeof label.text, "%.4g ns/B", value * 1e9);
    else
        g_snprintf(label.text, sizeof label.text, "%.10g", value);
    return label;
}

/* The formula with values for its terms. Adjacent factors get an "x", since "2 4" would be
 * unreadable. */
static json_t *formula_with_numbers(const fc_cost *cost)
{
    g_auto(fc_terms) terms = {0};
    define(cost->plan, (double)cost->plan->bytes, cost->prices, &terms);
    g_autoptr(GString) text = g_string_new(NULL);
    bool follows_factor = false;
    for (const char *at = cost->formula; *at;) {
        size_t length = strspn(at, G_CSET_DIGITS);
        length = length ? length : strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
        g_autofree char *word = g_strndup(at, MAX(length, 1));
        const double *value = g_hash_table_lookup(terms.values, word);
        if (follows_factor && (length || *at == '('))
            g_string_append(text, at[-1] == ' ' ? "x " : " x ");
        g_string_append(text, value ? label_of(word, *value).text : word);
        if (*at != ' ')
            follows_factor = value || g_ascii_isdigit(*at) || *at == ')';
        at += strlen(word);
    }
    return json_string(text->str);
}

void fc_cost_describe(const fc_cost *cost, json_t *row)
{
    fc_alpha_beta counts = fc_cost_counts(cost, (double)cost->plan->bytes);
    json_object_update_new(row, json_pack("{sssosfsfsfsf}", "formula", cost->formula,
                                          "formula_with_numbers", formula_with_numbers(cost),
                                          "alphas", counts.alpha, "betas", counts.beta, "gammas",
                                          counts.gamma, "gamma_s_per_byte", cost->prices.gamma));
}

static void set_cause(json_t *row, const char *cause, json_t *words)
{
    json_object_update_new(row, json_pack("{ssso}", "cause", cause, "reason", words));
}

void fc_cost_compare(const fc_cost *cost, double bytes, bool has_eager_sends, const json_t *result,
                     json_t *row)
{
    const fc_algorithm *algorithm = cost->plan->method.algorithm;
    double formula_s = fc_cost_s(cost, bytes), time_s = fc_json_get_number(result, "time_s"),
           shared_s = fc_json_get_number(json_object_get(result, "breakdown"), "congestion");
    json_object_update_new(row, json_pack("{sfsf}", "formula_s", formula_s, "time_s", time_s));
    if (fabs(time_s - formula_s) <= AGREEMENT * time_s)
        return;
    const char *link =
        fc_json_get_text(json_array_get(json_object_get(result, "busiest_links"), 0), "link");
    double factor = cost->plan->correction.factor;
    if ((time_s - time_s / factor) / (time_s - formula_s) >= 0.5)
        set_cause(row, "correction",
                  json_sprintf("the platform's calibration multiplies this call by %.2f", factor));
    else if (time_s > formula_s && shared_s >= (time_s - formula_s) / 2 && link)
        set_cause(
            row, "congestion",
            json_sprintf("messages share links, which takes %.0f%% of the time; the busiest is %s",
                         100 * shared_s / time_s, link));
    else if (time_s > formula_s && algorithm->nccl)
        set_cause(
            row, "platform",
            json_string("the formula leaves out NCCL's own costs: its launch, its protocol, and "
                        "the rate of a channel"));
    else if (time_s > formula_s && cost->plan->launch_s >= (time_s - formula_s) / 4)
        set_cause(row, "start-up",
                  json_sprintf(
                      "the formula leaves out the %s that the call takes before its first message",
                      fc_format_time(cost->plan->launch_s).text));
    else if (!algorithm->exact && json_object_get(result, "parts"))
        set_cause(row, "estimate",
                  json_sprintf(
                      "the formula is an estimate for logarithmic parts, and the library chose %s",
                      fc_json_get_text(result, "parts")));
    else if (!algorithm->exact)
        set_cause(row, "estimate", json_string("the formula is only an estimate"));
    else if (evaluate(cost->plan, algorithm->exact, bytes, cost->prices) == 0)
        set_cause(row, "estimate",
                  json_sprintf("the formula is exact only where %s", algorithm->exact));
    else if (time_s < formula_s && has_eager_sends)
        set_cause(row, "eager",
                  json_string("a small message is sent without waiting for its receive, so steps "
                              "overlap that the formula takes one after another"));
    else
        set_cause(
            row, "platform",
            json_string("the platform has more than one latency and one bandwidth: overheads, "
                        "protocols, copies or several kinds of link"));
}
