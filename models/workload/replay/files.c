/* Lists the files that make up a trace. */
#include <string.h>

#include "base/catalogue.h"
#include "models/workload/replay/gpu/trace/listing.h"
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

static GStrv gpu_files(const char *path, fc_gpu_format format)
{
    g_auto(GStrv) own = fc_gpu_trace_files(path, format);
    g_auto(GStrv) groups =
        format == FC_CHAKRA_TRACE ? fc_chakra_group_files(path) : g_new0(char *, 1);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_strv_builder_addv(files, (const char **)own);
    g_strv_builder_addv(files, (const char **)groups);
    return g_strv_builder_end(files);
}

GStrv fc_trace_files(const char *path)
{
    g_autofree char *anchor = fc_otf2_anchor(path);
    g_auto(fc_diagnostics) quiet = {0};
    if (anchor)
        return archive_files(anchor);
    fc_gpu_format format = fc_gpu_format_of(path);
    if (format != FC_NO_GPU_TRACE)
        return gpu_files(path, format);
    return fc_simgrid_trace_recognise(path) ? fc_simgrid_trace_files(&quiet, path)
                                            : g_strdupv((char *[]){(char *)path, NULL});
}
