/* The table of formats that can be imported, and the choice among them. */
#include "models/platform/import/import.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/yaml_write.h"

extern const fc_import_format fc_import_ibnetdiscover, fc_import_iblinkinfo, fc_import_slurm,
    fc_import_slurm_yaml, fc_import_nccl_xml, fc_import_nvidia_smi, fc_import_simgrid_xml;
static const fc_import_format *const formats[] = {
    &fc_import_simgrid_xml, &fc_import_ibnetdiscover, &fc_import_iblinkinfo, &fc_import_slurm,
    &fc_import_slurm_yaml,  &fc_import_nccl_xml,      &fc_import_nvidia_smi};

GString *fc_imported_text(const fc_value *platform)
{
    return fc_yaml_write_quoting(platform, "name switches between");
}

fc_value *fc_platform_import(fc_diagnostics *diagnostics, const char *path,
                             fc_import_options options)
{
    g_autofree char *text =
        fc_is_ok(diagnostics) ? fc_text_read(path, FC_MAX_TEXT_BYTES, &diagnostics->error) : NULL;
    if (!text)
        return NULL;
    const fc_import_format *format = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && !format; i++)
        if (g_regex_match_simple(formats[i]->pattern, text, G_REGEX_MULTILINE | G_REGEX_CASELESS,
                                 0))
            format = formats[i];
    if (format && format->read_platform)
        return format->read_platform(diagnostics, (fc_position){g_intern_string(path), 0, 0},
                                     options, text);
    if (format && format->read_node) {
        fc_node_dump dump = {diagnostics, {g_intern_string(path), 0, 0}, .options = options};
        format->read_node(&dump, text);
        return fc_node_dump_platform(&dump, format->name);
    }
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    g_autoptr(GArray) nics = g_array_new(FALSE, FALSE, sizeof(fc_listed_nic));
    g_autoptr(GArray) cables = g_array_new(FALSE, FALSE, sizeof(fc_listed_cable));
    fc_inventory self = {
        diagnostics, {g_intern_string(path), 0, 0}, options, strings, switches, nics, cables, 0};
    if (format)
        format->read(&self, text);
    else
        fc_fail(
            diagnostics, self.at,
            "this is neither the output of ibnetdiscover, iblinkinfo or 'scontrol show "
            "topology' nor Slurm's topology.conf or topology.yaml nor a SimGrid platform, and no "
            "node as NCCL's topology XML or nvidia-smi topo -m shows it");
    if (nics->len == 0)
        fc_fail(diagnostics, self.at,
                "no node in this file has a link to a switch, so there is no network to import");
    return format && fc_is_ok(diagnostics) ? fc_inventory_platform(&self, format->name) : NULL;
}
