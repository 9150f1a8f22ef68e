/* Gives a lesson: settles its scenario, fills its study and runs it. */
#include "sim/analysis/teach/lesson.h"

#include "base/names.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/collective/registry.h"
#include "sim/analysis/teach/state.h"
#include "sim/study/scenario.h"

/* The time at 0 gives alpha, and the slope between the other two gives beta. On any link, time
 * grows linearly between those. */
#define PINGPONG_SIZES "0,64MiB,128MiB"
enum { MOST_DEFAULT_RANKS = 64 /* of a platform that the user names */, PLAYED_RANKS = 8 };

static void clear_algorithm(void *memory)
{
    g_clear_pointer(&((fc_lesson_algorithm *)memory)->story, fc_story_free);
    fc_plan_free(((fc_lesson_algorithm *)memory)->plan);
}

static void clear_lesson(fc_lesson *self)
{
    g_array_unref(self->algorithms);
    g_array_unref(self->study);
    json_decref(self->fallbacks);
    g_clear_pointer(&self->placement, fc_placement_free);
    g_clear_pointer(&self->platform, fc_platform_free);
    fc_value_unref(self->scenario);
    fc_value_unref(self->sizes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_lesson, clear_lesson)

/* How special a platform an algorithm needs. MPI's algorithms rank above NCCL's, because on a
 * platform with NCCL a name such as "ring" would mean NCCL's algorithm. */
static int platform_demand(const fc_algorithm *algorithm)
{
    return 8 * !algorithm->nccl + 4 * algorithm->in_nvswitch + 2 * algorithm->in_network +
           algorithm->by_node;
}

/* A Lua file may supply the collective. The most demanding of the named algorithms decides the
 * platform. */
static void choose_scenario(fc_lesson *self)
{
    fc_lesson_request *request = &self->request;
    for (guint i = 0; i < fc_value_count(request->names); i++)
        if (fc_is_lua_file(fc_value_item(request->names, i))) {
            self->is_compared = true;
            if (!request->collective)
                request->collective =
                    fc_lua_file_collective(self->diagnostics, fc_value_item(request->names, i));
        }
    if (!request->collective)
        return;
    const fc_algorithm in_lua = {0}, *first = NULL;
    for (guint i = 0; i < fc_value_count(request->names); i++) {
        const fc_value *name = fc_value_item(request->names, i);
        const fc_algorithm *own =
            fc_is_lua_file(name)
                ? &in_lua
                : fc_algorithm_read(self->diagnostics, fc_collective_id_of(request->collective),
                                    name, false);
        first = own && (!first || platform_demand(own) > platform_demand(first)) ? own : first;
    }
    self->scenario = fc_lesson_default_scenario(request->collective, first, request->settings);
}

/* Reads the platform, the ranks and the sizes that result from the user's settings, and refuses
 * settings that a lesson cannot have. */
static void apply_settings(fc_lesson *self)
{
    fc_diagnostics *diagnostics = self->diagnostics;
    g_auto(fc_case) one = fc_case_only(diagnostics, self->scenario, self->request.settings);
    self->platform = one.platform ? fc_platform_read(diagnostics, one.platform) : NULL;
    if (!self->platform)
        return;
    g_autoptr(fc_value) counts =
        fc_series_read(diagnostics, fc_value_get(one.scenario, "ranks"), fc_parse_number);
    if (fc_value_count(counts) > 1 || fc_value_get(fc_value_get(one.scenario, "workload"), "group"))
        fc_fail(diagnostics, FC_NOWHERE,
                "a lesson has one count of ranks and no groups; 'fabricast "
                "run' compares several");
    int room =
        (int)MIN(fc_placement_room(diagnostics, one.scenario, self->platform), MOST_DEFAULT_RANKS);
    int ranks = fc_read_int(diagnostics, counts ? fc_value_item(counts, 0) : NULL, NULL, 2,
                            FC_MOST_LESSON_RANKS, room);
    self->placement = fc_placement_read(diagnostics, one.scenario, self->platform, ranks,
                                        fc_run_options_read(diagnostics, one.scenario).seed);
    const fc_value *workload = fc_value_get(one.scenario, "workload");
    const fc_value *collective = fc_value_get(workload, "collective");
    if (fc_value_get(workload, "algorithm") || fc_value_get(one.scenario, "method") ||
        g_strcmp0(collective ? collective->text : NULL, self->request.collective->name) != 0)
        fc_fail(diagnostics, FC_NOWHERE,
                "a lesson takes its collective and algorithms from the arguments, and has "
                "no method; leave out that setting");
    if (self->placement && self->placement->nodes == 1)
        fc_read_unused(diagnostics, self->request.settings,
                       "network.link.latency network.link.bandwidth network.link.overhead",
                       "while the ranks share one node; give --nodes");
    self->sizes = fc_series_read(diagnostics, fc_value_get(workload, "size"), fc_parse_size);
    self->is_compared |= fc_value_count(self->sizes) > 1;
    fc_value_set_text(&self->scenario, "ranks", fc_format_exact(ranks).text, FC_NOWHERE);
    fc_value_set(&self->scenario, "workload.root", fc_value_get(workload, "root"));
}

/* Between two nodes, unless the lesson has only one. */
static void add_pingpongs(const fc_lesson *self)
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
    fc_study_add(self->diagnostics, self->study, scenario, NULL, NULL);
}

static json_t *find_fault(const fc_lesson *self)
{
    json_t *document = NULL;
    const fc_value *names = self->request.names;
    for (guint i = 0; i < fc_value_count(names) && !document && fc_is_ok(self->diagnostics); i++)
        if (fc_is_lua_file(fc_value_item(names, i)))
            document = fc_lesson_of_fault(
                self->diagnostics, fc_value_item(names, i), self->scenario,
                !fc_value_get(self->request.settings, "ranks"), self->request.is_filmed);
    return document;
}

static void fill_study(fc_lesson *self)
{
    const fc_lesson_request *request = &self->request;
    int ranks = self->placement->ranks;
    g_autoptr(fc_value) size = self->sizes ? fc_value_ref(fc_value_item(self->sizes, 0))
                                           : fc_lesson_default_size(request->collective, ranks);
    g_autoptr(fc_value) sizes = fc_value_count(self->sizes) > 1
                                    ? fc_value_ref(self->sizes)
                                    : fc_lesson_default_sizes(request->collective, ranks);
    bool compares_sizes = self->is_compared && request->collective->size != FC_SIZE_NONE;
    fc_lesson_add_algorithms(self, size,
                             request->has_all || (fc_value_count(request->names) < 2 &&
                                                  (self->is_compared || request->is_filmed)));
    if (compares_sizes)
        fc_lesson_add_replaced(self, sizes);
    if (fc_is_ok(self->diagnostics))
        add_pingpongs(self);
    if (compares_sizes)
        fc_lesson_add_compared_sizes(self, sizes);
}

json_t *fc_lesson_give(fc_diagnostics *diagnostics, fc_lesson_request request,
                       const fc_sweep_options *options)
{
    g_auto(fc_lesson) self = {diagnostics,
                              request,
                              .study = fc_study_new(),
                              .fallbacks = json_array(),
                              .algorithms = g_array_new(FALSE, FALSE, sizeof(fc_lesson_algorithm)),
                              .is_compared = request.has_all || fc_value_count(request.names) != 1};
    g_array_set_clear_func(self.algorithms, clear_algorithm);
    choose_scenario(&self);
    if (fc_is_ok(diagnostics))
        apply_settings(&self);
    json_t *faulty = self.placement ? find_fault(&self) : NULL;
    if (faulty || !self.placement || !fc_is_ok(diagnostics))
        return faulty;
    fill_study(&self);
    if (fc_is_ok(diagnostics))
        fc_sweep_run(diagnostics, self.study, options);
    return fc_is_ok(diagnostics) && fc_study_is_finished(self.study) ? fc_lesson_document(&self)
                                                                     : NULL;
}

static void put_number(fc_value **settings, const char *key, double number)
{
    g_autoptr(fc_value) value = fc_value_scalar(fc_format_exact(number).text, FC_NOWHERE);
    fc_settings_put(settings, key, value);
}

json_t *fc_lesson_give_smaller(fc_lesson_request request, const json_t *lesson,
                               const fc_sweep_options *options)
{
    const json_t *rows = json_object_get(lesson, "algorithms");
    int ranks = (int)fc_json_get_number(lesson, "ranks"),
        nodes = (int)fc_json_get_number(lesson, "nodes");
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_object_get(json_array_get(rows, i), "film") &&
            (fc_value_count(request.names) == 0 ||
             json_is_true(json_object_get(json_array_get(rows, i), "named"))))
            return NULL;
    if (ranks <= PLAYED_RANKS || nodes == 0)
        return NULL;
    g_autoptr(fc_value) settings = fc_value_ref(request.settings);
    put_number(&settings, "ranks", PLAYED_RANKS);
    /* The nodes are as full as in the lesson, but two or more if it has several. */
    put_number(&settings, "node_count",
               MAX(fc_divide_up(PLAYED_RANKS * nodes, ranks), MIN(nodes, 2)));
    if (json_object_get(lesson, "bytes"))
        put_number(&settings, "workload.size", fc_json_get_number(lesson, "bytes"));
    if (json_object_get(lesson, "root"))
        put_number(&settings, "workload.root",
                   (int)fc_json_get_number(lesson, "root") % PLAYED_RANKS);
    request.settings = settings;
    g_auto(fc_diagnostics) quiet = {0};
    return fc_lesson_give(&quiet, request, options);
}
