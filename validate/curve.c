/* Measured times of one benchmark over its sizes. */
#include "validate/curve.h"

static void free_curve(void *memory)
{
    fc_curve *curve = memory;
    g_free(curve->log);
    fc_value_unref(curve->facts);
    g_array_unref(curve->samples);
    g_free(curve);
}

GPtrArray *fc_curves_new(void)
{
    return g_ptr_array_new_with_free_func(free_curve);
}

fc_curve *fc_curve_add(GPtrArray *curves, fc_position at)
{
    fc_curve *curve = g_new0(fc_curve, 1);
    curve->at = at;
    curve->facts = fc_value_new(FC_MAP, at);
    curve->samples = g_array_new(FALSE, FALSE, sizeof(fc_sample));
    g_ptr_array_add(curves, curve);
    return curve;
}

void fc_curve_add_sample(fc_reader *reader, fc_curve *curve, fc_sample sample, fc_position at)
{
    if (sample.time_s >= 1e-15 && sample.time_s <= 1e12)
        g_array_append_val(curve->samples, sample);
    else
        fc_reader_warn(reader, at, "skipped a row whose time is zero or beyond measure");
}
