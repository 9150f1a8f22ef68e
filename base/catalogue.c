/* Finds the data files and the worker program, in a build tree or once installed. */
#include "base/catalogue.h"

#include <string.h>

#include "base/names.h"
#include "base/yaml.h"

/* A build tree has the worker and a link to the catalogue beside its programs. */
static char *beside_program_or(const char *name, const char *installed)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : g_strdup(installed);
}

char *fc_catalogue_worker(void)
{
    return beside_program_or("fabricast-worker", FC_LIBEXEC_DIR "/fabricast-worker");
}

static char *folder_path(const char *folder)
{
    g_autofree char *root = beside_program_or("fabricast-catalogue", FC_DATA_DIR);
    g_autofree char *target = g_file_read_link(root, NULL);
    return g_build_filename(target ? target : root, folder, NULL);
}

/* Orders eth-25 before eth-100. */
static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GStrv fc_catalogue_names(const char *folder)
{
    g_autofree char *path = folder_path(folder);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file; directory && (file = g_dir_read_name(directory));)
        if (g_str_has_suffix(file, ".yaml"))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(".yaml")));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

char *fc_catalogue_find(const char *folder, const char *name)
{
    g_autofree char *root = folder_path(folder);
    g_autofree char *folded = fc_name_fold(name);
    g_autofree char *path = g_strdup_printf("%s/%s.yaml", root, folded);
    bool found = !strchr(name, '/') && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    return found ? g_steal_pointer(&path) : NULL;
}

fc_value *fc_catalogue_load(fc_reader *reader, const char *folder, const fc_value *name,
                            const char *what)
{
    if (!fc_read_scalar(reader, name, NULL))
        return NULL;
    g_autofree char *entry = fc_catalogue_find(folder, name->text);
    g_autofree char *path = fc_value_path(name);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return fc_yaml_load(reader, path);
    if (entry)
        return fc_yaml_load(reader, entry);
    if (strchr(name->text, '/') || strstr(name->text, ".y")) {
        fc_reader_fail(reader, name->at, "there is no %s file '%s'", what, path);
        return NULL;
    }
    g_auto(GStrv) names = fc_catalogue_names(folder);
    g_autofree char *known = g_strjoinv(" ", names);
    fc_reader_unknown(reader, name, what, known);
    return NULL;
}

char *fc_catalogue_name_of(const fc_value *tree)
{
    char *name = g_path_get_basename(tree->at.source);
    char *suffix = strrchr(name, '.');
    if (suffix && suffix > name)
        *suffix = '\0';
    return name;
}

static fc_value *expand(fc_reader *reader, const char *folder, const fc_value *value,
                        const char *what, const char *keys, int depth)
{
    enum { LONGEST_CHAIN = 16 };
    const fc_value *name = fc_read_named(reader, value, what, keys);
    if (!name)
        return fc_reader_ok(reader) ? fc_value_ref(value) : NULL;
    if (depth == LONGEST_CHAIN)
        fc_reader_fail(reader, name->at, "the preset '%s' starts from itself", name->text);
    g_autoptr(fc_value) file = fc_catalogue_load(reader, folder, name, what);
    g_autoptr(fc_value) preset = file ? expand(reader, folder, file, what, keys, depth + 1) : NULL;
    if (!preset)
        return NULL;
    g_autoptr(fc_value) own = value->keys ? fc_value_ref(value) : fc_value_new(FC_MAP, value->at);
    fc_value_set(&own, "preset", NULL);
    fc_value *merged = fc_value_merge(preset, own);
    fc_value_set(&merged, "preset", name);
    return merged;
}

fc_value *fc_catalogue_expand(fc_reader *reader, const char *folder, const fc_value *value,
                              const char *what, const char *keys)
{
    return expand(reader, folder, value, what, keys, 0);
}
