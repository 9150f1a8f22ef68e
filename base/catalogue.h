/* The catalogue: the YAML presets that come with Fabricast. A user's file may stand in for one. */
#pragma once

#include "base/installation.h"
#include "base/keys.h"

/* The paths of all entries of a folder, which need not be in the catalogue, sorted. */
GStrv fc_folder_files(const char *folder);

/* The names of the YAML files in a folder of the catalogue, such as "platforms/links", in order. */
GStrv fc_catalogue_names(const char *folder);

/* The path of an entry, in any letter case, or NULL. The caller frees it. */
char *fc_catalogue_find(const char *folder, const char *name);

/* Loads the file at the path `name` if there is one, and else the catalogue's entry of that name.
 */
fc_value *fc_catalogue_load(fc_diagnostics *diagnostics, const char *folder, const fc_value *name,
                            const char *what);

/* Resolves a name, or a mapping that may start from a `preset`, into a mapping with the preset's
 * keys under its own, and checks its keys and its `version`. The table's first key is `preset`, and
 * its `what` has no article: "link". NULL when `value` is NULL or cannot be resolved. */
fc_value *fc_preset_expand(fc_diagnostics *diagnostics, const fc_value *value,
                           const fc_key_table *table);

/* Whether a value, which may be NULL, was read from a file in that folder of the catalogue. */
bool fc_catalogue_has_written(const char *folder, const fc_value *value);

/* The name of the file that a tree was loaded from, without folder or suffix. */
char *fc_catalogue_name_of(const fc_value *tree);
