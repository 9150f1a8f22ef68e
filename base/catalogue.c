/* Lists and loads the presets of the catalogue. */
#include "base/catalogue.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/yaml.h"

/* Orders eth-25 before eth-100. */
static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The files of a folder that end in `suffix`, sorted, with `suffix` removed and `prefix` added. */
static GStrv list_folder(const char *folder, const char *prefix, const char *suffix)
{
    DIR *directory = opendir(folder);
    if (!directory && errno == ENOMEM) /* which must not pass for an empty folder */
        abort();                       /* as GLib does; see exhaustion.c */
    GPtrArray *names = g_ptr_array_new();
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        const char *file = entry->d_name;
        if (g_str_has_suffix(file, suffix) && strcmp(file, ".") != 0 && strcmp(file, "..") != 0)
            g_ptr_array_add(names, g_strdup_printf("%s%.*s", prefix,
                                                   (int)(strlen(file) - strlen(suffix)), file));
    }
    if (directory)
        closedir(directory);
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

GStrv fc_folder_files(const char *folder)
{
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    return list_folder(folder, prefix, "");
}

GStrv fc_catalogue_names(const char *folder)
{
    g_autofree char *path = fc_catalogue_folder(folder);
    return list_folder(path, "", ".yaml");
}

char *fc_catalogue_find(const char *folder, const char *name)
{
    g_autofree char *root = fc_catalogue_folder(folder);
    g_autofree char *folded = fc_name_fold(name);
    g_autofree char *path = g_strdup_printf("%s/%s.yaml", root, folded);
    bool found = !strchr(name, '/') && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return found ? g_steal_pointer(&path) : NULL;
}

/* A fit reads its platform thousands of times, and to parse the presets each time would take a
 * third of its time. Installed files and trees never change, so a process parses each only once,
 * and all its threads share the tree. */
static fc_value *load_installed(fc_diagnostics *diagnostics, const char *path)
{
    static GMutex lock;
    static GHashTable *trees;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    trees = trees ? trees : g_hash_table_new(g_str_hash, g_str_equal);
    fc_value *tree = g_hash_table_lookup(trees, path);
    if (!tree && (tree = fc_yaml_load(diagnostics, path)))
        g_hash_table_insert(trees, g_strdup(path), tree);
    return fc_is_ok(diagnostics) ? fc_value_ref(tree) : NULL;
}

static bool is_in_folder(const char *folder, const char *path)
{
    g_autofree char *root = fc_catalogue_folder(folder);
    return g_str_has_prefix(path, root) && path[strlen(root)] == '/';
}

fc_value *fc_catalogue_load(fc_diagnostics *diagnostics, const char *folder, const fc_value *name,
                            const char *what)
{
    if (name && g_strcmp0(name->text, "") == 0)
        fc_fail(diagnostics, name->at, "the %s has no value; give a name or a file", what);
    if (!name || !fc_read_scalar(diagnostics, name, NULL))
        return NULL;
    g_autofree char *entry = fc_catalogue_find(folder, name->text);
    g_autofree char *path = fc_value_path(name);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return (is_in_folder(folder, path) ? load_installed : fc_yaml_load)(diagnostics, path);
    if (entry)
        return load_installed(diagnostics, entry);
    if (strchr(name->text, '/') || strstr(name->text, ".y")) {
        fc_fail(diagnostics, name->at, "there is no %s file '%s'", what, path);
        return NULL;
    }
    g_auto(GStrv) names = fc_catalogue_names(folder);
    g_autofree char *known = g_strjoinv(" ", names);
    fc_fail_unknown(diagnostics, name, what, known);
    return NULL;
}

bool fc_catalogue_has_written(const char *folder, const fc_value *value)
{
    return value && value->at.source && is_in_folder(folder, value->at.source);
}

char *fc_catalogue_name_of(const fc_value *tree)
{
    char *name = g_path_get_basename(tree->at.source);
    char *suffix = strrchr(name, '.');
    if (suffix && suffix > name)
        *suffix = '\0';
    return name;
}

static fc_value *expand_preset(fc_diagnostics *diagnostics, const fc_value *value,
                               const fc_key_table *table, int depth)
{
    enum { LONGEST_CHAIN = 16 };
    const fc_value *name = fc_keys_read_name(diagnostics, value, table);
    if (!name)
        return fc_is_ok(diagnostics) ? fc_value_ref(value) : NULL;
    if (depth == LONGEST_CHAIN)
        fc_fail(diagnostics, name->at, "the preset '%s' starts from itself", name->text);
    g_autoptr(fc_value) file = fc_catalogue_load(diagnostics, table->presets, name, table->what);
    g_autoptr(fc_value) preset = file ? expand_preset(diagnostics, file, table, depth + 1) : NULL;
    if (!preset)
        return NULL;
    g_autoptr(fc_value) own = value->keys ? fc_value_ref(value) : fc_value_new(FC_MAP, value->at);
    fc_value_set(&own, "preset", NULL);
    fc_value *merged = fc_value_merge(preset, own);
    fc_value_set(&merged, "preset", name);
    return merged;
}

fc_value *fc_preset_expand(fc_diagnostics *diagnostics, const fc_value *value,
                           const fc_key_table *table)
{
    fc_value *map = expand_preset(diagnostics, value, table, 0);
    fc_read_version(diagnostics, map);
    return map;
}
