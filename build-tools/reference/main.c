/* fabricast-reference FOLDER: writes the generated files into the source tree at FOLDER. */
#include "build-tools/reference/reference.h"

int main(int count, char **arguments)
{
    if (count != 2) {
        g_printerr("Usage: fabricast-reference SOURCE_FOLDER\n");
        return FC_ERROR_INPUT;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fc_reference_files); i++) {
        g_autofree char *path = g_build_filename(arguments[1], fc_reference_files[i].path, NULL);
        g_autofree char *text = fc_reference_files[i].generate();
        g_autoptr(GError) error = NULL;
        if (!g_file_set_contents(path, text, -1, &error)) {
            g_printerr("%s\n", error->message);
            return FC_ERROR_SYSTEM;
        }
    }
    return 0;
}
