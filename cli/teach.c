/* fabricast teach: walks through an algorithm, or compares those of a collective. */
#include "base/names.h"
#include "base/rows.h"
#include "cli/progress.h"
#include "cli/report/lesson.h"
#include "cli/report/lesson_page.h"
#include "models/collective/lua/lua_algorithm.h"
#include "sim/analysis/teach/lesson.h"

static const fc_flag flags[] = {
    {"collective", "C", "The same as the first argument", NULL},
    {"algorithm", "A", "The same as the others: names or Lua files, with commas", NULL},
    {"ranks", "N", "The ranks (default: 4 to walk through, 8 or a --platform's to compare)",
     "ranks"},
    {"nodes", "N", "Spread the ranks evenly over this many nodes", "node_count"},
    {"size", "S", "As the MPI call counts it; several are the sizes to compare at",
     "workload.size"},
    {"root", "RANK", "The root of a rooted collective (default 0)", "workload.root"},
    {"segment", "S", "The segment size of a pipelined algorithm", "workload.segment"},
    {"radix", "R", "The radix of a k-nomial tree, or the number of chains", "workload.radix"},
    {"window", "W", "How many messages an algorithm posts together, or all", "workload.window"},
    {"latency", "T", "The link's latency, L (default 1us)", "network.link.latency"},
    {"bandwidth", "B", "Its bandwidth, 1/G (default 400Gb/s)", "network.link.bandwidth"},
    {"overhead", "T", "A CPU's time for a message, o (default 0)", "network.link.overhead"},
    {"placement", "P", "block (the default), cyclic, random or a host file", "placement"},
    {"seed", "N", "For hashed routes, random placement and noise (default 1)", "seed"},
    {"steps", "BOOL", "Whether to list the steps of the named algorithms (default true)", NULL},
    {"report", "FILE.html", "Also write a page that plays the algorithms", NULL},
    FC_JOBS_FLAG,
    {0},
};

static void add_names(fc_diagnostics *diagnostics, fc_value *names, bool *has_all,
                      const fc_value *given)
{
    g_autoptr(fc_value) list = fc_series_read(diagnostics, given, NULL);
    for (guint i = 0; i < fc_value_count(list); i++)
        if (fc_name_equal(fc_value_item(list, i)->text, "auto"))
            fc_fail(diagnostics, list->at,
                    "a lesson is of named algorithms; 'fabricast run' says which one a "
                    "library chooses");
        else if (fc_name_equal(fc_value_item(list, i)->text, "all"))
            *has_all = true;
        else
            fc_value_append(names, NULL, fc_value_ref(fc_value_item(list, i)));
}

/* Returns the collective, or NULL if a Lua file is to say which it is. Appends the algorithms to
 * `names`. */
static const fc_collective *read_subject(fc_invocation *invocation, fc_value *names, bool *has_all)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    const fc_value *flag = fc_value_get(invocation->flags, "collective");
    const fc_collective *collective = flag ? fc_collective_read(diagnostics, flag) : NULL;
    for (guint i = 0; invocation->operands[i]; i++) {
        g_autoptr(fc_value) word = fc_command_operand(invocation, i);
        if (i == 0 && !flag && !fc_is_lua_file(word))
            collective = fc_collective_read(diagnostics, word);
        else
            add_names(diagnostics, names, has_all, word);
    }
    add_names(diagnostics, names, has_all, fc_value_get(invocation->flags, "algorithm"));
    if (!collective && !(fc_value_count(names) && fc_is_lua_file(fc_value_item(names, 0))))
        fc_fail(diagnostics, FC_NOWHERE,
                "fabricast teach needs a collective or a Lua file, as in 'fabricast teach "
                "allreduce ring'; 'fabricast list algorithms' has them all");
    return collective;
}

static GString *write_page(const fc_invocation *invocation, const json_t *lesson,
                           const json_t *smaller)
{
    g_autoptr(json_t) data = fc_lesson_page_data(lesson, smaller);
    return fc_command_page(invocation, FC_PAGE_LESSON, data);
}

/* A page simulates further algorithms to compare with. The terminal shows only those that were
 * named. */
static void drop_unnamed(json_t *lesson)
{
    static const char *const lists[] = {"algorithms", "fallbacks"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        json_t *rows = json_object_get(lesson, lists[i]);
        for (size_t row = json_array_size(rows); row-- > 0;)
            if (json_is_false(json_object_get(json_array_get(rows, row), "named")))
                json_array_remove(rows, row);
        if (json_array_size(rows) == 0)
            json_object_del(lesson, lists[i]);
    }
}

static void teach(fc_invocation *invocation)
{
    fc_diagnostics *diagnostics = &invocation->diagnostics;
    g_autoptr(fc_value) names = fc_value_new(FC_LIST, FC_NOWHERE);
    fc_lesson_request request = {.names = names,
                                 .settings = invocation->settings,
                                 .is_filmed = fc_value_get(invocation->flags, "report")};
    request.collective = read_subject(invocation, names, &request.has_all);
    bool lists_steps = fc_read_bool(diagnostics, invocation->flags, "steps", true);
    fc_progress progress;
    fc_progress_begin(&progress, invocation);
    g_autoptr(json_t) lesson =
        fc_is_ok(diagnostics) ? fc_lesson_give(diagnostics, request, &progress.options) : NULL;
    g_autoptr(json_t) smaller = lesson && request.is_filmed
                                    ? fc_lesson_give_smaller(request, lesson, &progress.options)
                                    : NULL;
    fc_progress_end(&progress);
    if (!lesson)
        return;
    json_t *rows = json_object_get(lesson, "algorithms");
    if (json_object_get(json_array_get(rows, 0), "fault"))
        invocation->status = FC_ERROR_CHECK;
    g_autoptr(GString) page = request.is_filmed ? write_page(invocation, lesson, smaller) : NULL;
    fc_rows_drop(rows, "film curve");
    if (!lists_steps ||
        fc_name_equal(fc_read_text(diagnostics, invocation->flags, "format", ""), "csv"))
        fc_rows_drop(rows, "story");
    if (json_is_false(json_object_get(lesson, "compared")))
        drop_unnamed(lesson);
    fc_command_print(invocation, lesson, "algorithms", fc_lesson_write);
    fc_command_save(invocation, "report", page);
}

const fc_command fc_command_teach = {
    .name = "teach",
    .operands = "COLLECTIVE [ALGORITHM|FILE.lua...]",
    .summary = "Walk through an algorithm step by step, or see why one beats another",
    .examples = "Examples:\n"
                "  fabricast teach allreduce ring --ranks 4\n"
                "  fabricast teach allreduce\n"
                "  fabricast teach alltoall --platform teaching\n"
                "  fabricast teach bcast binomial pipeline --ranks 8 --report bcast.html\n"
                "  fabricast teach mine.lua\n",
    .flags = (const fc_flag *const[]){flags, fc_platform_flags, fc_output_flags, NULL},
    .run = teach,
};
