/* Reads and compares the requests of collective calls. */
#include "models/library/request.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/collective/algorithm.h"

uint64_t fc_read_element_bytes(fc_diagnostics *diagnostics, const fc_value *map, const char *key)
{
    static const uint64_t element_bytes[] = {1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2,
                                             4, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8};
    int type =
        fc_read_choice(diagnostics, map, key,
                       "byte char int8 uint8 fp8 float16 bfloat16 half fp16 bf16 int16 float32 "
                       "float fp32 int int32 uint32 float64 double fp64 int64 uint64",
                       -1);
    return type >= 0 ? element_bytes[type] : 0;
}

void fc_algorithm_parameters_read(fc_diagnostics *diagnostics, const fc_value *keys,
                                  fc_algorithm_parameters *parameters)
{
    parameters->has_segment |= fc_value_get(keys, "segment") != NULL;
    parameters->segment_bytes =
        fc_read_size(diagnostics, keys, "segment", parameters->segment_bytes);
    parameters->radix =
        fc_read_int(diagnostics, keys, "radix", 1, FC_LARGEST_RADIX, parameters->radix);
    parameters->window =
        fc_name_equal(fc_read_text(diagnostics, keys, "window", ""), "all")
            ? FC_ALL_AT_ONCE
            : fc_read_int(diagnostics, keys, "window", 1, INT_MAX, parameters->window);
}

bool fc_call_request_read_choices(fc_diagnostics *diagnostics, const fc_value *keys,
                                  fc_call_request *out)
{
    *out = (fc_call_request){.source = keys};
    out->algorithm = fc_read_scalar(diagnostics, keys, "algorithm");
    out->within = fc_read_scalar(diagnostics, keys, "within");
    out->between = fc_read_scalar(diagnostics, keys, "between");
    out->element_bytes = fc_read_element_bytes(diagnostics, keys, "datatype");
    fc_algorithm_parameters_read(diagnostics, keys, &out->parameters);
    out->protocol =
        fc_read_choice(diagnostics, keys, "protocol", "auto ll ll128 simple", FC_NCCL_AUTO);
    out->channels = fc_read_int(diagnostics, keys, "channels", 1, FC_MOST_CHANNELS / 2, 0);
    if (fc_value_get(keys, "pxn"))
        out->pxn = fc_read_bool(diagnostics, keys, "pxn", false) ? FC_PXN_ON : FC_PXN_OFF;
    return fc_is_ok(diagnostics);
}

static void read_size(fc_diagnostics *diagnostics, const fc_value *keys, fc_call_request *out)
{
    const fc_value *total = fc_value_get(keys, "total_size");
    if (total && fc_value_get(keys, "size"))
        fc_fail(diagnostics, total->at, "both size and total_size are given; keep one");
    out->bytes_are_total = total != NULL;
    out->bytes = fc_read_size(
        diagnostics, total ? total : fc_read_required(diagnostics, keys, "size", "1MiB"), NULL, 0);
}

bool fc_call_request_read(fc_diagnostics *diagnostics, const fc_value *keys, fc_call_request *out)
{
    const fc_value *name = fc_read_required(diagnostics, keys, "collective", "allreduce");
    const fc_collective *collective = name ? fc_collective_read(diagnostics, name) : NULL;
    if (!fc_call_request_read_choices(diagnostics, keys, out) || !collective)
        return false;
    out->collective = fc_collective_id_of(collective);
    if (collective->rooted)
        out->root = fc_read_int(diagnostics, keys, "root", 0, FC_MAX_RANKS - 1, 0);
    if (collective->uneven) {
        out->sizes = fc_value_get(keys, "sizes");
        out->has_skew = fc_value_get(keys, "skew") != NULL;
        out->skew = fc_read_quantity(diagnostics, keys, "skew", fc_parse_number, 0);
    }
    if (collective->size != FC_SIZE_NONE && !out->sizes)
        read_size(diagnostics, keys, out);
    return fc_is_ok(diagnostics);
}

fc_position fc_call_request_at(const fc_call_request *request, const char *key)
{
    const fc_value *value = key ? fc_value_get(request->source, key) : NULL;
    if (value)
        return value->at;
    return request->source ? request->source->at : FC_NOWHERE;
}

guint fc_call_request_hash(const void *request)
{
    const fc_call_request *self = request;
    return (guint)fc_hash(fc_hash(self->bytes, self->collective), self->root);
}

/* A scalar may name a file, and then the file in which it stands decides which. */
static bool same_value(const fc_value *a, const fc_value *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || fc_value_count(a) != fc_value_count(b))
        return false;
    if (a->text)
        return g_str_equal(a->text, b->text) &&
               (!strchr(a->text, '.') || a->at.source == b->at.source);
    for (guint i = 0; i < fc_value_count(a); i++)
        if (!same_value(fc_value_item(a, i), fc_value_item(b, i)))
            return false;
    return true;
}

static bool same_parameters(const fc_algorithm_parameters *a, const fc_algorithm_parameters *b)
{
    return a->has_segment == b->has_segment && a->segment_bytes == b->segment_bytes &&
           a->radix == b->radix && a->window == b->window;
}

gboolean fc_call_request_equal(const void *left, const void *right)
{
    const fc_call_request *a = left, *b = right;
    return a->collective == b->collective && a->root == b->root && a->bytes == b->bytes &&
           a->bytes_are_total == b->bytes_are_total && a->element_bytes == b->element_bytes &&
           same_value(a->sizes, b->sizes) && a->has_skew == b->has_skew && a->skew == b->skew &&
           same_value(a->algorithm, b->algorithm) && same_value(a->within, b->within) &&
           same_value(a->between, b->between) && same_parameters(&a->parameters, &b->parameters) &&
           a->protocol == b->protocol && a->channels == b->channels && a->pxn == b->pxn;
}
