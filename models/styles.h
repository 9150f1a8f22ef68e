/* Numbers the styles of a program. */
#pragma once

#include "models/program.h"

/* The number from 1 of a style in an array of them, where it is added if it is new. 0 for none. */
guint fc_styles_find(GArray *styles, const fc_style *style);
