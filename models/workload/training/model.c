/* Reads a model, and counts its parameters. */
#include "models/workload/training/model.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/text.h"

enum { MOST_WIDTH = 1 << 24, MOST_LAYERS = 1 << 14, TOKEN_BYTES = 4 };
static const double MOST_PARAMETERS = 1e14;

static const fc_key shape_rows[] = {
    {"hidden", FC_KEY_INT, FC_FIELD(fc_shape, hidden), .least = 1, .most = MOST_WIDTH,
     .meaning = "A transformer's hidden size. Required for a transformer"},
    {"heads", FC_KEY_INT, .least = 1, .meaning = "Its attention heads. Required for a transformer"},
    {"kv_heads", FC_KEY_INT, .least = 1, .default_text = "`heads`",
     .meaning = "Its heads for keys and values, in grouped-query attention"},
    {"ffn", FC_KEY_INT, FC_FIELD(fc_shape, ffn), .least = 1, .most = 4 * MOST_WIDTH,
     .default_text = "4 x `hidden`", .meaning = "The width of its MLP"},
    {"gated", FC_KEY_BOOL, "false", FC_FIELD(fc_shape, gated),
     .meaning = "The MLP has a third matrix"},
    {"bias", FC_KEY_BOOL, "true", FC_FIELD(fc_shape, bias), .meaning = "The matrices have biases"},
    {"tied", FC_KEY_BOOL, "true", FC_FIELD(fc_shape, tied),
     .meaning = "The head shares the embedding's weights"},
    {"vocabulary", FC_KEY_INT, "50257", FC_FIELD(fc_shape, vocabulary), .most = MOST_WIDTH,
     .meaning = "The number of different tokens. 0 leaves out the embedding and the head"},
    {"experts", FC_KEY_INT, "0", FC_FIELD(fc_shape, experts), .most = MOST_LAYERS,
     .meaning = "Each layer's MLP is a mixture of this many experts, to which tokens go evenly. 0 "
                "is a dense model"},
    {"top_k", FC_KEY_INT, .least = 1, .default_text = "2",
     .meaning = "The experts that each token goes to"},
    {0}};
const fc_key_table fc_shape_keys = {"shape", "a shape", shape_rows,
                                    .summary = "The shape of a transformer."};

static const fc_key block_rows[] = {
    {"name", FC_KEY_TEXT, .meaning = "A label"},
    {"repeat", FC_KEY_INT, "1", .least = 1, .most = FC_MAX_TENSORS,
     .meaning = "How many times this layer or block occurs in a row"},
    {"layers", FC_KEY_MAPPING, .shape = FC_LIST_ONLY,
     .meaning = "Makes this item a block of further layers, which has only `name` and `repeat` "
                "besides"},
    {0}};
static const fc_key_table block_keys = {"block", "a block of layers", block_rows,
                                        .summary = "Layers that are repeated together."};

static const fc_key layer_rows[] = {
    {"tensors", FC_KEY_TEXT, .shape = FC_ONE_OR_LIST,
     .meaning = "The layer's parameters. Each tensor is a shape, such as `64x3x7x7`, or a number "
                "of elements"},
    {"uses", FC_KEY_NUMBER, "1",
     .meaning = "How often one sample uses the first tensor. For a convolution, that is the "
                "number of positions in its output"},
    {"flops", FC_KEY_NUMBER, .default_text = "twice the first tensor's elements for each use",
     .meaning = "The arithmetic of one sample's forward pass"},
    {FC_INCLUDE(block_keys)},
    {0}};
static const fc_key_table layer_keys = {
    "layer", "a layer", layer_rows,
    .summary = "One layer of a model that lists its layers. If the model has a `sequence`, `uses` "
               "and `flops` are for one token."};

static const fc_key model_rows[] = {
    {"preset", FC_KEY_TEXT, .choices = "resnet50 vgg16",
     .meaning = "The model to start from: a name from `fabricast list models`, or a file"},
    {"name", FC_KEY_TEXT, .default_text = "that of the preset or file", .meaning = "A label"},
    {"layers", FC_KEY_MAPPING, .table = &layer_keys, .shape = FC_LIST_ONLY,
     .schema = "{'type': ['integer', 'string']}", .type_text = "whole number",
     .meaning = "The list of layers in forward order, or the number of a transformer's layers. "
                "Required"},
    {"sequence", FC_KEY_INT, FC_FIELD(fc_model, sequence), .least = 1, .most = MOST_WIDTH,
     .meaning = "The tokens of a sample. Required for a transformer"},
    {"samples", FC_KEY_NUMBER, FC_FIELD(fc_model, samples), .meaning = "The samples of an epoch"},
    {"sample_size", FC_KEY_SIZE, .default_text = "4 bytes a token",
     .meaning = "The size of a sample on disk"},
    {FC_INCLUDE(fc_shape_keys)},
    {FC_INCLUDE(fc_file_keys)},
    {0}};
const fc_key_table fc_model_keys = {
    "model",
    "model",
    model_rows,
    .may_be_name = true,
    .presets = FC_MODEL_FOLDER,
    .summary = "A neural network, which either [lists its layers](training.md#models) or is a "
               "[transformer](transformers.md) given by its shape."};

double fc_shape_attention_weights(const fc_shape *shape)
{
    return 2.0 * shape->hidden * shape->hidden * (1 + (double)shape->kv_heads / shape->heads);
}

double fc_shape_mlp_weights(const fc_shape *shape)
{
    return (2.0 + shape->gated) * shape->hidden * shape->ffn;
}

static double mlp_parameters(const fc_shape *shape)
{
    return fc_shape_mlp_weights(shape) +
           shape->bias * ((1.0 + shape->gated) * shape->ffn + shape->hidden);
}

/* Attention, two norms, and the router or the only MLP. */
double fc_shape_shared_parameters(const fc_shape *shape)
{
    double hidden = shape->hidden, attention = fc_shape_attention_weights(shape);
    return attention + shape->bias * attention / hidden + 2 * hidden * (1 + shape->bias) +
           (shape->experts ? hidden * shape->experts : mlp_parameters(shape));
}

double fc_shape_expert_parameters(const fc_shape *shape)
{
    return shape->experts * mlp_parameters(shape);
}

static void read_shape(fc_diagnostics *diagnostics, const fc_value *map, fc_model *model)
{
    static const char *const needed[][2] = {{"hidden", "4096"}, {"layers", "32"}, {"heads", "32"}};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        fc_read_required(diagnostics, map, needed[i][0], needed[i][1]);
    fc_shape *shape = &model->shape;
    if (!fc_keys_fill(diagnostics, map, &fc_shape_keys, shape))
        return;
    if (shape->ffn == 0)
        shape->ffn = 4 * shape->hidden;
    shape->layers = fc_read_int(diagnostics, map, "layers", 1, MOST_LAYERS, 1);
    shape->heads = fc_read_int(diagnostics, map, "heads", 1, shape->hidden, 1);
    shape->kv_heads = fc_read_int(diagnostics, map, "kv_heads", 1, shape->heads, shape->heads);
    if (shape->heads % shape->kv_heads)
        fc_fail(diagnostics, fc_value_get(map, "kv_heads")->at,
                "%d heads cannot share %d keys equally; give a divisor of the heads", shape->heads,
                shape->kv_heads);
    shape->top_k = shape->experts ? fc_read_int(diagnostics, map, "top_k", 1, shape->experts,
                                                MIN(2, shape->experts))
                                  : 1;
    if (!shape->experts)
        fc_read_unused(diagnostics, map, "top_k", "without experts");
    model->parameters = round(
        shape->layers * (fc_shape_shared_parameters(shape) + fc_shape_expert_parameters(shape)) +
        (2.0 - shape->tied) * shape->vocabulary * shape->hidden);
}

/* Returns the elements of a count or of a shape such as 64x3x7x7. A count has no first dimension,
 * so that is set to 0. */
static double read_tensor(fc_diagnostics *diagnostics, const fc_value *item,
                          double *first_dimension)
{
    g_auto(GStrv) sides = g_strsplit_set(fc_read_text(diagnostics, item, NULL, "1"), "xX*", -1);
    double elements = *sides ? 1 : 0, side = 0;
    for (char **text = sides; *text; text++) {
        elements *=
            fc_parse_number(g_strstrip(*text), &side, NULL) && side == floor(side) ? side : 0;
        if (text == sides)
            *first_dimension = sides[1] ? side : 0;
    }
    if (elements >= 1 && elements <= MOST_PARAMETERS)
        return elements;
    fc_fail(diagnostics, item->at,
            "'%s' is no tensor; write its elements, as in 9408, or its shape, as in 64x3x7x7",
            item->text);
    return 1;
}

static void read_layer(fc_diagnostics *diagnostics, const fc_value *map, fc_model *model)
{
    fc_keys_check(diagnostics, map, &layer_keys);
    const fc_value *tensors = fc_read_list(diagnostics, map, "tensors");
    double uses = fc_read_quantity(diagnostics, map, "uses", fc_parse_number, 1);
    fc_layer layer = {0, 0};
    for (guint i = 0; i < fc_value_count(tensors); i++) {
        double width = 0, elements = read_tensor(diagnostics, fc_value_item(tensors, i), &width);
        fc_tensor tensor = {(uint64_t)elements, (int)model->layers->len};
        g_array_append_val(model->tensors, tensor);
        model->parameters += elements;
        if (i == 0)
            layer = (fc_layer){2 * elements * uses, width * uses};
    }
    layer.flops = fc_read_quantity(diagnostics, map, "flops", fc_parse_number, layer.flops);
    g_array_append_val(model->layers, layer);
    if (MAX(model->layers->len, model->tensors->len) > FC_MAX_TENSORS)
        fc_fail(diagnostics, map->at, "the model is above the limit of %d layers or tensors",
                FC_MAX_TENSORS);
}

static void read_layers(fc_diagnostics *diagnostics, const fc_value *list, fc_model *model)
{
    if (fc_value_count(list) == 0)
        fc_fail(diagnostics, list->at,
                "the list is empty; give a layer such as {tensors: [64x3x7x7, 64]}");
    for (guint i = 0; i < fc_value_count(list) && fc_is_ok(diagnostics); i++) {
        const fc_value *item = fc_value_item(list, i),
                       *inner = fc_read_list(diagnostics, item, "layers");
        if (inner)
            fc_keys_check(diagnostics, item, &block_keys);
        for (int left = fc_read_int(diagnostics, item, "repeat", 1, FC_MAX_TENSORS, 1);
             left > 0 && fc_is_ok(diagnostics); left--)
            (inner ? read_layers : read_layer)(diagnostics, inner ? inner : item, model);
    }
}

/* The catalogue's spelling of a name such as ResNet-50 or resnet_50, or NULL. The caller frees it.
 */
static char *find_preset(const char *name)
{
    g_autoptr(GRegex) marks = g_regex_new("[-_ ]", G_REGEX_RAW, 0, NULL);
    g_autofree char *wanted = g_regex_replace_literal(marks, name, -1, 0, "", 0, NULL);
    g_auto(GStrv) entries = fc_catalogue_names(FC_MODEL_FOLDER);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *bare = g_regex_replace_literal(marks, *entry, -1, 0, "", 0, NULL);
        if (g_ascii_strcasecmp(bare, wanted) == 0)
            return g_strdup(*entry);
    }
    return NULL;
}

static fc_value *expand(fc_diagnostics *diagnostics, const fc_value *value)
{
    const fc_value *name = fc_keys_read_name(diagnostics, value, &fc_model_keys);
    g_autofree char *entry = name ? find_preset(name->text) : NULL;
    g_autoptr(fc_value) named = value->keys || !entry ? fc_value_ref(value) : NULL;
    if (entry)
        fc_value_set_text(&named, "preset", entry, name->at);
    return fc_is_ok(diagnostics) ? fc_preset_expand(diagnostics, named, &fc_model_keys) : NULL;
}

void fc_model_read(fc_diagnostics *diagnostics, const fc_value *value, fc_model *model)
{
    g_autoptr(fc_value) map = value ? expand(diagnostics, value) : NULL;
    *model = (fc_model){0};
    if (!map)
        return;
    g_autofree char *file = g_path_get_basename(fc_read_text(diagnostics, map, "preset", "custom"));
    if (g_strrstr(file, ".y"))
        *g_strrstr(file, ".y") = '\0';
    model->name = g_strdup(fc_read_text(diagnostics, map, "name", file));
    fc_keys_fill(diagnostics, map, &fc_model_keys, model);
    model->sample_bytes =
        fc_read_size(diagnostics, map, "sample_size", (uint64_t)model->sequence * TOKEN_BYTES);
    const fc_value *layers =
        fc_read_required(diagnostics, map, "layers", "[{tensors: [64x3x7x7, 64]}]");
    if (layers && layers->kind == FC_LIST) {
        fc_keys_warn_unused(diagnostics, map, &fc_shape_keys, "on a model that lists its layers");
        model->layers = g_array_new(FALSE, FALSE, sizeof(fc_layer));
        model->tensors = g_array_new(FALSE, FALSE, sizeof(fc_tensor));
        read_layers(diagnostics, layers, model);
    } else {
        fc_read_required(diagnostics, map, "sequence", "2048");
        read_shape(diagnostics, map, model);
        if (!fc_value_get(map, "preset") && !fc_value_get(map, "name")) {
            g_free(model->name);
            model->name =
                g_strdup_printf("transformer-%dx%d", model->shape.layers, model->shape.hidden);
        }
    }
    if (!(model->parameters > 0 && model->parameters <= MOST_PARAMETERS))
        fc_fail(diagnostics, value->at,
                "a model has from 1 to 10^14 parameters, and this one has %g", model->parameters);
}

void fc_model_clear(fc_model *model)
{
    g_clear_pointer(&model->name, g_free);
    g_clear_pointer(&model->layers, g_array_unref);
    g_clear_pointer(&model->tensors, g_array_unref);
}
