/* An explanation in two or three sentences: where the time goes, why, and what would help. */
#include "models/platform/survey.h"
#include "sim/analysis/explain/explain.h"

/* Shares of the time. A cause below NOTABLE is not mentioned, nor a change that gains less than
 * WORTHWHILE. */
static const double NOTABLE = 0.05, WORTHWHILE = 0.01;

const char *fc_cause_words(const char *key)
{
    static const char *const words[][2] = {{"compute", "computation"},
                                           {"overhead", "software overhead"},
                                           {"waiting", "waiting for late ranks"},
                                           {"input", "reading input"},
                                           {"gpu_access", "reaching the GPUs"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strcmp(key, words[i][0]) == 0)
            return words[i][1];
    return key;
}

static double share_of(const json_t *result, const char *cause)
{
    double time_s = fc_json_get_number(result, "time_s");
    return time_s > 0 ? fc_json_get_number(json_object_get(result, "breakdown"), cause) / time_s
                      : 0;
}

static double gain_of(const json_t *result, const char *key)
{
    const json_t *gains = json_object_get(result, "what_if");
    for (size_t i = 0; i < json_array_size(gains); i++)
        if (strcmp(fc_json_get_text(json_array_get(gains, i), "key"), key) == 0)
            return fc_json_get_number(json_array_get(gains, i), "gain");
    return 0;
}

static void append_breakdown(GString *out, const json_t *result)
{
    const char *collective = fc_json_get_text(result, "collective"), *first = NULL, *second = NULL,
               *key = NULL;
    json_t *seconds = NULL;
    json_object_foreach(json_object_get(result, "breakdown"), key, seconds)
    {
        if (!first || share_of(result, key) > share_of(result, first)) {
            second = first;
            first = key;
        } else if (!second || share_of(result, key) > share_of(result, second)) {
            second = key;
        }
    }
    g_string_append_printf(out, "%s %s takes %s",
                           strcmp(fc_json_get_text(result, "workload"), "training") ? "The" : "A",
                           collective                                                 ? collective
                           : strcmp(fc_json_get_text(result, "workload"), "training") ? "run"
                                                                                      : "step",
                           fc_format_time(fc_json_get_number(result, "time_s")).text);
    if (first && share_of(result, first) > 0)
        g_string_append_printf(out, ", of which %.0f%% is %s", 100 * share_of(result, first),
                               fc_cause_words(first));
    if (second && share_of(result, second) >= NOTABLE)
        g_string_append_printf(out, " and %.0f%% %s", 100 * share_of(result, second),
                               fc_cause_words(second));
    g_string_append(out, ". ");
}

static void append_correction(GString *out, const json_t *result)
{
    double time_s = fc_json_get_number(result, "time_s"),
           plain_s = fc_json_get_number(result, "uncorrected_time_s");
    if (plain_s > 0 && fabs(time_s - plain_s) >= WORTHWHILE * time_s)
        g_string_append_printf(out,
                               " The model alone gives %s. The calibration's correction %s %s, "
                               "whose cause is unknown and which is spread over the causes.",
                               fc_format_time(plain_s).text,
                               time_s > plain_s ? "adds" : "takes off",
                               fc_format_time(fabs(time_s - plain_s)).text);
}

static void append_late_rank(GString *out, const json_t *result)
{
    const json_t *late = json_object_get(result, "late_rank");
    double others = fc_json_get_number(late, "others_as_late");
    g_string_append_printf(out, "The others wait for rank %.0f on %s",
                           fc_json_get_number(late, "rank"), fc_json_get_text(late, "node"));
    if (others > 0)
        g_string_append_printf(out, " and %s more like it", fc_format_count((uint64_t)others).text);
    g_string_append_printf(out, ", which %s %s late. ", others > 0 ? "are" : "is",
                           fc_format_time(fc_json_get_number(late, "late_s")).text);
}

static void append_slow_link(GString *out, const json_t *result)
{
    const json_t *slow = json_object_get(result, "slow_link");
    g_string_append_printf(out,
                           "The slow link %s holds it up, at %.0f%% of the speed of its tier. ",
                           fc_json_get_text(slow, "link"), 100 * fc_json_get_number(slow, "speed"));
}

/* The congestion is between the switches if faster cables there would remove a good part of it. */
static void append_congestion(GString *out, const json_t *result, const fc_platform *platform)
{
    static const char *const reasons[] = {
        [FC_ROUTING_STATIC] = "static routes put several on one cable",
        [FC_ROUTING_ECMP] = "ECMP hashes several onto one cable",
        [FC_ROUTING_ADAPTIVE] = "they need more than the cables carry",
        [FC_ROUTING_SPRAY] = "even spraying gives a cable more than it carries"};
    if (gain_of(result, "uplink_bandwidth") < share_of(result, "congestion") / 10) {
        g_string_append(out, "Messages meet at their receivers or inside the nodes");
    } else {
        fc_survey survey = fc_survey_of(platform->topology);
        double bisection = survey.bisection_Bps / survey.full_bisection_Bps;
        g_string_append(out, "Messages meet between the switches, where ");
        if (bisection < 1 - NOTABLE && survey.failed_cables == 0)
            g_string_append_printf(out, "the fabric is tapered to %.0f%% of full bisection",
                                   100 * bisection);
        else
            g_string_append(out, survey.failed_cables ? "cables have failed"
                                                      : reasons[platform->routing]);
    }
    g_string_append(out, ". ");
}

static void append_tree(GString *out, const json_t *result)
{
    const json_t *tree = json_array_get(json_object_get(result, "congestion_trees"), 0);
    double lossless_s = fc_json_get_number(result, "lossless_time_s"),
           victims = fc_json_get_number(tree, "victim_messages");
    if (lossless_s > 0)
        g_string_append_printf(out, "On a lossless fabric without congestion control it takes %s. ",
                               fc_format_time(lossless_s).text);
    if (!tree)
        return;
    g_string_append_printf(out, "%s spreads from the port %s",
                           lossless_s > 0 ? "There, congestion" : "Congestion",
                           fc_json_get_text(tree, "root"));
    if (victims > 0)
        g_string_append_printf(out, ", and holds up %s message%s that never cross%s it",
                               fc_format_count((uint64_t)victims).text, victims > 1 ? "s" : "",
                               victims > 1 ? "" : "es");
    g_string_append(out, ". ");
}

static void append_cause(GString *out, const json_t *result, const fc_platform *platform)
{
    const json_t *slow = json_object_get(result, "slow_link"),
                 *busiest = json_array_get(json_object_get(result, "busiest_links"), 0);
    double by_rank = json_object_get(result, "late_rank") ? share_of(result, "waiting") : 0,
           by_link = slow ? gain_of(result, "faults") : 0,
           by_congestion = share_of(result, "congestion");
    /* A cable that is slow in the topology's own list is no fault that a variation repairs, so its
     * cost is estimated from its load. */
    if (slow && json_equal(slow, busiest) && gain_of(result, "faults") == 0)
        by_link = fc_json_get_number(slow, "load") * (1 - fc_json_get_number(slow, "speed")) *
                  (gain_of(result, "network_bandwidth") >= WORTHWHILE);
    if (by_rank >= WORTHWHILE && by_rank >= MAX(by_link, by_congestion))
        append_late_rank(out, result);
    else if (by_link >= WORTHWHILE && by_link >= by_congestion / 2)
        append_slow_link(out, result);
    else if (by_congestion >= NOTABLE)
        append_congestion(out, result, platform);
    else if (json_object_get(result, "lower_bound_s"))
        g_string_append_printf(out, "That is %.2f times the lower bound, which is set by %s. ",
                               fc_json_get_number(result, "over_lower_bound"),
                               fc_json_get_text(result, "lower_bound_from"));
}

static void append_pinned_choice(GString *out, const json_t *what_if)
{
    double gain = fc_json_get_number(what_if, "held_gain");
    g_string_append_printf(
        out,
        " After %s, the library picks %s, and the time %s %s; with %s held it is %s, %.0f%% %s.",
        fc_json_get_text(what_if, "change"), fc_json_get_text(what_if, "new_choice"),
        fc_json_get_number(what_if, "gain") < 0 ? "rises to" : "is",
        fc_format_time(fc_json_get_number(what_if, "time_s")).text,
        fc_json_get_text(what_if, "held_choice"),
        fc_format_time(fc_json_get_number(what_if, "held_time_s")).text, 100 * fabs(gain),
        gain < 0 ? "more than now" : "less than now");
}

static void append_advice(GString *out, const json_t *what_ifs)
{
    const json_t *best = json_array_get(what_ifs, 0);
    g_autoptr(GString) pinned = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(what_ifs); i++)
        if (json_object_get(json_array_get(what_ifs, i), "held_time_s"))
            append_pinned_choice(pinned, json_array_get(what_ifs, i));
    if (fc_json_get_number(best, "gain") >= WORTHWHILE)
        g_string_append_printf(out, "It would gain most from %s: %.0f%% less time.",
                               fc_json_get_text(best, "change"),
                               100 * fc_json_get_number(best, "gain"));
    else
        g_string_append_printf(out,
                               "No doubled bandwidth or halved latency would save 1%% of it%s.",
                               pinned->len ? " while the library chooses" : "");
    g_string_append(out, pinned->str);
}

/* Both the cause and the advice rest on the variations, so they need all of them. */
void fc_explain_summary(const fc_point *point, const fc_platform *platform)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_breakdown(out, point->result);
    double missing = fc_json_get_number(point->result, "what_if_unfinished");
    if (missing > 0) {
        g_string_append_printf(
            out, "No cause or remedy is named, because %.0f of its what-ifs did not finish.",
            missing);
    } else {
        append_cause(out, point->result, platform);
        append_tree(out, point->result);
        append_advice(out, json_object_get(point->result, "what_if"));
    }
    append_correction(out, point->result);
    json_object_set_new(point->result, "summary", fc_json_text(out->str));
}
