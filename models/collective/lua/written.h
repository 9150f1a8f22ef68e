/* Former names, until their last users have changed. */
#pragma once

#include "models/collective/lua/lua_algorithm.h"

typedef fc_lua_algorithm fc_written;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_written, fc_lua_algorithm_free)
#define fc_written_load fc_lua_algorithm_load
#define fc_written_collective fc_lua_file_collective
