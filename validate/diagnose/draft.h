/* Drafts a platform from what logs show of their machine. */
#pragma once

#include "validate/diagnose/trial.h"

/* The numbers of nodes and ranks come from `all` the curves, and the rates only from the `fitted`.
 */
fc_value *fc_draft_platform(fc_diagnostics *diagnostics, const GPtrArray *all,
                            const GPtrArray *fitted);

/* The same, but GPUs that are sold in one kind of node get its NICs, whatever the logs reached. A
 * fault then shows. `is_usual` says whether that was so. */
fc_value *fc_draft_usual_platform(fc_diagnostics *diagnostics, const GPtrArray *curves,
                                  bool *is_usual);

/* The device preset whose name occurs in a GPU's, ignoring spaces and dashes, such as "rtx-2080ti".
 * NULL if there is none. The caller frees it. */
char *fc_draft_find_device(const char *gpu);

/* Whether a GPU's name is that of a PCIe card. Those named NVL have bridges among a few cards. */
bool fc_gpu_is_card(const char *gpu);
