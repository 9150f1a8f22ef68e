/* The keys of a collective call, and how requests are read from them and compared. */
#include "models/library/request.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "models/collective/algorithm.h"

static const fc_key parameter_rows[] = {
    {"segment", FC_KEY_SIZE, FC_FIELD(fc_algorithm_parameters, segment_bytes),
     .default_text = "the algorithm's",
     .meaning = "The size of the segments into which a pipelined algorithm cuts its data; 0 sends "
                "the data whole"},
    {"radix", FC_KEY_INT, FC_FIELD(fc_algorithm_parameters, radix), .least = 1,
     .most = FC_LARGEST_RADIX, .default_text = "the algorithm's",
     .meaning = "The radix of a k-nomial tree, or the number of chains"},
    {"window", FC_KEY_TEXT, .default_text = "the algorithm's", .type_text = "whole number or `all`",
     .meaning = "How many messages are posted together; `all` for no limit"},
    {0}};
static const fc_key_table parameter_keys = {"algorithm_parameters", "an algorithm's parameters",
                                            parameter_rows,
                                            .summary = "The parameters of an algorithm."};

static const fc_key choice_rows[] = {
    {"algorithm", FC_KEY_TEXT, .shape = FC_SWEEP, .default_text = "`auto`",
     .meaning =
         "A name, Open MPI's number or a [Lua file](lessons.md#algorithms-in-lua). `auto` is the "
         "[library's choice](libraries.md), and `all` tries each that the library can run here"},
    {FC_INCLUDE(parameter_keys)},
    {"within", FC_KEY_TEXT, FC_FIELD(fc_call_request, within),
     .default_text = "the library's choice",
     .meaning = "The algorithm of a hierarchical algorithm's phases inside a node"},
    {"between", FC_KEY_TEXT, FC_FIELD(fc_call_request, between),
     .default_text = "the library's choice", .meaning = "The algorithm of its phase between nodes"},
    {"protocol", FC_KEY_CHOICE, FC_FIELD(fc_call_request, protocol), .shape = FC_SWEEP,
     .choices = "auto ll ll128 simple", .default_text = "`auto`",
     .meaning = "Forces NCCL's protocol, as `NCCL_PROTO` does"},
    {"channels", FC_KEY_INT, FC_FIELD(fc_call_request, channels), .least = 1,
     .most = FC_MOST_CHANNELS, .default_text = "NCCL's choice",
     .meaning = "Forces the number of NCCL's channels, as `NCCL_MAX_NCHANNELS` does"},
    {"pxn", FC_KEY_BOOL, .default_text = "NCCL's choice",
     .meaning = "Whether NCCL's grouped sends leave by the NIC on the receiver's rail. `false` "
                "acts as `NCCL_PXN_DISABLE` does"},
    {0}};
static const fc_key_table choice_keys = {"call_choices", "a call", choice_rows,
                                         .summary = "How a call of a collective runs."};

static const fc_key call_rows[] = {
    {"collective", FC_KEY_TEXT, .shape = FC_SWEEP, .list_choices = fc_collective_names,
     .meaning = "The collective or point-to-point pattern. It is required, unless the workload "
                "`collective` can take it from a Lua algorithm"},
    {"size", FC_KEY_SIZE, .shape = FC_SWEEP,
     .default_text = "`8..64MiB` in the workload `collective`",
     .meaning = "The size as the MPI call counts it: the whole vector for allreduce, bcast, reduce "
                "and scan, and one rank's block for the others"},
    {"total_size", FC_KEY_SIZE, .shape = FC_SWEEP,
     .meaning = "In place of `size`: the size as nccl-tests counts it, with all P blocks together"},
    {"sizes", FC_KEY_ANY, .schema = "{'type': ['array', 'string']}", .type_text = "list or file",
     .meaning = "Uneven blocks: a size for each rank of an `allgatherv`, or a row of sizes for "
                "each sender of an `alltoallv`. A file is text or CSV without empty cells"},
    {"skew", FC_KEY_NUMBER, .default_text = "0",
     .meaning = "In place of `sizes`: divides P times `size` among the blocks by Zipf's law with "
                "this exponent, in an order that the seed gives"},
    {"datatype", FC_KEY_TEXT, .choices = FC_DATATYPE_NAMES, .default_text = "`float32`",
     .meaning = "Sets the size of an element. By default, a size that is no multiple of 4 bytes "
                "has smaller elements"},
    {"root", FC_KEY_INT, "0", .most = FC_MAX_RANKS - 1,
     .meaning = "The root of a collective that has one"},
    {FC_INCLUDE(choice_keys)},
    {0}};
const fc_key_table fc_call_keys = {
    "call_keys", "a call", call_rows,
    .summary =
        "One call of a collective. Only the workload `collective` takes several values for a key."};

static const fc_key rule_rows[] = {
    {"if", FC_KEY_TEXT, .meaning = "A formula: the rule applies where it holds"},
    {"rules_of", FC_KEY_TEXT,
     .meaning =
         "In place of all other keys: a library whose `rules` for this collective are tried here"},
    {"by", FC_KEY_TEXT, "n", .meaning = "A formula for the size that `below` looks at"},
    {"below", FC_KEY_MAPPING,
     .meaning = "Maps sizes to algorithms, as in `{8KiB: binomial, 1MiB: chain}`. A call gets the "
                "first entry whose size is above its own"},
    {"use", FC_KEY_TEXT, .meaning = "The algorithm, where no entry of `below` decides"},
    {FC_INCLUDE(parameter_keys)},
    {0}};
const fc_key_table fc_rule_keys = {"rule", "a rule", rule_rows,
                                   .summary = "One rule of an MPI library."};

uint64_t fc_read_element_bytes(fc_diagnostics *diagnostics, const fc_value *map, const char *key)
{
    static const uint64_t element_bytes[] = {1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2,
                                             4, 4, 4, 4, 4, 4, 8, 8, 8, 8, 8};
    int type = fc_read_choice(diagnostics, map, key, FC_DATATYPE_NAMES, -1);
    return type >= 0 ? element_bytes[type] : 0;
}

void fc_algorithm_parameters_read(fc_diagnostics *diagnostics, const fc_value *keys,
                                  fc_algorithm_parameters *parameters)
{
    parameters->has_segment |= fc_value_get(keys, "segment") != NULL;
    fc_keys_fill(diagnostics, keys, &parameter_keys, parameters);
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
    fc_keys_fill(diagnostics, keys, &choice_keys, out);
    out->element_bytes = fc_read_element_bytes(diagnostics, keys, "datatype");
    fc_algorithm_parameters_read(diagnostics, keys, &out->parameters);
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
    return (guint)fc_hash(fc_hash(self->bytes, self->collective), self->root) +
           (self->blocks ? g_bytes_hash(self->blocks) : 0);
}

/* A scalar with a dot may be a relative path, so it equals only one in the same file. */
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

bool fc_call_requests_share_blocks(const fc_call_request *a, const fc_call_request *b)
{
    return a->blocks && b->blocks ? g_bytes_equal(a->blocks, b->blocks) : a->blocks == b->blocks;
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
           same_value(a->sizes, b->sizes) && fc_call_requests_share_blocks(a, b) &&
           a->has_skew == b->has_skew && a->skew == b->skew &&
           same_value(a->algorithm, b->algorithm) && same_value(a->within, b->within) &&
           same_value(a->between, b->between) && same_parameters(&a->parameters, &b->parameters) &&
           a->protocol == b->protocol && a->channels == b->channels && a->pxn == b->pxn;
}
