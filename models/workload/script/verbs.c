/* The verbs: the functions that a script calls, such as compute, iallreduce and wait. Each appends
 * its tasks to the rank's list and yields. As globals they work on all the ranks, and as methods on
 * a group, which is the script's name for a communicator. A Lua error is a long jump that skips
 * cleanups, so a verb must hold no memory of its own. */
#include <string.h>

#include "base/limits.h"
#include "models/collective/lua/lua_algorithm.h"
#include "models/workload/script/scripting.h"

/* A verb's upvalues. VARIANT is the collective, or FC_TASK_SEND or FC_TASK_RECV. */
enum { SCRIPT = 1, IS_METHOD, VARIANT, IS_BLOCKING };
enum { SPLIT_BYTES = 8, NO_COLOUR = -1 };

typedef struct {
    uint32_t communicator;
    int position;
} group;

/* What one rank passes to split, and the group that it gets. */
typedef struct {
    lua_Integer colour, key;
    int position;
    group result;
} split_member;

struct fc_split {
    uint32_t parent;
    int entered, left, size;
    split_member members[];
};

/* One call of a verb: who calls, on which group, and the task as far as all verbs share it. */
typedef struct {
    fc_script *script;
    fc_script_rank *rank;
    group group;
    int size;
    fc_task task;
} verb_call;

static verb_call begin(lua_State *lua)
{
    fc_script *script = lua_touserdata(lua, lua_upvalueindex(SCRIPT));
    verb_call self = {script,
                      &script->ranks[script->rank],
                      {0, script->rank},
                      0,
                      {.place = (uint32_t)fc_sandbox_line(lua)}};
    if (lua_toboolean(lua, lua_upvalueindex(IS_METHOD))) {
        const group *own = luaL_testudata(lua, 1, "group");
        if (own)
            self.group = *own;
        else
            luaL_error(lua, "call a group's function with a colon, as in row:allreduce(8)");
        lua_remove(lua, 1);
    }
    if (self.rank->calls++ == script->most_calls)
        luaL_error(
            lua,
            "stopped here after %d calls; if no loop is endless, raise the workload's max_calls",
            script->most_calls);
    self.size = fc_source_communicator(&script->source, self.group.communicator)->size;
    self.task.communicator = self.group.communicator;
    self.task.flags = lua_toboolean(lua, lua_upvalueindex(IS_BLOCKING)) ? FC_TASK_BLOCKING : 0;
    return self;
}

static void add(const verb_call *self, fc_task task)
{
    bool is_request = task.kind != FC_TASK_COMPUTE && task.kind != FC_TASK_WAIT &&
                      task.kind != FC_TASK_WAIT_UNTIL;
    task.id = is_request ? ++self->rank->last_request : task.id;
    self->rank->returns_request = is_request && !(task.flags & FC_TASK_BLOCKING);
    g_array_append_val(self->rank->tasks, task);
}

static uint64_t check_bytes(lua_State *lua, int index)
{
    double bytes = ceil(fc_sandbox_quantity(lua, index, fc_parse_size));
    luaL_argcheck(lua, bytes <= (double)FC_MAX_MESSAGE_BYTES, index,
                  "above the limit of 2^50 bytes");
    return (uint64_t)bytes;
}

static int check_rank(lua_State *lua, const verb_call *self, int index)
{
    lua_Integer rank = luaL_checkinteger(lua, index);
    if (rank < 0 || rank >= self->size)
        luaL_error(lua,
                   "there is no rank %I here, where they run from 0 to %d; write nil for nobody",
                   rank, self->size - 1);
    return (int)rank;
}

static int compute(lua_State *lua)
{
    verb_call self = begin(lua);
    self.task.kind = FC_TASK_COMPUTE;
    self.task.seconds = fc_sandbox_quantity(lua, 1, fc_parse_time);
    luaL_argcheck(lua, self.task.seconds <= 1e9, 1, "above the limit of 10^9 seconds");
    add(&self, self.task);
    return lua_yield(lua, 0);
}

/* The wildcard `any` is a string, not -1. So recv(rank - 1) on rank 0 is reported as a mistake. */
static bool is_any(lua_State *lua, int index)
{
    return lua_type(lua, index) == LUA_TSTRING && !strcmp(lua_tostring(lua, index), "any");
}

/* Reads a send or a receive from the Lua arguments with these indices. The tag follows the size. */
static fc_task message(lua_State *lua, const verb_call *self, fc_task_kind kind, int peer_index,
                       int size_index)
{
    fc_task task = self->task;
    bool receives = kind == FC_TASK_RECV, any_tag = receives && is_any(lua, size_index + 1);
    lua_Integer tag = any_tag ? 0 : luaL_optinteger(lua, size_index + 1, 0);
    luaL_argcheck(lua, tag >= 0 && tag <= INT32_MAX, size_index + 1, "a tag is from 0 to 2^31 - 1");
    task.kind = lua_toboolean(lua, peer_index) ? kind : FC_TASK_NOTHING;
    task.tag = any_tag ? FC_ANY_TAG : (uint32_t)tag;
    task.bytes = receives && lua_isnoneornil(lua, size_index) ? 0 : check_bytes(lua, size_index);
    if (task.kind != FC_TASK_NOTHING)
        task.peer =
            receives && is_any(lua, peer_index) ? FC_ANY_SOURCE : check_rank(lua, self, peer_index);
    return task;
}

static int send_or_receive(lua_State *lua)
{
    verb_call self = begin(lua);
    add(&self, message(lua, &self, lua_tointeger(lua, lua_upvalueindex(VARIANT)), 1, 2));
    return lua_yield(lua, 0);
}

static int sendrecv(lua_State *lua)
{
    verb_call self = begin(lua);
    fc_task receive = message(lua, &self, FC_TASK_RECV, 2, 3),
            send = message(lua, &self, FC_TASK_SEND, 1, 3);
    receive.flags = 0;
    add(&self, receive);
    fc_task wait = {.kind = FC_TASK_WAIT, .id = self.rank->last_request};
    add(&self, send);
    add(&self, wait);
    return lua_yield(lua, 0);
}

static void wait_for(lua_State *lua, const verb_call *self, int index)
{
    int is_integer = 0;
    lua_Integer request = lua_tointegerx(lua, index, &is_integer);
    if (!is_integer || request < 1 || request > self->rank->last_request)
        luaL_error(lua, "wait takes what isend, irecv or a collective such as iallreduce returned");
    add(self, (fc_task){.kind = FC_TASK_WAIT, .id = (uint32_t)request});
}

/* wait() waits until none of the rank's tasks is unfinished. With arguments, that first task has a
 * limit that always holds, and an FC_TASK_WAIT follows for each request. */
static int wait_for_all(lua_State *lua)
{
    verb_call self = begin(lua);
    int count = lua_gettop(lua);
    add(&self, (fc_task){.kind = FC_TASK_WAIT_UNTIL, .bytes = count ? INT_MAX : 0});
    for (int i = 1; i <= count; i++) {
        if (!lua_istable(lua, i))
            wait_for(lua, &self, i);
        else
            for (lua_pushnil(lua); lua_next(lua, i); lua_pop(lua, 1))
                wait_for(lua, &self, -1);
    }
    return lua_yield(lua, 0);
}

static void read_options(lua_State *lua, verb_call *self, int index)
{
    bool is_rooted = fc_collectives[self->task.collective].rooted;
    if (is_rooted && lua_type(lua, index) == LUA_TNUMBER)
        self->task.peer = check_rank(lua, self, index++);
    if (lua_isnoneornil(lua, index))
        return;
    luaL_checktype(lua, index, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        const char *key = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
        if (is_rooted && !strcmp(key, "root")) {
            self->task.peer = check_rank(lua, self, -1);
        } else if (!strcmp(key, "algorithm") && lua_type(lua, -1) == LUA_TSTRING) {
            fc_value_unref(self->script->algorithm);
            self->script->details->algorithm = self->script->algorithm =
                fc_value_scalar(lua_tostring(lua, -1), FC_NOWHERE);
            if (fc_is_lua_file(self->script->algorithm))
                luaL_error(lua, "a script can reach no file; give this one with --algorithm");
        } else {
            luaL_error(lua,
                       "the options of this collective are %salgorithm, as in {algorithm = 'ring'}",
                       is_rooted ? "root and " : "");
        }
    }
}

/* A list of sizes: what this rank sends to each in an alltoallv, or each one's block of an
 * allgatherv. */
static uint64_t read_blocks(lua_State *lua, const verb_call *self)
{
    if (lua_rawlen(lua, 1) != (lua_Unsigned)self->size)
        luaL_error(lua, "give one size, or a list of one for each of the %d ranks", self->size);
    GArray *blocks = g_array_set_size(self->script->blocks, self->size);
    double sum = 0;
    for (int i = 0; i < self->size; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, 1, i + 1);
        sum += (double)(g_array_index(blocks, uint64_t, i) = check_bytes(lua, lua_gettop(lua)));
    }
    self->script->details->blocks = (const uint64_t *)(void *)blocks->data;
    return (uint64_t)ceil(sum / self->size);
}

static int collective(lua_State *lua)
{
    verb_call self = begin(lua);
    self.task.kind = FC_TASK_CALL;
    self.task.collective = (uint8_t)lua_tointeger(lua, lua_upvalueindex(VARIANT));
    const fc_collective *which = &fc_collectives[self.task.collective];
    if (which->size != FC_SIZE_NONE)
        self.task.bytes =
            which->uneven && lua_istable(lua, 1) ? read_blocks(lua, &self) : check_bytes(lua, 1);
    self.task.flags |= which->uneven && which->personal ? FC_TASK_UNEVEN : 0;
    read_options(lua, &self, which->size == FC_SIZE_NONE ? 1 : 2);
    add(&self, self.task);
    return lua_yield(lua, 0);
}

/* As in MPI, it costs an allgather, which no rank leaves before all have entered. */
static int split(lua_State *lua)
{
    verb_call self = begin(lua);
    split_member own = {luaL_optinteger(lua, 1, NO_COLOUR),
                        luaL_optinteger(lua, 2, 0),
                        self.group.position,
                        {0, 0}};
    luaL_argcheck(lua, own.colour >= 0 || lua_isnoneornil(lua, 1), 1,
                  "a colour is from 0 up, or nil for no group");
    void *key = GUINT_TO_POINTER(self.group.communicator);
    struct fc_split *common = g_hash_table_lookup(self.script->open_splits, key);
    if (!common) {
        common = g_malloc0(sizeof *common + self.size * sizeof(split_member));
        *common = (struct fc_split){.parent = self.group.communicator, .size = self.size};
        g_hash_table_add(self.script->splits, common);
        g_hash_table_insert(self.script->open_splits, key, common);
    }
    common->members[own.position] = own;
    if (++common->entered == self.size)
        g_hash_table_remove(self.script->open_splits, key);
    self.rank->split = common;
    self.rank->position = own.position;
    self.task.kind = FC_TASK_CALL;
    self.task.collective = FC_ALLGATHER;
    self.task.bytes = SPLIT_BYTES;
    add(&self, self.task);
    return lua_yield(lua, 0);
}

static int compare_members(const void *a, const void *b)
{
    const split_member *x = a, *y = b;
    return x->colour != y->colour ? (x->colour > y->colour) - (x->colour < y->colour)
           : x->key != y->key     ? (x->key > y->key) - (x->key < y->key)
                                  : x->position - y->position;
}

static void form_groups(fc_script *self, struct fc_split *common)
{
    GPtrArray *communicators = self->source.communicators;
    const int *parents = fc_source_communicator(&self->source, common->parent)->members;
    g_autofree split_member *sorted = g_memdup2(common->members, common->size * sizeof *sorted);
    qsort(sorted, common->size, sizeof *sorted, compare_members);
    self->contexts++;
    for (int first = 0, end = 0; first < common->size; first = end) {
        while (end < common->size && sorted[end].colour == sorted[first].colour)
            end++;
        int *members = g_new(int, end - first);
        for (int i = first; i < end; i++) {
            members[i - first] = parents ? parents[sorted[i].position] : sorted[i].position;
            common->members[sorted[i].position].result = (group){communicators->len, i - first};
        }
        g_ptr_array_add(communicators, fc_communicator_new(end - first, members, self->contexts));
    }
}

void fc_script_finish_split(fc_script *self, fc_script_rank *rank)
{
    struct fc_split *common = g_steal_pointer(&rank->split);
    if (common->entered < common->size)
        fc_fail(self->sandbox->diagnostics,
                (fc_position){self->sandbox->path, fc_sandbox_line(rank->thread), 1},
                "only %d of the group's %d ranks call this split", common->entered, common->size);
    else if (common->left == 0)
        form_groups(self, common);
    const split_member *own = &common->members[rank->position];
    if (own->colour == NO_COLOUR || common->entered < common->size) {
        lua_pushnil(rank->thread);
    } else {
        *(group *)lua_newuserdatauv(rank->thread, sizeof(group), 0) = own->result;
        luaL_setmetatable(rank->thread, "group");
    }
    if (++common->left == common->size)
        g_hash_table_remove(self->splits, common);
}

static int find_in_group(lua_State *lua)
{
    const fc_script *script = lua_touserdata(lua, lua_upvalueindex(SCRIPT));
    const group *own = lua_touserdata(lua, 1);
    const char *name = luaL_checkstring(lua, 2);
    if (!strcmp(name, "rank"))
        lua_pushinteger(lua, own->position);
    else if (!strcmp(name, "ranks"))
        lua_pushinteger(lua, fc_source_communicator(&script->source, own->communicator)->size);
    else if (lua_getfield(lua, lua_upvalueindex(2), name) == LUA_TNIL)
        luaL_error(lua,
                   "a group has no '%s'; it has rank, ranks and the functions that communicate",
                   name);
    return 1;
}

/* Adds a verb to the two tables on top of the stack: the globals, and above them the methods. */
static void add_verb(fc_script *self, const char *name, lua_CFunction function, int variant,
                     bool is_blocking)
{
    lua_State *lua = self->sandbox->lua;
    for (int is_method = 0; is_method < 2; is_method++) {
        lua_pushlightuserdata(lua, self);
        lua_pushboolean(lua, is_method);
        lua_pushinteger(lua, variant);
        lua_pushboolean(lua, is_blocking);
        lua_pushcclosure(lua, function, IS_BLOCKING);
        lua_setfield(lua, is_method ? -2 : -3, name);
    }
}

void fc_script_add_verbs(fc_script *self)
{
    lua_State *lua = self->sandbox->lua;
    fc_sandbox_push_library(lua);
    lua_newtable(lua);
    add_verb(self, "compute", compute, 0, true);
    add_verb(self, "wait", wait_for_all, 0, true);
    add_verb(self, "sendrecv", sendrecv, 0, true);
    add_verb(self, "split", split, 0, true);
    /* A blocking verb has the name of the non-blocking one without its first letter. */
    for (int is_blocking = 0; is_blocking < 2; is_blocking++) {
        add_verb(self, &"isend"[is_blocking], send_or_receive, FC_TASK_SEND, is_blocking);
        add_verb(self, &"irecv"[is_blocking], send_or_receive, FC_TASK_RECV, is_blocking);
        for (int id = 0; id < FC_COLLECTIVE_COUNT; id++) {
            g_autofree char *name = g_strdelimit(
                g_strconcat(is_blocking ? "" : "i", fc_collectives[id].name, NULL), "-", '_');
            if (fc_collectives[id].before != FC_NOBODY)
                add_verb(self, name, collective, id, is_blocking);
        }
    }
    luaL_newmetatable(lua, "group");
    lua_pushlightuserdata(lua, self);
    lua_pushvalue(lua, -3);
    lua_pushcclosure(lua, find_in_group, 2);
    lua_setfield(lua, -2, "__index");
    lua_settop(lua, 0);
}
