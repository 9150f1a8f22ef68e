/* Numbers the styles of a program. */
#pragma once

#include "models/program.h"

#define FC_TOO_MANY_STYLES                                                                         \
    "the calls use more than the limit of 255 kinds of NCCL channel; place the ranks more evenly"

/* The number from 1 of a style in an array of them, where it is added if it is new. 0 for none. */
guint fc_styles_find(GArray *styles, const fc_style *style);
