/* Reads the nodes of a Chakra file: Protocol Buffers, each after its length. */
#include "models/workload/replay/gpu/chakra/nodes.h"

#include <string.h>

#include "base/limits.h"
#include "generated/chakra.pb-c.h"
#include "models/workload/replay/gpu/trace/input.h"

void fc_chakra_file_free(fc_chakra_file *self)
{
    g_array_unref(self->nodes);
    g_array_unref(self->dependencies);
    g_string_chunk_free(self->texts);
    json_decref(self->groups);
    g_free(self);
}

/* Writers choose the width of a number freely. -1 for anything else. */
static double number_of(const FcChakra__Attribute *attribute)
{
    switch (attribute->value_case) {
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_DOUBLE:
        return attribute->as_double;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_FLOAT:
        return attribute->as_float;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_INT32:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_SINT32:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_SFIXED32:
        return attribute->as_int32;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_INT64:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_SINT64:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_SFIXED64:
        return (double)attribute->as_int64;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_UINT32:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_FIXED32:
        return attribute->as_uint32;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_UINT64:
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_FIXED64:
        return (double)attribute->as_uint64;
    case FC_CHAKRA__ATTRIBUTE__VALUE_AS_BOOL:
        return attribute->as_bool;
    default:
        return -1;
    }
}

static const FcChakra__Attribute *find_attribute(const FcChakra__Node *node, const char *name)
{
    for (size_t i = 0; i < node->n_attributes; i++)
        if (node->attributes[i]->name.len == strlen(name) &&
            memcmp(node->attributes[i]->name.data, name, strlen(name)) == 0)
            return node->attributes[i];
    return NULL;
}

/* -1 if it is missing or negative. */
static double attribute_of(const FcChakra__Node *node, const char *name, double most)
{
    const FcChakra__Attribute *attribute = find_attribute(node, name);
    double number = attribute ? number_of(attribute) : -1;
    return number >= 0 ? MIN(number, most) : -1;
}

static const char *keep_text(const fc_chakra_file *self, ProtobufCBinaryData text)
{
    g_autofree char *printable = fc_trace_printable((const char *)text.data, text.len);
    return g_string_chunk_insert_const(self->texts, printable);
}

static const char *group_of(const fc_chakra_file *self, const FcChakra__Node *node)
{
    const FcChakra__Attribute *name = find_attribute(node, "pg_name");
    if (name && name->value_case == FC_CHAKRA__ATTRIBUTE__VALUE_AS_TEXT)
        return keep_text(self, name->as_text);
    return name && number_of(name) >= 0
               ? g_string_chunk_insert_const(self->texts, fc_format_exact(number_of(name)).text)
               : "";
}

static void add_node(fc_chakra_file *self, const FcChakra__Node *given)
{
    static const double S_PER_US = 1e-6, LARGEST = 0x1p62;
    fc_chakra_node node = {
        .id = given->id,
        .name = keep_text(self, given->name),
        .group = group_of(self, given),
        .seconds = (double)given->duration_us * S_PER_US,
        .flops = attribute_of(given, "num_ops", 0x1p64),
        .tensor_bytes = attribute_of(given, "tensor_size", LARGEST),
        .bytes = attribute_of(given, "comm_size", LARGEST),
        .type = (int)given->type,
        .collective = (int)attribute_of(given, "comm_type", INT_MAX),
        .peer = (int)attribute_of(given, given->type == FC_CHAKRA_SEND ? "comm_dst" : "comm_src",
                                  INT_MAX),
        .tag = (int)attribute_of(given, "comm_tag", INT_MAX),
        .thread = (int64_t)attribute_of(given, "tid", LARGEST),
        .stream = (int64_t)attribute_of(given, "stream", LARGEST),
        .first_dependency = self->dependencies->len,
        .on_data = (uint32_t)given->n_data_dependencies,
        .on_control = (uint32_t)given->n_control_dependencies,
        .is_on_host = attribute_of(given, "is_cpu_op", 1) > 0};
    g_array_append_val(self->nodes, node);
    g_array_append_vals(self->dependencies, given->data_dependencies, node.on_data);
    g_array_append_vals(self->dependencies, given->control_dependencies, node.on_control);
    self->is_recorded |= node.thread >= 0 || node.stream >= 0;
    if (given->inputs &&
        (node.type == FC_CHAKRA_METADATA || strstr(node.name, "process_group:init")))
        fc_chakra_read_group_metadata((const char *)given->inputs->values.data,
                                      given->inputs->values.len, self->groups);
    if (self->nodes->len > FC_MAX_TRACE_EVENTS ||
        self->dependencies->len > FC_MAX_TRACE_DEPENDENCIES)
        fc_fail(self->diagnostics, self->at,
                "it has more than the limit of 2^24 nodes or 2^26 dependencies");
}

/* False at the end of the file, or after an error. */
static bool read_message(fc_trace_input *input, GByteArray *message)
{
    enum { MORE = 0x80, MOST_LENGTH_BITS = 35 };
    uint64_t length = 0, offset = input->bytes;
    uint8_t byte = MORE;
    for (int bits = 0;
         byte & MORE && bits < MOST_LENGTH_BITS && fc_trace_input_read(input, &byte, 1); bits += 7)
        length |= (uint64_t)(byte & ~MORE) << bits;
    if (input->bytes == offset)
        return false;
    if (length > FC_MAX_TRACE_VALUE_BYTES)
        fc_fail(input->diagnostics, input->at,
                "the message at byte %" G_GUINT64_FORMAT
                " is above the limit of 16 MiB, so this is "
                "hardly a Chakra trace",
                offset);
    else if (byte & MORE ||
             fc_trace_input_read(input, g_byte_array_set_size(message, (guint)length)->data,
                                 length) < length)
        fc_fail(input->diagnostics, input->at,
                "this file ends inside the message at byte %" G_GUINT64_FORMAT
                "; it is cut short, or is no Chakra trace",
                offset);
    return fc_is_ok(input->diagnostics);
}

/* The first message is a header, except in the oldest files. A header does not pass for a node. */
static void read_nodes(fc_chakra_file *self)
{
    g_auto(fc_trace_input) input = fc_trace_input_open(self->diagnostics, self->at.source);
    g_autoptr(GByteArray) message = g_byte_array_sized_new(1);
    for (uint64_t number = 1; read_message(&input, message); number++) {
        FcChakra__Node *node = fc_chakra__node__unpack(NULL, message->len, message->data);
        bool is_node = node && node->type <= FC_CHAKRA_LAST_TYPE &&
                       (node->type > 0 || (number > 1 && message->len > 0));
        if (is_node)
            add_node(self, node);
        else if (number > 1)
            fc_fail(self->diagnostics, self->at,
                    "message %" G_GUINT64_FORMAT " is not a node of a Chakra trace; the file is "
                    "damaged, or has another format",
                    number);
        if (node)
            fc_chakra__node__free_unpacked(node, NULL);
    }
    if (self->nodes->len == 0)
        fc_fail(self->diagnostics, self->at, "this Chakra trace has no nodes");
}

fc_chakra_file *fc_chakra_file_read(fc_diagnostics *diagnostics, const char *path)
{
    fc_chakra_file *self = g_new(fc_chakra_file, 1);
    *self = (fc_chakra_file){.diagnostics = diagnostics,
                             .at = {g_intern_string(path), 0, 0},
                             .nodes = g_array_new(FALSE, FALSE, sizeof(fc_chakra_node)),
                             .dependencies = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                             .texts = g_string_chunk_new(1 << 12),
                             .groups = json_object()};
    read_nodes(self);
    if (!fc_is_ok(diagnostics))
        g_array_set_size(self->nodes, 0);
    return self;
}
