/* The stated limits on input, which docs/commands.md lists. */
#pragma once

#include <stdint.h>

enum {
    FC_MAX_RANKS = 1 << 24,
    FC_MAX_NICS = 128,          /* in a node */
    FC_MAX_UNEVEN_RANKS = 4096, /* of an all-to-all with a size for each pair */
    FC_MAX_POINTS = 1000000,
    FC_MAX_YAML_BYTES = 16 << 20,
    FC_MAX_YAML_DEPTH = 64,
    FC_MAX_YAML_NODES = 1000000,
    FC_MAX_TEXT_BYTES = 256 << 20, /* logs, host files and topology dumps */
    FC_MAX_SCRIPT_BYTES = 1 << 20,
    FC_MAX_SCRIPT_RANKS = 1 << 20,     /* also the limit for a trace */
    FC_MAX_LUA_ALGORITHM_RANKS = 1024, /* of a Lua algorithm, which is checked before it runs */
    FC_MAX_CABLES = 1 << 25,
    FC_MAX_TIMELINE_SLICES = 500000,
    FC_MAX_TENSORS = 100000, /* of a model */
    FC_MAX_LAYERS = 1 << 14, /* of a transformer; also the limit for its experts */
    FC_MAX_WIDTH = 1 << 24,  /* of its vectors, its vocabulary and a sample */
    FC_MAX_TASKS = 1 << 25,  /* in a training step; ranks that share a track count once */
    /* Of one file of a PyTorch or Chakra trace: */
    FC_MAX_TRACE_EXPANSION = 250, /* its size over that of its gzip file */
    FC_MAX_TRACE_VALUE_BYTES = 16 << 20,
    FC_MAX_TRACE_DEPTH = 64,
    FC_MAX_TRACE_EVENTS = 1 << 24, /* that are kept, or Chakra's nodes */
    FC_MAX_TRACE_DEPENDENCIES = 1 << 26,
    FC_MAX_TRACE_STREAMS = 1024,
    FC_MAX_TRACE_GROUPS = 256,
    FC_MAX_TRACE_TASKS = 1 << 27, /* of all the ranks of its replay together */
};

#define FC_MAX_MESSAGE_BYTES (UINT64_C(1) << 50)
#define FC_MAX_TRACE_BYTES (UINT64_C(1) << 34)
