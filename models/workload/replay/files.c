/* Lists the files that make up a trace. */
#include <string.h>

#include "base/catalogue.h"
#include "models/workload/replay/trace.h"

/* An archive is NAME.otf2, NAME.def and the folder NAME. */
static GStrv archive_files(const char *anchor)
{
    g_autofree char *stem = g_strndup(anchor, strrchr(anchor, '.') - anchor);
    g_autofree char *definitions = g_strconcat(stem, ".def", NULL);
    g_auto(GStrv) locations = fc_folder_files(stem);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_strv_builder_add_many(files, anchor, definitions, NULL);
    g_strv_builder_addv(files, (const char **)locations);
    return g_strv_builder_end(files);
}

GStrv fc_trace_files(const char *path)
{
    g_autofree char *anchor = fc_otf2_anchor(path);
    g_auto(fc_diagnostics) quiet = {0};
    if (anchor)
        return archive_files(anchor);
    return fc_simgrid_trace_recognise(path) ? fc_simgrid_trace_files(&quiet, path)
                                            : g_strdupv((char *[]){(char *)path, NULL});
}
