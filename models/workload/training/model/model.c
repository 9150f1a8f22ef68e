/* Reads a model, and counts its parameters. */
#include "models/workload/training/model/model.h"

#include <math.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/yaml.h"
#include "models/workload/training/model/hugging_face.h"

enum { TOKEN_BYTES = 4 };
static const double MOST_PARAMETERS = 1e14;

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
     .meaning =
         "The model to start from: a name from `fabricast list models`, a file with these keys, or "
         "a [config.json](transformers.md#a-model-from-hugging-face) from Hugging Face"},
    {"name", FC_KEY_TEXT, .default_text = "that of the preset or file", .meaning = "A label"},
    {"layers", FC_KEY_MAPPING, .table = &layer_keys, .shape = FC_LIST_ONLY,
     .schema = "{'type': ['integer', 'string']}", .type_text = "whole number",
     .meaning = "The list of layers in forward order, or the number of a transformer's layers. "
                "Required"},
    {"sequence", FC_KEY_INT, FC_FIELD(fc_model, sequence), .least = 1, .most = FC_MAX_WIDTH,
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

/* The tree of the Hugging Face configuration that a name stands for, or NULL. JSON is YAML too. */
static fc_value *load_configuration(fc_diagnostics *diagnostics, const fc_value *name)
{
    g_autofree char *path = fc_value_path(name), *lower = g_ascii_strdown(path, -1),
                    *inside = g_build_filename(path, "config.json", NULL),
                    *entry = find_preset(name->text);
    if (!entry && g_file_test(inside, G_FILE_TEST_EXISTS))
        fc_fail(diagnostics, name->at, "this is a folder; name its file %s", inside);
    g_autoptr(fc_value) tree =
        g_str_has_suffix(lower, ".json") ? fc_yaml_load(diagnostics, path) : NULL;
    return fc_hugging_face_recognise(tree) ? g_steal_pointer(&tree) : NULL;
}

/* The keys of `value` are laid over the configuration's. */
static fc_value *expand_configuration(fc_diagnostics *diagnostics, const fc_value *config,
                                      const fc_value *value)
{
    g_autoptr(fc_value) shape = fc_hugging_face_translate(diagnostics, config),
                        own = value->keys ? fc_value_ref(value) : fc_value_new(FC_MAP, value->at);
    if (!shape)
        return NULL;
    fc_value_set(&own, "preset", NULL);
    fc_value_set(&own, FC_BASE_KEY, NULL);
    if (!fc_value_get(own, "sequence")) {
        int sequence = fc_hugging_face_usual_sequence(config);
        fc_warn(diagnostics, value->at,
                "a configuration does not say how long the samples are, so they are taken to have "
                "%d tokens; give a 'sequence'",
                sequence);
        fc_value_set_text(&own, "sequence", fc_format_exact(sequence).text, value->at);
    }
    return fc_value_merge(shape, own);
}

static fc_value *expand(fc_diagnostics *diagnostics, const fc_value *value)
{
    const fc_value *name = fc_keys_read_name(diagnostics, value, &fc_model_keys);
    g_autoptr(fc_value) config = name ? load_configuration(diagnostics, name) : NULL;
    if (config)
        return expand_configuration(diagnostics, config, value);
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
        fc_shape_read(diagnostics, map, &model->shape);
        model->parameters = fc_is_ok(diagnostics) ? fc_shape_parameters(&model->shape) : 0;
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
