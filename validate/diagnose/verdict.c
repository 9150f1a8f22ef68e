/* Puts into words what is normal in a log, what is not, why, and what to measure next. */
#include "validate/diagnose/verdict.h"

#include "validate/diagnose/causes.h"
#include "validate/diagnose/networks.h"

/* A log that reaches this share of its ceiling cannot have run on links of a lower rate. */
static const double NEAR_CEILING = 0.8;

/* A single size that is this far off is named, though it makes no verdict. */
static const double ODD_FACTOR = 2;

static const struct {
    const char *key, *words;
} aspects[FC_ASPECT_COUNT] = {
    {"bandwidth", "bandwidth"}, {"latency", "latency"}, {"middle_sizes", "the middle sizes"}};
static const char *const standings[] = {NULL, "as expected", "slower", "faster"};

typedef struct {
    const fc_inquiry *inquiry;
    const fc_judged *log;
    const fc_value *calibration; /* NULL unless it covers this part of the machine */
    json_t *verdict;
    GString *text;
    const char *next; /* what to measure, if a finding says */
    bool has_logged_cause;
} judgement;

/* The platform's `calibration`, if it covers the part of the machine that the point ran on. */
static const fc_value *calibration_of(const fc_point *point)
{
    const fc_value *calibration = fc_value_get(point->platform, "calibration"),
                   *sources = fc_value_get(calibration, "sources");
    for (guint i = 0; i < fc_value_count(sources); i++) {
        const fc_value *part = fc_value_get(fc_value_item(sources, i), "part");
        if (part && !g_strcmp0(part->text, fc_result_part(point->result)))
            return calibration;
    }
    return NULL;
}

static fc_label size_at(const judgement *self, guint index)
{
    return fc_format_size(fc_judged_sample(self->log, index).bytes);
}

static bool has(const judgement *self, fc_aspect aspect, fc_standing standing)
{
    return self->log->findings[aspect].standing == standing;
}

static bool crosses_network(const judgement *self)
{
    return fc_result_domains(fc_judged_point(self->log, 0)->result) > 1;
}

/* Appends "a, b and c", or the same with another word before the last. */
static void append_list(GString *text, const json_t *items, const char *between,
                        const char *before_last)
{
    for (size_t i = 0; i < json_array_size(items); i++)
        g_string_append_printf(text, "%s%s",
                               i == 0                           ? ""
                               : i + 1 < json_array_size(items) ? between
                                                                : before_last,
                               json_string_value(json_array_get(items, i)));
}

static void capitalise(GString *text, size_t at)
{
    text->str[at] = g_ascii_toupper(text->str[at]);
}

static void say_normal_aspects(const judgement *self)
{
    g_autoptr(json_t) normal = json_array();
    for (fc_aspect aspect = 0; aspect < FC_ASPECT_COUNT; aspect++)
        if (has(self, aspect, FC_NORMAL))
            json_array_append_new(normal, json_string(aspects[aspect].words));
    if (json_array_size(normal) == 0)
        return;
    size_t start = g_string_append_c(self->text, ' ')->len;
    append_list(self->text, normal, ", ", " and ");
    capitalise(self->text, start);
    g_string_append(self->text, json_array_size(normal) > 1 || has(self, FC_MIDDLE, FC_NORMAL)
                                    ? " are normal."
                                    : " is normal.");
}

static void say_aspect(const judgement *self, fc_aspect aspect)
{
    const fc_judged *log = self->log;
    const fc_finding *finding = &log->findings[aspect];
    guint from = log->count, to = 0;
    for (guint i = 0; i < log->count; i++)
        if (log->readings[i].aspect == aspect && log->readings[i].is_off) {
            from = MIN(from, i);
            to = i;
        }
    bool is_slower = finding->standing == FC_SLOWER;
    g_string_append(self->text, aspect == FC_BANDWIDTH
                                    ? (is_slower ? " Bandwidth is low: " : " Bandwidth is high: ")
                                : aspect == FC_LATENCY
                                    ? (is_slower ? " Latency is high: " : " Latency is low: ")
                                : is_slower ? " The middle sizes are slow: "
                                            : " The middle sizes are fast: ");
    if (from < to)
        g_string_append_printf(self->text, "from %s to %s", size_at(self, from).text,
                               size_at(self, to).text);
    else
        g_string_append_printf(self->text, "at %s", size_at(self, to).text);
    g_string_append_printf(self->text, " it takes %.2f times as long, where %s to %.2f is normal.",
                           finding->factor, is_slower ? "up" : "down", finding->limit);
}

/* The keys "aspects" and, on that side, "sizes" and the "factor" of the first aspect. */
static void describe_aspects(const judgement *self, fc_standing side)
{
    const fc_judged *log = self->log;
    json_t *all = json_object();
    for (fc_aspect aspect = 0; aspect < FC_ASPECT_COUNT; aspect++) {
        const fc_finding *own = &log->findings[aspect];
        if (own->standing != FC_NOT_MEASURED)
            json_object_set_new(all, aspects[aspect].key,
                                json_pack("{sssfsf}", "verdict", standings[own->standing], "factor",
                                          own->factor, "limit", own->limit));
        if (own->standing == side && side != FC_NORMAL && !json_object_get(self->verdict, "factor"))
            json_object_set_new(self->verdict, "factor", json_real(own->factor));
    }
    json_object_set_new(self->verdict, "aspects", all);
    g_autoptr(json_t) sizes = json_array();
    bool continues = false;
    for (guint i = 0; i < log->count; i++) {
        const fc_reading *one = &log->readings[i];
        bool is_off = one->is_off && has(self, one->aspect, side);
        if (is_off && continues)
            json_array_set_new(json_array_get(sizes, json_array_size(sizes) - 1), 1,
                               fc_json_count(one->bytes));
        else if (is_off)
            json_array_append_new(
                sizes, json_pack("[oo]", fc_json_count(one->bytes), fc_json_count(one->bytes)));
        continues = is_off;
    }
    if (json_array_size(sizes))
        json_object_set(self->verdict, "sizes", sizes);
}

static void say_ceiling(const judgement *self)
{
    const fc_judged *log = self->log;
    double measured_s = fc_judged_sample(log, log->largest).time_s;
    fc_ceiling ceiling = log->ceiling;
    if (!*ceiling.name.text || fc_curve_is_overhead(log->curve))
        return;
    double rate_Bps = ceiling.bytes / measured_s, share = rate_Bps / ceiling.rate_Bps;
    json_object_set_new(self->verdict, "ceiling",
                        json_pack("{sososfsfsf}", "name", fc_json_text(ceiling.name.text), "bytes",
                                  fc_json_count(log->readings[log->largest].bytes), "rate_Bps",
                                  ceiling.rate_Bps, "attained_Bps", rate_Bps, "share", share));
    if (has(self, FC_BANDWIDTH, FC_NOT_MEASURED))
        return;
    bool rules_out = share >= NEAR_CEILING && !has(self, FC_BANDWIDTH, FC_SLOWER) &&
                     fc_findings_have(log->findings, FC_SLOWER);
    g_string_append_printf(self->text, " At %s it moves %s a %s, %.0f%% of the %s ceiling of %s%s.",
                           size_at(self, log->largest).text, fc_format_bandwidth(rate_Bps).text,
                           ceiling.is_internal ? "GPU" : "node", 100 * share,
                           fc_format_bandwidth(ceiling.rate_Bps).text, ceiling.name.text,
                           rules_out ? ", which rules out a slow link" : "");
}

/* It is the figure that nccl-tests prints, and that engineers know by heart. */
static void say_bus_bandwidth(const judgement *self)
{
    const fc_judged *log = self->log;
    double predicted_Bps =
        fc_json_get_number(fc_judged_point(log, log->largest)->result, "busbw_Bps");
    if (log->curve->device && predicted_Bps > 0 && !has(self, FC_BANDWIDTH, FC_NOT_MEASURED))
        g_string_append_printf(
            self->text, " Its busbw is %s, for a predicted %s.",
            fc_format_bandwidth(predicted_Bps / log->readings[log->largest].factor).text,
            fc_format_bandwidth(predicted_Bps).text);
}

/* Bandwidth is held to a narrower range than the one that the table shows for a large job. */
static void say_scale(const judgement *self)
{
    const json_t *result = fc_judged_point(self->log, self->log->largest)->result;
    if (has(self, FC_BANDWIDTH, FC_SLOWER) &&
        fc_json_get_number(json_object_get(result, "circumstances"), "doublings") > 0 &&
        fc_judged_sample(self->log, self->log->largest).time_s <=
            fc_json_get_number(result, "range_high_s"))
        g_string_append(self->text, " Jobs of this size have lost as much on other machines, so "
                                    "congestion may also be the cause.");
}

static void say_causes(judgement *self)
{
    fc_diagnosis causes = fc_causes_find(self->inquiry, self->log);
    size_t count = json_array_size(causes.names);
    json_object_set_new(self->verdict, "causes", causes.names);
    self->next = causes.next;
    if (causes.logged) {
        self->has_logged_cause = true;
        g_string_append_printf(self->text, " The log itself gives the cause: %s.", causes.logged);
        return;
    }
    g_string_append(
        self->text,
        count == 0
            ? " No single fault that Fabricast knows gives these times, so the log cannot tell why"
        : count == 1 ? " The one fault that fits is "
                     : " The log cannot tell which of these it is: ");
    append_list(self->text, causes.names, "; ", "; or ");
    g_string_append_c(self->text, '.');
    say_scale(self);
}

/* A fault that costs little in this test may cost more in another. */
static void say_logged_fault(judgement *self)
{
    fc_diagnosis causes = fc_causes_logged(self->log);
    if (!causes.names)
        return;
    g_string_append_printf(self->text, " Note that the log says %s.", causes.logged);
    self->next = causes.next;
    json_decref(causes.names);
}

/* Only a network that was not given can be in doubt, and only bandwidth shows it. */
static void say_networks(judgement *self)
{
    if (!self->inquiry->machine->is_network_assumed || !crosses_network(self) ||
        has(self, FC_BANDWIDTH, FC_NOT_MEASURED) || !fc_curve_collective(self->log->curve) ||
        self->has_logged_cause)
        return;
    fc_networks found = fc_networks_that_fit(self->inquiry, self->log);
    json_t *networks = found.fitting;
    json_object_set_new(self->verdict, "normal_for", networks);
    if (json_array_size(networks) == 0) {
        if (*found.slower.text && *found.faster.text)
            g_string_append_printf(
                self->text, " The bandwidth would be normal for a network between %s and %s.",
                found.slower.text, found.faster.text);
        else if (!has(self, FC_BANDWIDTH, FC_NORMAL))
            g_string_append(self->text, " No common network would give this bandwidth either.");
        return;
    }
    g_string_append(self->text, has(self, FC_BANDWIDTH, FC_NORMAL)
                                    ? " That holds if the network is "
                                    : " The bandwidth would be normal for ");
    append_list(self->text, networks, ", ", " or ");
    g_string_append(self->text, ", or another of the same rate.");
}

static void say_odd_size(judgement *self)
{
    const fc_reading *readings = self->log->readings;
    guint worst = 0;
    for (guint i = 1; i < self->log->count; i++)
        worst = readings[i].factor / readings[i].normal_otherwise.high >
                        readings[worst].factor / readings[worst].normal_otherwise.high
                    ? i
                    : worst;
    if (readings[worst].factor <= MAX(ODD_FACTOR, readings[worst].normal_otherwise.high))
        return;
    g_string_append_printf(self->text, " But %s takes %.1f times as long.",
                           size_at(self, worst).text, readings[worst].factor);
    self->next = "measure that size again";
}

/* A platform that was fitted to a faulty machine predicts the fault, so a log that matches it may
 * still be slow. Returns whether the calibration noted such a shortfall. */
static bool say_shortfalls(const judgement *self)
{
    const json_t *result = fc_judged_point(self->log, 0)->result;
    const fc_value *shortfalls = fc_value_get(self->calibration, "shortfalls");
    const char *part = fc_result_part(result);
    bool any = false;
    for (guint i = 0; shortfalls && shortfalls->keys && i < fc_value_count(shortfalls); i++)
        if (g_str_has_prefix(fc_value_key(shortfalls, i)->text, part) &&
            fc_value_item(shortfalls, i)->text) {
            g_string_append_printf(self->text, "%s%s",
                                   any ? ", and "
                                       : " But the platform was calibrated on a slow machine: ",
                                   fc_value_item(shortfalls, i)->text);
            any = true;
        }
    g_string_append(self->text, any ? "." : "");
    return any;
}

/* What to measure where no cause says. */
static const char *usual_next(const judgement *self)
{
    bool is_paired =
        fc_curve_collective(self->log->curve) && fc_curve_collective(self->log->curve)->paired;
    if (has(self, FC_BANDWIDTH, FC_SLOWER))
        return !crosses_network(self) ? "run the same test on another node, and compare the two"
               : is_paired ? "run ib_write_bw between the two hosts, and between each and a third"
                           : "run the same test on one node and on pairs of nodes, and give "
                             "validate the folder of logs";
    if (has(self, FC_LATENCY, FC_SLOWER))
        return crosses_network(self) ? "run ib_write_lat between two of the hosts, and check that "
                                       "the ranks are pinned near their NICs"
                                     : "check that the ranks are pinned to cores, and run it again";
    if (has(self, FC_MIDDLE, FC_SLOWER))
        return "run those sizes again, and then with another algorithm or protocol forced";
    if (fc_findings_have(self->log->findings, FC_FASTER))
        return "check the platform and the log's nodes and ranks, or calibrate on this log";
    if (has(self, FC_BANDWIDTH, FC_NOT_MEASURED))
        return "run larger sizes, since these do not show the bandwidth";
    if (has(self, FC_LATENCY, FC_NOT_MEASURED))
        return "run sizes from 8 B on, since these do not show the latency";
    return self->calibration
               ? "run it on pairs of the other hosts"
               : "calibrate on two healthy nodes, which shows smaller losses than presets can";
}

json_t *fc_verdict(const fc_inquiry *inquiry, const fc_judged *log)
{
    g_autoptr(GString) text = g_string_new(NULL);
    fc_standing side = fc_findings_have(log->findings, FC_SLOWER)   ? FC_SLOWER
                       : fc_findings_have(log->findings, FC_FASTER) ? FC_FASTER
                                                                    : FC_NORMAL;
    judgement self = {inquiry, log, calibration_of(fc_judged_point(log, 0)),
                      json_pack("{ss}", "verdict", standings[side]), .text = text};
    describe_aspects(&self, side);
    g_string_append(text, side == FC_SLOWER   ? "Slower than predicted."
                          : side == FC_FASTER ? "Faster than predicted."
                          : self.calibration  ? "As expected."
                                              : "As expected, as far as presets can tell.");
    say_normal_aspects(&self);
    for (fc_aspect aspect = 0; aspect < FC_ASPECT_COUNT; aspect++)
        if (has(&self, aspect, FC_SLOWER) || has(&self, aspect, FC_FASTER))
            say_aspect(&self, aspect);
    say_ceiling(&self);
    say_bus_bandwidth(&self);
    if (side == FC_SLOWER && !fc_curve_is_overhead(log->curve))
        say_causes(&self);
    else if (side == FC_FASTER)
        g_string_append(text, " The platform, or the log's metadata, understates this machine.");
    else
        say_odd_size(&self);
    if (side != FC_SLOWER)
        say_logged_fault(&self);
    say_networks(&self);
    if (say_shortfalls(&self) && side == FC_NORMAL)
        json_object_set_new(self.verdict, "verdict", json_string("slow as calibrated"));
    const char *next = self.next ? self.next : usual_next(&self);
    g_string_append_printf(text, " Next, %s.", next);
    json_object_update_new(
        self.verdict, json_pack("{ssso}", "measure_next", next, "text", fc_json_text(text->str)));
    return self.verdict;
}
