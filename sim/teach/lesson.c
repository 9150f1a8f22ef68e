/* Puts a lesson together: its stage, its algorithms and their runs. */
#include "sim/teach/lesson.h"

#include "base/names.h"
#include "models/collective/lua/written.h"
#include "models/collective/registry.h"
#include "sim/explain/explain.h"
#include "sim/scenario.h"
#include "sim/teach/class.h"

/* Between the last two, a message's time is a straight line on any link. */
#define PINGPONG_SIZES "0,64MiB,128MiB"
enum { MOST_USUAL_RANKS = 64 /* of a platform that the user names */ };

static void clear_entrant(void *memory)
{
    g_clear_pointer(&((fc_entrant *)memory)->story, fc_story_free);
    fc_plan_free(((fc_entrant *)memory)->plan);
}

static void clear_lesson(fc_class *self)
{
    g_array_unref(self->entrants);
    g_array_unref(self->study);
    g_clear_pointer(&self->placement, fc_placement_free);
    g_clear_pointer(&self->platform, fc_platform_free);
    fc_value_unref(self->stage);
    fc_value_unref(self->sizes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_class, clear_lesson)

/* On a platform for NCCL, "ring" would be NCCL's too, so any other algorithm decides before those.
 */
static int demands_of(const fc_algorithm *algorithm)
{
    return 8 * !algorithm->nccl + 4 * algorithm->in_nvswitch + 2 * algorithm->in_network +
           algorithm->by_node;
}

/* The named algorithms choose the collective, and the most demanding of them the platform. */
static void set_stage(fc_class *self)
{
    fc_lesson_request *request = &self->request;
    for (guint i = 0; i < fc_value_count(request->names); i++)
        if (fc_is_lua_file(fc_value_item(request->names, i))) {
            self->is_compared = true;
            if (!request->collective)
                request->collective =
                    fc_written_collective(self->reader, fc_value_item(request->names, i));
        }
    if (!request->collective)
        return;
    const fc_algorithm written = {0}, *first = NULL;
    for (guint i = 0; i < fc_value_count(request->names); i++) {
        const fc_value *name = fc_value_item(request->names, i);
        const fc_algorithm *own =
            fc_is_lua_file(name)
                ? &written
                : fc_algorithm_read(self->reader, fc_collective_id_of(request->collective), name,
                                    false);
        first = own && (!first || demands_of(own) > demands_of(first)) ? own : first;
    }
    self->stage = fc_lesson_stage(request->collective, first, request->settings);
}

/* Settles the user's settings into the stage, which is then a scenario with one platform, one
 * count of ranks and one size. */
static void settle_stage(fc_class *self)
{
    fc_reader *reader = self->reader;
    g_auto(fc_case) one = fc_case_only(reader, self->stage, self->request.settings);
    self->platform = one.platform ? fc_platform_read(reader, one.platform) : NULL;
    if (!self->platform)
        return;
    g_autoptr(fc_value) counts =
        fc_series_read(reader, fc_value_get(one.scenario, "ranks"), fc_parse_number);
    if (fc_value_count(counts) > 1 || fc_value_get(fc_value_get(one.scenario, "workload"), "group"))
        fc_reader_fail(reader, FC_NOWHERE,
                       "a lesson has one count of ranks and no groups; 'fabricast "
                       "run' compares several");
    int room = (int)MIN(fc_placement_room(reader, one.scenario, self->platform), MOST_USUAL_RANKS);
    int ranks = fc_read_int(reader, counts ? fc_value_item(counts, 0) : NULL, NULL, 2,
                            FC_MOST_LESSON_RANKS, room);
    self->placement = fc_placement_read(reader, one.scenario, self->platform, ranks,
                                        fc_job_options_read(reader, one.scenario).seed);
    const fc_value *workload = fc_value_get(one.scenario, "workload");
    const fc_value *collective = fc_value_get(workload, "collective");
    if (fc_value_get(workload, "algorithm") || fc_value_get(one.scenario, "method") ||
        g_strcmp0(collective ? collective->text : NULL, self->request.collective->name) != 0)
        fc_reader_fail(reader, FC_NOWHERE,
                       "a lesson takes its collective and algorithms from the arguments, and has "
                       "no method; leave out that setting");
    if (self->placement && self->placement->nodes == 1)
        fc_read_unused(reader, self->request.settings,
                       "network.link.latency network.link.bandwidth network.link.overhead",
                       "while the ranks share one node; give --nodes");
    self->sizes = fc_series_read(reader, fc_value_get(workload, "size"), fc_parse_size);
    self->is_compared |= fc_value_count(self->sizes) > 1;
    fc_value_set_text(&self->stage, "ranks", fc_format_exact(ranks).text, FC_NOWHERE);
    fc_value_set(&self->stage, "workload.root", fc_value_get(workload, "root"));
}

/* Each of the two may be a list; a barrier has no size. */
static void add_points(const fc_class *self, fc_reader *reader, fc_study *study,
                       const fc_value *algorithms, const fc_value *sizes)
{
    g_autoptr(fc_value) settings = fc_value_ref(self->request.settings);
    fc_settings_put(&settings, "workload.algorithm", algorithms);
    if (self->request.collective->size != FC_SIZE_NONE)
        fc_settings_put(&settings, "workload.size", sizes);
    fc_study_add(reader, study, self->stage, settings, NULL);
}

static void admit(fc_class *self, const fc_point *point, bool is_named)
{
    for (guint i = 0; i < self->entrants->len; i++)
        if (strcmp(fc_class_entrant(self, i)->plan->method.algorithm->name,
                   fc_json_get_text(point->result, "algorithm")) == 0) {
            if (is_named)
                fc_reader_warn(self->reader, FC_NOWHERE, "two of the names mean %s here",
                               fc_json_get_text(point->result, "algorithm"));
            return;
        }
    g_auto(fc_reader) quiet = {0}; /* the study has given its warnings */
    fc_entrant one = {.is_named = is_named};
    if (fc_point_can_be_explained(self->reader, point))
        one.plan = fc_plan_new(&quiet, fc_value_get(point->scenario, "workload"), self->platform,
                               self->placement->seats, NULL, self->placement->ranks, point->seed);
    fc_reader_take_error(self->reader, &quiet);
    one.story =
        one.plan ? fc_story_new(self->reader, one.plan, is_named || self->request.is_filmed) : NULL;
    g_array_append_val(self->entrants, one);
    fc_point own = fc_point_vary(point, point->platform, NULL);
    own.watches =
        FC_WATCH_CAUSES |
        (self->request.is_filmed && one.story && one.story->moves ? FC_WATCH_TIMELINE : 0);
    g_array_append_val(self->study, own);
}

/* A rival that lacks one of the user's parameters draws no warning. */
static void find_entrants(fc_class *self, const fc_value *size, bool has_rivals)
{
    g_autoptr(fc_study) candidates = fc_study_new();
    g_autoptr(fc_value) all = fc_value_scalar("all", FC_NOWHERE);
    if (fc_value_count(self->request.names))
        add_points(self, self->reader, candidates, self->request.names, size);
    guint named = candidates->len;
    g_auto(fc_reader) quiet = {0};
    if (has_rivals)
        add_points(self, &quiet, candidates, all, size);
    fc_reader_take_error(self->reader, &quiet);
    for (guint i = 0; i < candidates->len && fc_reader_ok(self->reader); i++)
        admit(self, fc_study_point(candidates, i), i < named);
}

/* Between two nodes, unless the lesson has only one. */
static void add_pingpongs(const fc_class *self)
{
    const fc_point *first = fc_study_point(self->study, 0);
    g_autoptr(fc_value) scenario = NULL;
    fc_value_set(&scenario, "platform", first->platform);
    fc_value_set(&scenario, "link_model", fc_value_get(first->scenario, "link_model"));
    const char *const keys[][2] = {{"ranks", "2"},
                                   {"node_count", self->placement->nodes > 1 ? "2" : "1"},
                                   {"workload.collective", "pingpong"},
                                   {"workload.size", PINGPONG_SIZES}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        fc_value_set_text(&scenario, keys[i][0], keys[i][1], FC_NOWHERE);
    fc_study_add(self->reader, self->study, scenario, NULL, NULL);
}

static void add_compared_sizes(fc_class *self)
{
    g_autoptr(fc_value) names = fc_value_new(FC_LIST, FC_NOWHERE);
    for (guint i = 0; i < self->entrants->len; i++)
        fc_value_append(
            names, NULL,
            fc_value_ref(fc_value_get(
                fc_value_get(fc_study_point(self->study, i)->scenario, "workload"), "algorithm")));
    g_autoptr(fc_value) sizes =
        fc_value_count(self->sizes) > 1
            ? fc_value_ref(self->sizes)
            : fc_lesson_usual_sizes(self->request.collective, self->placement->ranks);
    guint first = self->study->len;
    g_auto(fc_reader) quiet = {0};
    add_points(self, &quiet, self->study, names, sizes);
    fc_reader_take_error(self->reader, &quiet);
    for (guint i = first; i < self->study->len; i++)
        fc_study_point(self->study, i)->watches = FC_WATCH_CAUSES;
}

static json_t *find_fault(const fc_class *self)
{
    json_t *document = NULL;
    const fc_value *names = self->request.names;
    for (guint i = 0; i < fc_value_count(names) && !document && fc_reader_ok(self->reader); i++)
        if (fc_is_lua_file(fc_value_item(names, i)))
            document = fc_lesson_of_fault(self->reader, fc_value_item(names, i), self->stage,
                                          !fc_value_get(self->request.settings, "ranks"),
                                          self->request.is_filmed);
    return document;
}

json_t *fc_lesson_give(fc_reader *reader, fc_lesson_request request,
                       const fc_sweep_options *options)
{
    g_auto(fc_class) self = {reader, request, .study = fc_study_new(),
                             .entrants = g_array_new(FALSE, FALSE, sizeof(fc_entrant)),
                             .is_compared = request.has_all || fc_value_count(request.names) != 1};
    g_array_set_clear_func(self.entrants, clear_entrant);
    set_stage(&self);
    if (fc_reader_ok(reader))
        settle_stage(&self);
    json_t *faulty = self.placement ? find_fault(&self) : NULL;
    if (faulty || !self.placement || !fc_reader_ok(reader))
        return faulty;
    g_autoptr(fc_value) size =
        self.sizes ? fc_value_ref(fc_value_item(self.sizes, 0))
                   : fc_lesson_usual_size(self.request.collective, self.placement->ranks);
    find_entrants(&self, size,
                  request.has_all || (fc_value_count(request.names) < 2 &&
                                      (self.is_compared || request.is_filmed)));
    if (fc_reader_ok(reader))
        add_pingpongs(&self);
    if (fc_reader_ok(reader) && self.is_compared && self.request.collective->size != FC_SIZE_NONE)
        add_compared_sizes(&self);
    if (fc_reader_ok(reader))
        fc_sweep_run(reader, self.study, options);
    return fc_reader_ok(reader) && fc_study_is_finished(self.study) ? fc_class_conclude(&self)
                                                                    : NULL;
}
