/* Sorts arrays of doubles. */
#pragma once

#include <glib.h>

static inline int fc_order_of(double a, double b)
{
    return (a > b) - (a < b);
}

static inline int fc_compare_numbers(const void *a, const void *b)
{
    return fc_order_of(*(const double *)a, *(const double *)b);
}

static inline void fc_sort_numbers(GArray *values)
{
    g_array_sort(values, fc_compare_numbers);
}

/* Sorts the values. Of two in the middle it gives the lower. */
static inline double fc_median_of(GArray *values, double fallback)
{
    fc_sort_numbers(values);
    return values->len ? g_array_index(values, double, (values->len - 1) / 2) : fallback;
}
