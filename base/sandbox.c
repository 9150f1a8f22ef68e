/* Runs users' Lua in a sandbox.
 *
 * The library is a short list of what is harmless. It has no pcall or metatables, through which a
 * script could outlast its limits, and no patterns or string.rep, which can spin inside C. */
#include "base/sandbox.h"

#include <lualib.h>
#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

enum { HOOK_INSTRUCTIONS = 1000, BYTES_AN_INSTRUCTION = 32, MOST_PRINTED = 20 };
#define CHUNK "script"

/* Lua orders a table's keys by their addresses, which differ from run to run, so `pairs` sorts
 * them. */
static const char PRELUDE[] =
    "local next, type, sort = next, type, table.sort\n"
    "local function before(a, b)\n"
    "  if type(a) ~= type(b) then return type(a) < type(b) end\n"
    "  if type(a) == 'boolean' then return b and not a end\n"
    "  return a < b\n"
    "end\n"
    "return function(t)\n"
    "  local keys, i = {}, 0\n"
    "  for key in next, t do keys[#keys + 1] = key end\n"
    "  sort(keys, before)\n"
    "  return function() i = i + 1; return keys[i], t[keys[i] or false] end\n"
    "end\n";

static fc_sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox = NULL;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

static void *allocate(void *context, void *block, size_t old_bytes, size_t bytes)
{
    fc_sandbox *self = context;
    old_bytes = block ? old_bytes : 0;
    if (self->is_running && bytes > old_bytes &&
        bytes - old_bytes > self->most_bytes - MIN(self->used_bytes, self->most_bytes))
        return NULL;
    self->used_bytes += bytes - old_bytes;
    self->allowance -= (int64_t)(bytes / BYTES_AN_INSTRUCTION);
    return g_realloc(block, bytes);
}

void fc_sandbox_charge(lua_State *lua, int64_t instructions)
{
    if ((sandbox_of(lua)->allowance -= instructions) < 0)
        luaL_error(lua, "stopped here after too many instructions; does a loop never end?");
}

static void count_instructions(lua_State *lua, lua_Debug *where G_GNUC_UNUSED)
{
    fc_sandbox_charge(lua, HOOK_INSTRUCTIONS);
}

/* Calls a function of the table library, and charges an instruction for each element of its first
 * argument. Appending or removing at the end is free. */
static int call_metered(lua_State *lua)
{
    bool appends = lua_gettop(lua) == lua_tointeger(lua, lua_upvalueindex(2));
    fc_sandbox_charge(lua, appends ? 0 : (int64_t)MIN(lua_rawlen(lua, 1), (lua_Unsigned)1 << 60));
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static int print(lua_State *lua)
{
    fc_sandbox *self = sandbox_of(lua);
    int count = lua_gettop(lua);
    luaL_checkstack(lua, 2 * count + 1, NULL);
    for (int i = 1; i <= count; i++) {
        lua_pushstring(lua, i > 1 ? " " : "");
        luaL_tolstring(lua, i, NULL);
    }
    lua_concat(lua, 2 * count);
    if (self->printed++ < MOST_PRINTED)
        fc_warn(self->diagnostics, (fc_position){self->path, fc_sandbox_line(lua), 1},
                "printed: %.200s", lua_tostring(lua, -1));
    return 0;
}

static int find_global(lua_State *lua)
{
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) == LUA_TNIL)
        luaL_error(lua, "'%s' is not defined; a script has no io, os or require either",
                   luaL_tolstring(lua, 2, NULL));
    return 1;
}

/* Replaces the table on top of the stack by one with only the named entries. */
static void keep_only(lua_State *lua, const char *const *names)
{
    lua_newtable(lua);
    for (; *names; names++) {
        lua_getfield(lua, -2, *names);
        lua_setfield(lua, -2, *names);
    }
    lua_remove(lua, -2);
}

static void open_tables(lua_State *lua)
{
    static const struct {
        const char *name;
        int cheap_with; /* the number of arguments with which it works at the end of the table */
    } metered[] = {{"insert", 2}, {"remove", 1}, {"sort", -1}, {"concat", -1}, {"unpack", -1}};
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, true);
    for (size_t i = 0; i < G_N_ELEMENTS(metered); i++) {
        lua_getfield(lua, -1, metered[i].name);
        lua_pushinteger(lua, metered[i].cheap_with);
        lua_pushcclosure(lua, call_metered, 2);
        lua_setfield(lua, -2, metered[i].name);
    }
    keep_only(lua,
              (const char *const[]){"insert", "remove", "sort", "concat", "unpack", "pack", NULL});
    lua_setglobal(lua, LUA_TABLIBNAME);
}

static void open_library(lua_State *lua, uint64_t seed)
{
    luaL_requiref(lua, LUA_GNAME, luaopen_base, true);
    open_tables(lua);
    luaL_requiref(lua, LUA_MATHLIBNAME, luaopen_math, true);
    lua_getfield(lua, -1, "randomseed");
    lua_pushinteger(lua, (lua_Integer)seed);
    lua_call(lua, 1, 0);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "randomseed");
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, false);
    keep_only(
        lua, (const char *const[]){"format", "sub", "len", "upper", "lower", "byte", "char", NULL});
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 2);
    lua_setglobal(lua, LUA_STRLIBNAME);
    luaL_loadbufferx(lua, PRELUDE, strlen(PRELUDE), "=pairs", "t");
    lua_call(lua, 0, 1);
    lua_setglobal(lua, "pairs");
    lua_register(lua, "print", print);
    lua_pushglobaltable(lua);
    keep_only(lua, (const char *const[]){"assert", "error", "ipairs", "pairs", "print", "select",
                                         "tonumber", "tostring", "type", "math", "string", "table",
                                         NULL});
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, "library");
    lua_pushcclosure(lua, find_global, 1);
    luaL_newmetatable(lua, "globals");
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_settop(lua, 0);
}

void fc_sandbox_push_library(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, "library");
}

int fc_sandbox_line(lua_State *thread)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(thread, level, &frame); level++)
        if (lua_getinfo(thread, "Sl", &frame) && !strcmp(frame.short_src, CHUNK))
            return frame.currentline;
    return 0;
}

/* Lua starts most messages with "script:12: ". */
static void fail(fc_sandbox *self, lua_State *thread, int status, const char *whose)
{
    const char *text = lua_type(thread, -1) == LUA_TSTRING ? lua_tostring(thread, -1)
                                                           : "an error without a message";
    int line = fc_sandbox_line(thread);
    if (g_str_has_prefix(text, CHUNK ":") && strstr(text, ": ")) {
        line = (int)g_ascii_strtoll(text + strlen(CHUNK ":"), NULL, 10);
        text = strstr(text, ": ") + 2;
    }
    fc_position at = {self->path, MAX(line, 1), 1};
    self->failed_line = at.line;
    if (status == LUA_ERRMEM)
        fc_fail(self->diagnostics, at, "stopped here, above the limit of %s of memory%s",
                fc_format_size(self->most_bytes).text, whose);
    else
        fc_fail(self->diagnostics, at, "%.300s%s", text, whose);
}

fc_sandbox *fc_sandbox_open(fc_diagnostics *diagnostics, const char *path, size_t most_bytes,
                            uint64_t seed)
{
    g_autofree char *text = fc_text_read(path, FC_MAX_SCRIPT_BYTES, &diagnostics->error);
    if (!text)
        return NULL;
    g_autoptr(fc_sandbox) self = g_new(fc_sandbox, 1);
    *self = (fc_sandbox){.diagnostics = diagnostics,
                         .path = g_intern_string(path),
                         .allowance = INT64_MAX,
                         .most_bytes = most_bytes};
    self->lua = lua_newstate(allocate, self);
    open_library(self->lua, seed);
    g_autofree char *chunk =
        g_strconcat("local _ENV = ...; ", g_str_has_prefix(text, "#!") ? "--" : "", text, NULL);
    int status = luaL_loadbufferx(self->lua, chunk, strlen(chunk), "=" CHUNK, "t");
    if (status != LUA_OK) {
        fail(self, self->lua, status, "");
        return NULL;
    }
    lua_setfield(self->lua, LUA_REGISTRYINDEX, "chunk");
    return g_steal_pointer(&self);
}

void fc_sandbox_free(fc_sandbox *self)
{
    lua_close(self->lua);
    g_free(self);
}

lua_State *fc_sandbox_thread(fc_sandbox *self)
{
    lua_State *thread = lua_newthread(self->lua);
    luaL_ref(self->lua, LUA_REGISTRYINDEX);
    lua_sethook(thread, count_instructions, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
    lua_getfield(thread, LUA_REGISTRYINDEX, "chunk");
    lua_newtable(thread);
    luaL_setmetatable(thread, "globals");
    return thread;
}

int fc_sandbox_resume(fc_sandbox *self, lua_State *thread, int arguments, const char *whose)
{
    int results = 0;
    self->is_running = true;
    int status = lua_resume(thread, NULL, arguments, &results);
    self->is_running = false;
    if (status != LUA_OK && status != LUA_YIELD)
        fail(self, thread, status, whose);
    return status;
}

/* An error in Lua is a long jump, so nothing may be left to free when one is raised. */
double fc_sandbox_quantity(lua_State *lua, int index, fc_parser *parse)
{
    double value = 0;
    GError *error = NULL;
    char message[200];
    if (lua_type(lua, index) != LUA_TSTRING)
        value = luaL_checknumber(lua, index);
    else if (!parse(lua_tostring(lua, index), &value, &error)) {
        g_strlcpy(message, error->message, sizeof message);
        g_error_free(error);
        luaL_argerror(lua, index, message);
    }
    luaL_argcheck(lua, value >= 0 && isfinite(value), index, "it must be a number from 0 up");
    return value;
}
