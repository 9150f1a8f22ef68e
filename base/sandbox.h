/* Runs users' Lua. It can reach no file, process or network, gives the same results in every run,
 * and is stopped when it has used up its instructions or its memory. */
#pragma once

#include <lauxlib.h>

#include "base/diagnostics.h"

typedef struct {
    lua_State *lua;
    fc_diagnostics *diagnostics;
    const char *path;  /* interned */
    int64_t allowance; /* the instructions that are left; set it before resuming */
    size_t used_bytes, most_bytes;
    bool is_running;
    int printed, failed_line;
} fc_sandbox;

/* The file's text is compiled once. NULL after an error. */
fc_sandbox *fc_sandbox_open(fc_diagnostics *diagnostics, const char *path, size_t most_bytes,
                            uint64_t seed);
void fc_sandbox_free(fc_sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_sandbox, fc_sandbox_free)

/* Pushes the table of globals that all runs of the file share, so that the caller can add to it. */
void fc_sandbox_push_library(lua_State *lua);

/* A coroutine that will run the file with globals of its own. Their table is on top of its stack,
 * as the one argument to resume it with. It lives as long as the sandbox. */
lua_State *fc_sandbox_thread(fc_sandbox *sandbox);

/* Returns LUA_OK, LUA_YIELD or an error code. An error is also added to the diagnostics, with its
 * line, and with the text `whose` after the message. */
int fc_sandbox_resume(fc_sandbox *sandbox, lua_State *thread, int arguments, const char *whose);

/* Charges the instruction allowance for work that a function does in C. */
void fc_sandbox_charge(lua_State *lua, int64_t instructions);

/* The line of the file at which a coroutine stands, or 0. */
int fc_sandbox_line(lua_State *thread);

/* An argument that is a number, or a text with a unit such as "1MiB". It is not negative. */
double fc_sandbox_quantity(lua_State *lua, int index, fc_parser *parse);
