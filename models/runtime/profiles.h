/* Numbers the profiles of a program. */
#pragma once

#include "models/runtime/program.h"

#define FC_TOO_MANY_PROFILES                                                                       \
    "the calls use more than the limit of 255 kinds of NCCL channel; place the ranks more evenly"

/* The number from 1 of a profile in an array of them, where it is added if it is new. 0 for none.
 */
guint fc_profiles_find(GArray *profiles, const fc_connection_profiles *profile);
