/* Tells the files of a GPU job's trace from other files. */
#include "models/workload/replay/gpu/trace/listing.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/text.h"
#include "models/workload/replay/gpu/trace/input.h"

static bool has_extension(const char *path, const char *extension)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autofree char *gzipped = g_strconcat(extension, ".gz", NULL);
    return g_str_has_suffix(lower, extension) || g_str_has_suffix(lower, gzipped);
}

/* PyTorch's trace is a JSON object with one of a few keys near its start. Chakra's has no mark, so
 * it is known by its name. */
static fc_gpu_format format_of_file(const char *path)
{
    enum { START_BYTES = 1 << 16 };
    static const char *const keys[] = {"\"traceEvents\"", "\"deviceProperties\"",
                                       "\"distributedInfo\""};
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FC_NO_GPU_TRACE;
    if (has_extension(path, ".et"))
        return FC_CHAKRA_TRACE;
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trace_input) input = fc_trace_input_open(&quiet, path);
    g_autofree char *text = g_malloc0(START_BYTES + 1);
    fc_trace_input_read(&input, text, START_BYTES);
    bool is_object = text[strspn(text, FC_BYTE_ORDER_MARK " \t\r\n")] == '{';
    for (size_t i = 0; is_object && i < G_N_ELEMENTS(keys); i++)
        if (strstr(text, keys[i]))
            return FC_PYTORCH_TRACE;
    /* A file with PyTorch's own ending is a trace whatever it holds, so that damage is reported. */
    return has_extension(path, ".pt.trace.json") ? FC_PYTORCH_TRACE : FC_NO_GPU_TRACE;
}

/* Hidden files are left out, such as the "._NAME" that macOS puts into archives. */
static GStrv candidates_in(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdupv((char *[]){(char *)path, NULL});
    g_auto(GStrv) all = fc_folder_files(path);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (char **file = all; *file; file++) {
        g_autofree char *name = g_path_get_basename(*file);
        g_autofree char *joined = g_build_filename(path, name, NULL);
        if (*name != '.')
            g_strv_builder_add(files, joined);
    }
    return g_strv_builder_end(files);
}

fc_gpu_format fc_gpu_format_of(const char *path)
{
    g_auto(GStrv) files = candidates_in(path);
    fc_gpu_format found = FC_NO_GPU_TRACE;
    for (char **file = files; *file && found != FC_PYTORCH_TRACE; file++) {
        fc_gpu_format own = format_of_file(*file);
        found = own == FC_NO_GPU_TRACE ? found : own;
    }
    return found;
}

void fc_gpu_trace_refuse_lookalike(fc_diagnostics *diagnostics, const char *path)
{
    fc_position at = {g_intern_string(path), 0, 0};
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        fc_fail(diagnostics, at,
                "this folder has no OTF2 archive, no trace of PyTorch's profiler and no Chakra "
                "files (PREFIX.RANK.et); its subfolders are not searched");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_auto(fc_trace_input) input = fc_trace_input_open(diagnostics, path);
    char start[1 << 12];
    fc_trace_input_read(&input, start, sizeof start);
    if (input.file && (has_extension(path, ".json") || !gzdirect(input.file)))
        fc_fail(diagnostics, at,
                "this is no trace of torch.profiler, which is a JSON object in UTF-8 with "
                "'traceEvents', and it is not named as one of Chakra, PREFIX.RANK.et");
}

/* A numbered JSON file of which nothing can be read is most likely that of a rank that failed. */
static bool is_lost_rank(const char *path)
{
    if (!has_extension(path, ".json") || fc_number_in_name(path) < 0 ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_auto(fc_diagnostics) quiet = {0};
    g_auto(fc_trace_input) input = fc_trace_input_open(&quiet, path);
    char start[1 << 12];
    return fc_trace_input_read(&input, start, sizeof start) == 0 || !fc_is_ok(&quiet);
}

GStrv fc_gpu_trace_files(const char *path, fc_gpu_format format)
{
    g_auto(GStrv) all = candidates_in(path);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (char **file = all; *file; file++)
        if (format_of_file(*file) == format || (format == FC_PYTORCH_TRACE && is_lost_rank(*file)))
            g_strv_builder_add(files, *file);
    return g_strv_builder_end(files);
}

GStrv fc_chakra_group_files(const char *path)
{
    g_autofree char *folder =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? g_strdup(path) : g_path_get_dirname(path);
    g_auto(GStrv) all = candidates_in(folder);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (char **file = all; *file; file++)
        if (has_extension(*file, ".json") && g_file_test(*file, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(files, *file);
    return g_strv_builder_end(files);
}

double fc_number_in_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *end = name + strlen(name);
    while (end > name && !g_ascii_isdigit(end[-1]))
        end--;
    const char *start = end;
    while (start > name && g_ascii_isdigit(start[-1]))
        start--;
    *end = '\0';
    return start < end ? g_ascii_strtod(start, NULL) : -1;
}
