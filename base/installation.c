/* Finds the data files and the helper programs, in a build tree or once installed. */
#include "base/installation.h"

#include <dlfcn.h>
#include <glib.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The folder of the file that holds this code: the shared library or the program. */
static char *own_folder(void)
{
    static const char marker;
    Dl_info unused;
    struct link_map *object = NULL;
    dladdr1(&marker, &unused, (void **)&object, RTLD_DL_LINKMAP);
    g_autofree char *path =
        realpath(object && *object->l_name ? object->l_name : "/proc/self/exe", NULL);
    return g_path_get_dirname(path ? path : "/");
}

static const char *below_prefix(const char *path)
{
    return g_str_has_prefix(path, FC_PREFIX "/") ? path + strlen(FC_PREFIX) : NULL;
}

/* Finds `name` beside the program, as in a build tree, or else at the path `installed`. If the
 * installation was moved to another prefix, that path moves with it. */
static char *beside_program_or(const char *name, const char *installed)
{
    static const char *const homes[] = {FC_BIN_DIR, FC_LIB_DIR, FC_LIBEXEC_DIR};
    g_autofree char *folder = own_folder(), *path = g_build_filename(folder, name, NULL);
    for (size_t i = 0; !g_file_test(path, G_FILE_TEST_EXISTS); i++) {
        if (i == G_N_ELEMENTS(homes) || !below_prefix(installed))
            return g_strdup(installed);
        const char *home = below_prefix(homes[i]);
        if (!home || !g_str_has_suffix(folder, home))
            continue;
        g_free(path);
        path = g_strdup_printf("%.*s%s", (int)(strlen(folder) - strlen(home)), folder,
                               below_prefix(installed));
    }
    return g_steal_pointer(&path);
}

char *fc_installed_helper(const char *name)
{
    g_autofree char *installed = g_build_filename(FC_LIBEXEC_DIR, name, NULL);
    return beside_program_or(name, installed);
}

char *fc_installed_library(const char *name)
{
    g_autofree char *installed = g_build_filename(FC_LIB_DIR, name, NULL);
    return beside_program_or(name, installed);
}

char *fc_catalogue_folder(const char *folder)
{
    g_autofree char *root = beside_program_or("fabricast-catalogue", FC_DATA_DIR);
    g_autofree char *target =
        g_file_test(root, G_FILE_TEST_IS_SYMLINK) ? realpath(root, NULL) : NULL;
    return g_build_filename(target ? target : root, folder, NULL);
}
