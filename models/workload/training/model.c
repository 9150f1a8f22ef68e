/* Reads a model. */
#include "models/workload/training/model.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/text.h"

enum { MOST_WIDTH = 1 << 24, MOST_LAYERS = 1 << 14, TOKEN_BYTES = 4, GPT2_VOCABULARY = 50257 };
static const double MOST_PARAMETERS = 1e14;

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
    shape->hidden = fc_read_int(diagnostics, map, "hidden", 1, MOST_WIDTH, 1);
    shape->layers = fc_read_int(diagnostics, map, "layers", 1, MOST_LAYERS, 1);
    shape->heads = fc_read_int(diagnostics, map, "heads", 1, shape->hidden, 1);
    shape->kv_heads = fc_read_int(diagnostics, map, "kv_heads", 1, shape->heads, shape->heads);
    if (shape->heads % shape->kv_heads)
        fc_fail(diagnostics, fc_value_get(map, "kv_heads")->at,
                "%d heads cannot share %d keys equally; give a divisor of the heads", shape->heads,
                shape->kv_heads);
    shape->ffn = fc_read_int(diagnostics, map, "ffn", 1, 4 * MOST_WIDTH, 4 * shape->hidden);
    shape->vocabulary = fc_read_int(diagnostics, map, "vocabulary", 0, MOST_WIDTH, GPT2_VOCABULARY);
    shape->experts = fc_read_int(diagnostics, map, "experts", 0, MOST_LAYERS, 0);
    shape->top_k = shape->experts ? fc_read_int(diagnostics, map, "top_k", 1, shape->experts,
                                                MIN(2, shape->experts))
                                  : 1;
    if (!shape->experts)
        fc_read_unused(diagnostics, map, "top_k", "without experts");
    shape->gated = fc_read_bool(diagnostics, map, "gated", false);
    shape->bias = fc_read_bool(diagnostics, map, "bias", true);
    shape->tied = fc_read_bool(diagnostics, map, "tied", true);
    model->parameters = round(
        shape->layers * (fc_shape_shared_parameters(shape) + fc_shape_expert_parameters(shape)) +
        (2.0 - shape->tied) * shape->vocabulary * shape->hidden);
}

/* A count, or a shape such as 64x3x7x7. Gives the first dimension too. */
static double read_tensor(fc_diagnostics *diagnostics, const fc_value *item, double *first)
{
    g_auto(GStrv) sides = g_strsplit_set(fc_read_text(diagnostics, item, NULL, "1"), "xX*", -1);
    double elements = *sides ? 1 : 0, side = 0;
    for (char **text = sides; *text; text++) {
        elements *=
            fc_parse_number(g_strstrip(*text), &side, NULL) && side == floor(side) ? side : 0;
        if (text == sides)
            *first = sides[1] ? side : 0;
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
    fc_read_keys(diagnostics, map, "a layer", "name tensors uses flops repeat layers");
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
            fc_read_keys(diagnostics, item, "a block of layers", "name repeat layers");
        for (int left = fc_read_int(diagnostics, item, "repeat", 1, FC_MAX_TENSORS, 1);
             left > 0 && fc_is_ok(diagnostics); left--)
            (inner ? read_layers : read_layer)(diagnostics, inner ? inner : item, model);
    }
}

/* The catalogue's name for ResNet-50, resnet_50 and the like, or NULL. The caller frees it. */
static char *entry_for(const char *name)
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
    static const char keys[] =
        "preset version name description source sequence samples sample_size " FC_SHAPE_KEYS;
    const fc_value *name = fc_read_named(diagnostics, value, "a model", keys);
    g_autofree char *entry = name ? entry_for(name->text) : NULL;
    g_autoptr(fc_value) named = value->keys || !entry ? fc_value_ref(value) : NULL;
    if (entry)
        fc_value_set_text(&named, "preset", entry, name->at);
    return fc_is_ok(diagnostics)
               ? fc_catalogue_expand(diagnostics, FC_MODEL_FOLDER, named, "model", keys)
               : NULL;
}

void fc_model_read(fc_diagnostics *diagnostics, const fc_value *value, fc_model *model)
{
    g_autoptr(fc_value) map = value ? expand(diagnostics, value) : NULL;
    *model = (fc_model){0};
    if (!map)
        return;
    fc_read_version(diagnostics, map);
    g_autofree char *file = g_path_get_basename(fc_read_text(diagnostics, map, "preset", "custom"));
    if (g_strrstr(file, ".y"))
        *g_strrstr(file, ".y") = '\0';
    model->name = g_strdup(fc_read_text(diagnostics, map, "name", file));
    model->sequence = fc_read_int(diagnostics, map, "sequence", 1, MOST_WIDTH, 0);
    model->samples = fc_read_quantity(diagnostics, map, "samples", fc_parse_number, 0);
    model->sample_bytes =
        fc_read_size(diagnostics, map, "sample_size", (uint64_t)model->sequence * TOKEN_BYTES);
    const fc_value *layers =
        fc_read_required(diagnostics, map, "layers", "[{tensors: [64x3x7x7, 64]}]");
    if (layers && layers->kind == FC_LIST) {
        fc_read_unused(diagnostics, map,
                       "hidden heads kv_heads ffn gated bias tied vocabulary experts top_k",
                       "on a model that lists its layers");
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
