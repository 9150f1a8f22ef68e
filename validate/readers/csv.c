/* Reads the project's CSV of measured times. */
#include <string.h>

#include "base/names.h"
#include "validate/readers/sheet.h"

#define METADATA                                                                                   \
    "collective algorithm library nodes ranks hosts method buffers window iterations datatype "    \
    "schedule"

static const char *const figures[] = {"bytes", "time_us"};

static void check_header(fc_diagnostics *diagnostics, const fc_value *header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        if (!fc_value_get(header, figures[i]))
            fc_fail(diagnostics, header->at,
                    "the header lacks the column '%s'; it should read "
                    "collective,nodes,ranks,bytes,time_us",
                    figures[i]);
}

static bool has_metadata(const fc_curve *curve, const fc_value *metadata)
{
    bool same = fc_value_count(curve->metadata) == fc_value_count(metadata);
    for (guint i = 0; same && i < fc_value_count(metadata); i++)
        same = !g_strcmp0(fc_curve_metadata(curve, fc_value_key(metadata, i)->text),
                          fc_value_item(metadata, i)->text);
    return same;
}

/* A row joins the curve of the one before it when their metadata is the same. */
static void read_row(fc_diagnostics *diagnostics, const fc_value *row, GPtrArray *curves,
                     guint first_curve)
{
    bool sizeless = fc_name_equal(fc_read_text(diagnostics, row, "collective", ""), "barrier");
    g_autoptr(fc_value) metadata = fc_value_ref(row);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (i >= sizeless && !fc_value_get(row, figures[i]))
            fc_fail(diagnostics, row->at,
                    "this row has no %s; fill it in, or start the line with # to leave it out",
                    figures[i]);
        fc_value_set(&metadata, figures[i], NULL);
    }
    fc_sample sample = {fc_read_size(diagnostics, row, "bytes", 0),
                        fc_read_quantity(diagnostics, row, "time_us", fc_parse_number, 1) / 1e6};
    fc_curve *curve = curves->len > first_curve ? curves->pdata[curves->len - 1] : NULL;
    if (!curve || !has_metadata(curve, metadata)) {
        curve = fc_curve_add(curves, row->at);
        fc_value_unref(curve->metadata);
        curve->metadata = fc_value_ref(metadata);
    }
    if (!fc_curve_add_sample(curve, sample))
        fc_warn(diagnostics, row->at, "skipped a row " FC_TIMELESS_ROW);
}

static const char *const aliases[][2] = {{"time (us)", "time_us"}, {NULL}};
static const fc_sheet_format format = {
    "collective", METADATA " bytes time_us", "nodes ranks bytes", "time_us", aliases, check_header,
    read_row};

static bool recognise(const char *text)
{
    return strcasestr(text, "collective") && fc_sheet_recognise(&format, text);
}

static void read_table(fc_diagnostics *diagnostics, const char *path, char *text, GPtrArray *curves)
{
    fc_sheet_read(&format, diagnostics, path, text, curves);
}

const fc_log_format fc_log_csv = {"Fabricast's CSV", false, recognise, read_table};
