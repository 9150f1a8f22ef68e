/* Runs a script on every rank, each as a coroutine that yields at its calls.
 *
 * The script gets no callback when a task ends. The runtime asks for a rank's next task only when
 * the rank may go on, and that resumes the coroutine: so wait(r) returns once r has finished. */
#include "base/limits.h"
#include "models/workload/application/application.h"
#include "models/workload/script/scripting.h"

/* A rank may run this many instructions, and some more for each call that it makes. */
enum { FIRST_ALLOWANCE = 200000000, ALLOWANCE_OF_CALL = 2000 };
enum { SHARED_BYTES = 256 << 20, BYTES_OF_RANK = 16 << 10 };

/* What a rank of a short script was measured to take. */
enum { USUAL_BYTES_OF_RANK = 1500 };

static void push_value(lua_State *lua, const fc_value *value)
{
    static fc_parser *const parsers[] = {fc_parse_number, fc_parse_size, fc_parse_time,
                                         fc_parse_bandwidth};
    luaL_checkstack(lua, 3, NULL);
    if (!value->text) {
        lua_newtable(lua);
        for (guint i = 0; i < fc_value_count(value); i++) {
            if (value->keys)
                lua_pushstring(lua, fc_value_key(value, i)->text);
            else
                lua_pushinteger(lua, i + 1);
            push_value(lua, fc_value_item(value, i));
            lua_rawset(lua, -3);
        }
        return;
    }
    double number = 0;
    size_t tried = 0;
    bool is_negative = *value->text == '-';
    while (tried < G_N_ELEMENTS(parsers) &&
           !parsers[tried](value->text + is_negative, &number, NULL))
        tried++;
    number = is_negative ? -number : number;
    if (tried == G_N_ELEMENTS(parsers) &&
        (!g_ascii_strcasecmp(value->text, "true") || !g_ascii_strcasecmp(value->text, "false")))
        lua_pushboolean(lua, g_ascii_tolower(*value->text) == 't');
    else if (tried == G_N_ELEMENTS(parsers))
        lua_pushstring(lua, value->text);
    else if (number == floor(number) && fabs(number) < 0x1p62)
        lua_pushinteger(lua, (lua_Integer)number);
    else
        lua_pushnumber(lua, number);
}

static int find_param(lua_State *lua)
{
    fc_script *self = lua_touserdata(lua, lua_upvalueindex(1));
    const fc_value *value = fc_value_get(self->params, luaL_checkstring(lua, 2));
    if (!value)
        return 0;
    g_hash_table_add(self->params_read, (fc_value *)value);
    push_value(lua, value);
    return 1;
}

static void add_constants(fc_script *self)
{
    lua_State *lua = self->sandbox->lua;
    fc_sandbox_push_library(lua);
    lua_pushinteger(lua, self->rank_count);
    lua_setfield(lua, -2, "ranks");
    lua_pushliteral(lua, "any");
    lua_setfield(lua, -2, "any");
    lua_newuserdatauv(lua, 0, 0);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, self);
    lua_pushcclosure(lua, find_param, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "params");
    lua_pop(lua, 1);
}

/* Runs a rank's coroutine until it next yields. The function at which it last yielded returns what
 * is pushed here: a group, a request, or nothing. */
static void resume(fc_script *self, int rank_number)
{
    fc_script_rank *rank = &self->ranks[rank_number];
    int arguments = 0;
    if (!rank->thread) {
        rank->thread = fc_sandbox_thread(self->sandbox);
        rank->allowance = FIRST_ALLOWANCE;
        lua_pushinteger(rank->thread, rank_number);
        lua_setfield(rank->thread, -2, "rank");
        arguments = 1;
    } else if (rank->split) {
        fc_script_finish_split(self, rank);
        arguments = 1;
    } else if (rank->returns_request) {
        lua_pushinteger(rank->thread, rank->last_request);
        arguments = 1;
    }
    char whose[32];
    g_snprintf(whose, sizeof whose, " (on rank %d)", rank_number);
    self->rank = rank_number;
    rank->returns_request = false;
    self->sandbox->allowance = rank->allowance + ALLOWANCE_OF_CALL;
    rank->has_ended = fc_sandbox_resume(self->sandbox, rank->thread, arguments, whose) != LUA_YIELD;
    rank->allowance = self->sandbox->allowance;
}

static void next(fc_source *source, int rank_number, fc_ticks now G_GNUC_UNUSED, fc_task *task,
                 fc_task_details *details)
{
    fc_script *self = (fc_script *)source;
    fc_script_rank *rank = &self->ranks[rank_number];
    self->details = details;
    while (!rank->has_ended && rank->next_task == rank->tasks->len) {
        rank->next_task = rank->tasks->len = 0;
        resume(self, rank_number);
    }
    *task = rank->has_ended ? (fc_task){.kind = FC_TASK_END}
                            : g_array_index(rank->tasks, fc_task, rank->next_task++);
    self->ended += rank->has_ended;
}

/* A script has no clock and receives no data, so one rank can run by itself, in a second copy of
 * the script. It gets only as far as its first split, whose group depends on the other ranks. */
static void preview(fc_source *source, int rank, fc_task_visitor *visit, void *context)
{
    const fc_script *self = (const fc_script *)source;
    g_auto(fc_diagnostics) quiet = {0};
    g_autoptr(fc_source) copy =
        fc_script_open(&quiet, self->workload, self->rank_count, self->seed);
    while (copy && !((fc_script *)copy)->ranks[rank].split) {
        fc_task task;
        fc_task_details details = {0};
        next(copy, rank, 0, &task, &details);
        if (task.kind == FC_TASK_END || !fc_is_ok(&quiet))
            break;
        visit(context, &task, &details, fc_source_communicator(copy, task.communicator));
    }
}

static char *locate(const fc_source *source, int rank G_GNUC_UNUSED, uint32_t place)
{
    return g_strdup_printf("%s:%u", ((const fc_script *)source)->sandbox->path, place);
}

/* How far a script has to go is not known. */
static double progress(const fc_source *source, double of_calls G_GNUC_UNUSED)
{
    return (double)((const fc_script *)source)->ended / ((const fc_script *)source)->rank_count;
}

static void report(const fc_source *source, json_t *result G_GNUC_UNUSED)
{
    const fc_script *self = (const fc_script *)source;
    bool has_calls = false;
    for (int i = 0; i < self->rank_count; i++)
        has_calls |= self->ranks[i].calls > 0;
    if (!has_calls)
        fc_warn(self->sandbox->diagnostics, (fc_position){self->sandbox->path, 0, 0},
                "the script neither computes nor communicates");
    for (guint i = 0; i < fc_value_count(self->params); i++)
        if (!g_hash_table_contains(self->params_read, fc_value_item(self->params, i)))
            fc_warn(self->sandbox->diagnostics, fc_value_key(self->params, i)->at,
                    "the script never reads params.%s", fc_value_key(self->params, i)->text);
}

static void free_script(fc_source *source)
{
    fc_script *self = (fc_script *)source;
    for (int i = 0; i < self->rank_count; i++)
        g_array_unref(self->ranks[i].tasks);
    fc_sandbox_free(self->sandbox);
    g_ptr_array_unref(source->communicators);
    g_array_unref(self->blocks);
    g_hash_table_unref(self->params_read);
    g_hash_table_unref(self->splits);
    g_hash_table_unref(self->open_splits);
    fc_value_unref(self->workload);
    fc_value_unref(self->params);
    fc_value_unref(self->algorithm);
    g_free(self->ranks);
    g_free(self);
}

typedef struct {
    const fc_value *file, *params;
    int most_calls;
} script_keys;

static const fc_key rows[] = {
    FC_KIND_KEY,
    {"script", FC_KEY_TEXT, FC_FIELD(script_keys, file), .default_text = "required",
     .meaning = "The Lua file, relative to the scenario"},
    {"params", FC_KEY_MAPPING, FC_FIELD(script_keys, params),
     .meaning =
         "Values that the script reads from `params`. Sizes become bytes, times become seconds, "
         "and bandwidths become bytes a second. A value that is never read draws a warning"},
    {"max_calls", FC_KEY_INT, "100000", FC_FIELD(script_keys, most_calls), .least = 1,
     .most = INT_MAX - 1,
     .meaning = "The most calls that one rank may make before the script is stopped"},
    {FC_INCLUDE(fc_application_keys)},
    {0}};
const fc_key_table fc_script_keys = {"script_workload", "a workload of kind script", rows,
                                     .summary =
                                         "A [program in Lua](programs.md), which every rank runs."};

fc_source *fc_script_open(fc_diagnostics *diagnostics, const fc_value *workload, int ranks,
                          uint64_t seed)
{
    script_keys given = {0};
    fc_read_required(diagnostics, workload, "script", "program.lua");
    fc_keys_fill(diagnostics, workload, &fc_script_keys, &given);
    const fc_value *params = given.params;
    if (params && !params->keys)
        fc_fail(diagnostics, params->at,
                "params maps names to values, as in 'params: {steps: 100}'");
    if (ranks > FC_MAX_SCRIPT_RANKS)
        fc_fail(diagnostics, workload->at, "a script is above the limit of 2^20 ranks");
    g_autofree char *path = given.file && fc_is_ok(diagnostics) ? fc_value_path(given.file) : NULL;
    fc_sandbox *sandbox = path ? fc_sandbox_open(diagnostics, path,
                                                 SHARED_BYTES + (size_t)ranks * BYTES_OF_RANK, seed)
                               : NULL;
    if (!sandbox)
        return NULL;
    fc_script *self = g_new(fc_script, 1);
    *self = (fc_script){.source = {.communicators = fc_communicators_new(ranks),
                                   .any_source = true,
                                   .rank_bytes = USUAL_BYTES_OF_RANK,
                                   .preview = preview,
                                   .next = next,
                                   .locate = locate,
                                   .progress = progress,
                                   .report = report,
                                   .free = free_script},
                        .sandbox = sandbox,
                        .ranks = g_new0(fc_script_rank, ranks),
                        .rank_count = ranks,
                        .most_calls = given.most_calls,
                        .blocks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                        .workload = fc_value_ref(workload),
                        .seed = seed,
                        .params = fc_value_ref(params),
                        .params_read = g_hash_table_new(NULL, NULL),
                        .splits = g_hash_table_new_full(NULL, NULL, g_free, NULL),
                        .open_splits = g_hash_table_new(NULL, NULL)};
    for (int i = 0; i < ranks; i++)
        self->ranks[i].tasks = g_array_new(FALSE, FALSE, sizeof(fc_task));
    add_constants(self);
    fc_script_add_verbs(self);
    return &self->source;
}
