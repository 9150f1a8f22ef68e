/* The table of link models, which gives --link-model its choices and its help. */
#pragma once

#include "sim/network/network.h"

/* The default, on which other models may build. */
extern const fc_link_model fc_flow_model;

/* The model at 0 is the default. NULL after the last. */
const fc_link_model *fc_link_model_at(int index);

/* NULL if no model has that name. */
const fc_link_model *fc_link_model_named(const char *name);

/* The names in the table's order, space-separated. The caller frees them. */
char *fc_link_model_names(void);

/* Each name with its summary, in one line. The caller frees it. */
char *fc_link_model_help(void);
