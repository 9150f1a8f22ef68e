/* Runs an algorithm's Lua file for each rank, and keeps the messages that it posts. */
#include "models/collective/lua/recording.h"

#include "base/names.h"
#include "models/collective/patterns.h"

enum { MOST_BYTES = 256 << 20, MOST_RUNS = 1 << 23 };

/* The limit on Lua instructions grows with the pairs of ranks. A ring needs about 80 a pair. */
enum { LEAST_INSTRUCTIONS = 10000000, INSTRUCTIONS_A_PAIR = 400 };

typedef struct {
    fc_declaration *declared; /* set only in the first run, which stops at the declaration */
    const fc_collective *collective;
    fc_recording *recording;
    int ranks;
} recorder;

static recorder *recorder_of(lua_State *lua)
{
    recorder *self = *(recorder **)lua_getextraspace(lua);
    if (self->declared)
        luaL_error(lua, "first say what this file does, as in: collective \"allreduce\"");
    return self;
}

static int declare(lua_State *lua)
{
    fc_declaration *declared = (*(recorder **)lua_getextraspace(lua))->declared;
    if (!declared)
        return 0;
    const char *name = luaL_checkstring(lua, 1);
    const fc_collective *collective = fc_collective_find(name);
    if (!collective || collective->before == FC_NOBODY)
        luaL_error(
            lua, "'%s' is no collective; write one such as allreduce, bcast, allgather or alltoall",
            name);
    luaL_argexpected(lua, lua_isnoneornil(lua, 2) || lua_istable(lua, 2), 2, "table");
    lua_settop(lua, 2);
    for (lua_pushnil(lua); lua_istable(lua, 2) && lua_next(lua, 2); lua_pop(lua, 1)) {
        bool are_texts = lua_type(lua, -2) == LUA_TSTRING && lua_type(lua, -1) == LUA_TSTRING;
        int key = are_texts ? fc_name_index(lua_tostring(lua, -2), "needs idea") : -1;
        luaL_argcheck(lua, key >= 0, 2, "it may have the texts needs and idea");
        char **text = key ? &declared->idea : &declared->needs;
        g_free(*text);
        *text = g_utf8_make_valid(lua_tostring(lua, -1), -1);
    }
    declared->collective = collective;
    declared->line = fc_sandbox_line(lua);
    return lua_yield(lua, 0);
}

static lua_Integer read_whole(lua_State *lua, int index, const char *noun)
{
    int is_whole = 0;
    lua_Integer number = lua_tointegerx(lua, index, &is_whole);
    if (!is_whole && lua_isnumber(lua, index))
        luaL_error(lua, "%f is no %s; divide with //, which gives whole numbers",
                   lua_tonumber(lua, index), noun);
    if (!is_whole)
        luaL_error(lua, "a %s is a number, and this is %s", noun, luaL_typename(lua, index));
    return number;
}

static int read_below(lua_State *lua, int index, int end, const char *noun)
{
    lua_Integer number = read_whole(lua, index, noun);
    if (number < 0 || number >= end)
        luaL_error(lua,
                   "there is no %s %I: they go from 0 to %d. To go round, write (...) %% ranks",
                   noun, number, end - 1);
    return (int)number;
}

static void add_run(lua_State *lua, fc_block_run run, guint first_run)
{
    GArray *runs = recorder_of(lua)->recording->runs;
    fc_block_run *last =
        runs->len > first_run ? &g_array_index(runs, fc_block_run, runs->len - 1) : NULL;
    if (last && last->first + last->count == run.first)
        last->count += run.count;
    else if (g_array_append_val(runs, run)->len > MOST_RUNS)
        luaL_error(lua, "the messages of all ranks are above the limit of 2^23 ranges of blocks");
}

static bool has_other_keys(lua_State *lua)
{
    lua_Unsigned keys = 0;
    for (lua_pushnil(lua); keys <= lua_rawlen(lua, 2) && lua_next(lua, 2); lua_pop(lua, 1))
        keys++;
    lua_settop(lua, 2);
    return keys > lua_rawlen(lua, 2);
}

/* An empty list is a message without data, which has one empty run. */
static void read_blocks(lua_State *lua, guint first_run)
{
    const recorder *self = recorder_of(lua);
    bool personal = self->collective->personal;
    int end = personal ? self->ranks * self->ranks : self->ranks;
    const char *noun = personal ? "parcel" : "block";
    if (lua_isnone(lua, 2) && personal)
        luaL_error(lua, "say what the message carries, as in parcel(rank, peer)");
    if (lua_isnone(lua, 2))
        add_run(lua, (fc_block_run){0, end}, first_run);
    else if (!lua_istable(lua, 2))
        add_run(lua, (fc_block_run){read_below(lua, 2, end, noun), 1}, first_run);
    else if (has_other_keys(lua))
        luaL_error(
            lua, "a list of blocks has no names and counts from 1, as {0, 1} and blocks(0, 2) do");
    else if (lua_rawlen(lua, 2) == 0)
        add_run(lua, (fc_block_run){0, 0}, first_run);
    else if (lua_rawlen(lua, 2) > (lua_Unsigned)end)
        luaL_error(lua, "the list is longer than the %d %ss that there are", end, noun);
    for (lua_Unsigned i = 1; lua_istable(lua, 2) && i <= lua_rawlen(lua, 2); i++) {
        lua_rawgeti(lua, 2, (lua_Integer)i);
        add_run(lua, (fc_block_run){read_below(lua, -1, end, noun), 1}, first_run);
        lua_pop(lua, 1);
        fc_sandbox_charge(lua, 1);
    }
}

static int post(lua_State *lua)
{
    const recorder *self = recorder_of(lua);
    fc_posting posting = {(fc_action)lua_tointeger(lua, lua_upvalueindex(1)),
                          read_below(lua, 1, self->ranks, "rank"), fc_sandbox_line(lua),
                          self->recording->runs->len};
    if (lua_gettop(lua) > 2)
        luaL_error(lua, "several blocks go in a list, as in send(peer, {0, 1})");
    if (posting.action == FC_RECV_AND_REDUCE && self->collective->before != FC_EVERYONE)
        luaL_error(lua, "%s adds nothing up; use recv", self->collective->name);
    read_blocks(lua, posting.first_run);
    g_array_append_val(self->recording->postings, posting);
    return 0;
}

static void end_step(fc_recording *recording)
{
    GArray *starts = recording->step_starts;
    if (g_array_index(starts, guint, starts->len - 1) < recording->postings->len)
        g_array_append_val(starts, recording->postings->len);
}

static int wait_for_step(lua_State *lua)
{
    end_step(recorder_of(lua)->recording);
    return 0;
}

static int list_blocks(lua_State *lua)
{
    int ranks = recorder_of(lua)->ranks, first = fc_wrap(read_whole(lua, 1, "block"), ranks),
        count = read_below(lua, 2, ranks + 1, "count of blocks");
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(lua, fc_wrap(first + i, ranks));
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int name_parcel(lua_State *lua)
{
    int ranks = recorder_of(lua)->ranks;
    lua_pushinteger(lua,
                    read_below(lua, 1, ranks, "rank") * ranks + read_below(lua, 2, ranks, "rank"));
    return 1;
}

static void add_functions(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"collective", declare},
                                         {"wait", wait_for_step},
                                         {"blocks", list_blocks},
                                         {"parcel", name_parcel},
                                         {0}};
    static const char *const posts[] = {
        [FC_SEND] = "send", [FC_RECV] = "recv", [FC_RECV_AND_REDUCE] = "recv_add"};
    fc_sandbox_push_library(lua);
    luaL_setfuncs(lua, functions, 0);
    for (size_t action = 0; action < G_N_ELEMENTS(posts); action++) {
        lua_pushinteger(lua, (lua_Integer)action);
        lua_pushcclosure(lua, post, 1);
        lua_setfield(lua, -2, posts[action]);
    }
    lua_pop(lua, 1);
}

static int run_rank(fc_sandbox *sandbox, recorder *self, int rank, int root)
{
    lua_State *thread = fc_sandbox_thread(sandbox);
    *(recorder **)lua_getextraspace(thread) = self;
    const struct {
        const char *name;
        int value;
    } globals[] = {{"rank", rank}, {"ranks", self->ranks}, {"root", root}};
    for (size_t i = 0; i < G_N_ELEMENTS(globals); i++) {
        lua_pushinteger(thread, globals[i].value);
        lua_setfield(thread, -2, globals[i].name);
    }
    return fc_sandbox_resume(sandbox, thread, 1, "");
}

fc_sandbox *fc_recording_open(fc_diagnostics *diagnostics, const char *path,
                              fc_declaration *declared)
{
    g_autoptr(fc_sandbox) sandbox = fc_sandbox_open(diagnostics, path, MOST_BYTES, 1);
    if (!sandbox)
        return NULL;
    add_functions(sandbox->lua);
    sandbox->allowance = LEAST_INSTRUCTIONS;
    if (run_rank(sandbox, &(recorder){.declared = declared, .ranks = 1}, 0, 0) == LUA_OK)
        fc_fail(diagnostics, (fc_position){sandbox->path, 1, 1},
                "first say what this file does, as in: collective \"allreduce\"");
    return fc_is_ok(diagnostics) ? g_steal_pointer(&sandbox) : NULL;
}

/* Turns the error that stopped a rank into a fault. */
static void take_error(fc_sandbox *sandbox, const fc_recording *recording, int rank,
                       fc_fault *fault)
{
    int step =
        (int)(recording->step_starts->len - g_array_index(recording->rank_starts, guint, rank));
    g_autoptr(GError) error = g_steal_pointer(&sandbox->diagnostics->error);
    const char *words = strstr(error->message + strlen(sandbox->path), ": ") + 2;
    fault->line = sandbox->failed_line;
    g_string_printf(fc_fault_begin(fault, FC_FAULT_PROGRAM, (fc_message_place){rank, step, 0}),
                    "rank %d, step %d (line %d): %s", rank, step, fault->line, words);
}

fc_recording *fc_recording_new(fc_sandbox *sandbox, const fc_collective *collective, int ranks,
                               int root, fc_fault *fault)
{
    fc_recording *recording = g_new(fc_recording, 1);
    *recording = (fc_recording){g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1),
                                g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint)), 1),
                                g_array_new(FALSE, FALSE, sizeof(fc_posting)),
                                g_array_new(FALSE, FALSE, sizeof(fc_block_run))};
    recorder self = {NULL, collective, recording, ranks};
    sandbox->allowance = LEAST_INSTRUCTIONS + (int64_t)INSTRUCTIONS_A_PAIR * ranks * ranks;
    for (int rank = 0; rank < ranks; rank++) {
        if (run_rank(sandbox, &self, rank, root) != LUA_OK) {
            take_error(sandbox, recording, rank, fault);
            fc_recording_free(recording);
            return NULL;
        }
        end_step(recording);
        guint steps = recording->step_starts->len - 1;
        g_array_append_val(recording->rank_starts, steps);
    }
    g_array_append_vals(recording->postings, &(fc_posting){.first_run = recording->runs->len}, 1);
    return recording;
}

void fc_recording_free(void *memory)
{
    fc_recording *recording = memory;
    if (!recording)
        return;
    g_array_unref(recording->rank_starts);
    g_array_unref(recording->step_starts);
    g_array_unref(recording->postings);
    g_array_unref(recording->runs);
    g_free(recording);
}

int fc_recording_step(const fc_recording *recording, int rank, int64_t step,
                      const fc_posting **first)
{
    const guint *steps = &g_array_index(recording->rank_starts, guint, rank);
    if (step >= steps[1] - steps[0])
        return 0;
    const guint *postings = &g_array_index(recording->step_starts, guint, steps[0] + step);
    *first = &g_array_index(recording->postings, fc_posting, postings[0]);
    return (int)(postings[1] - postings[0]);
}
