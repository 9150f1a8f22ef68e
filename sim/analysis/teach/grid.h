/* The grid shows who holds which block as a story's messages arrive. It has a row for each rank and
 * a column for each block. In an all-to-all, a row lists the parcels that are at its rank instead.
 */
#pragma once

#include "sim/analysis/teach/story.h"

typedef struct fc_grid fc_grid;

fc_grid *fc_grid_new(const fc_story *story);
void fc_grid_free(fc_grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_grid, fc_grid_free)

void fc_grid_deliver(fc_grid *grid, const fc_story_message *message);

/* An array of {"holds", "share", "finished"}. */
json_t *fc_grid_row(const fc_grid *grid, int rank);

/* {"from", "to", "adds", "carries", "blocks"} */
json_t *fc_grid_describe(const fc_grid *grid, const fc_story_message *message);
