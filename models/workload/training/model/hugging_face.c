/* Translates a Hugging Face configuration into the keys of a transformer's shape. Each family of
 * models names the same figures in its own way, and leaves its design to its code. */
#include "models/workload/training/model/hugging_face.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/yaml.h"

/* What a `model_type` implies. `tied` is the default of `tie_word_embeddings`. */
typedef struct {
    const char *types;
    bool gated, bias, tied, causal;
} family;

/* The first is also taken for a type that is not listed. */
static const family families[] = {
    {"llama llama4_text mistral mixtral ministral qwen2 qwen2_moe qwen3 qwen3_moe qwen2_vl "
     "qwen2_5_vl qwen2_5_vl_text qwen3_vl_text qwen3_vl_moe_text deepseek deepseek_v2 deepseek_v3 "
     "deepseek_v32 kimi_k2 phi3 phimoe olmo olmo2 olmo3 olmoe granite granitemoe glm glm4 glm4_moe "
     "gpt_oss internlm2 minimax_m2 stablelm",
     true, false, false, true},
    {"gemma gemma2 gemma3_text cohere cohere2 smollm3", true, false, true, true},
    {"gpt2 gpt_neo gpt_bigcode opt bloom starcoder2", false, true, true, true},
    {"gpt_neox gptj phi", false, true, false, true},
    {"falcon mpt", false, false, true, true},
    {"nemotron", false, false, false, true},
    {"bert roberta xlm-roberta", false, true, true, false},
};

/* A configuration may leave out what equals its class's defaults, as those of Gemma do. */
static const char *const class_defaults[][2] = {
    {"gemma", "{head_dim: 256}"},
    {"gemma2", "{head_dim: 256, sliding_window_pattern: 2}"},
    {"gemma3_text",
     "{vocab_size: 262208, num_attention_heads: 8, num_key_value_heads: 4, head_dim: "
     "256, sliding_window: 4096, sliding_window_pattern: 6}"},
    {"cohere2", "{sliding_window_pattern: 4}"},
};

/* Keys that only models with other kinds of layer have. */
#define OTHER_LAYERS                                                                               \
    "state_size ssm_state_size mamba_d_state hybrid_override_pattern linear_num_value_heads "      \
    "linear_attn_config attn_type_list block_configs num_decoder_layers decoder_layers ffn_config"

/* Each of Fabricast's keys, and the names that it has in configurations. The first found counts. */
static const char *const plain_keys[][2] = {
    {"hidden", "hidden_size n_embd n_embed d_model"},
    {"layers", "num_hidden_layers n_layer n_layers num_layers"},
    {"heads", "num_attention_heads n_head n_heads num_heads"},
    {"vocabulary", "vocab_size"},
    {"kv_heads", "num_key_value_heads num_kv_heads"},
    {"head_dim", "head_dim"},
    {"value_dim", "v_head_dim"},
    {"ffn", "intermediate_size n_inner ffn_dim ffn_hidden_size"},
    {"q_rank", "q_lora_rank"},
    {"kv_rank", "kv_lora_rank"},
    {"tied", "tie_word_embeddings"},
};
enum { REQUIRED_KEYS = 4 };

static const char *const expert_keys[][2] = {
    {"experts", "num_local_experts n_routed_experts num_experts"},
    {"top_k", "num_experts_per_tok experts_per_token"},
    {"ffn", "moe_intermediate_size"},
    {"shared_experts", "n_shared_experts num_shared_experts"},
    {"dense_layers", "first_k_dense_replace"},
    {"expert_interval", "decoder_sparse_step moe_layer_freq interleave_moe_layer_step"},
    {"expert_groups", "n_group"},
    {"top_groups", "topk_group"},
};

typedef struct {
    fc_diagnostics *diagnostics;
    const fc_value *config;
    const char *type;
    fc_value *model;
} translation;

/* The value under the first of some names that has one other than JSON's null. */
static const fc_value *find(const fc_value *config, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++) {
        const fc_value *value = fc_value_get(config, *name);
        if (value && g_strcmp0(value->text, "null") != 0)
            return value;
    }
    return NULL;
}

static int read_count(const translation *self, const char *names, int fallback)
{
    return fc_read_int(self->diagnostics, find(self->config, names), NULL, 0, 4 * FC_MAX_WIDTH,
                       fallback);
}

static bool read_flag(const translation *self, const char *names, bool fallback)
{
    return fc_read_bool(self->diagnostics, find(self->config, names), NULL, fallback);
}

static void set_number(translation *self, const char *key, double number)
{
    fc_value_set_text(&self->model, key, fc_format_exact(number).text, self->config->at);
}

static void set_flag(translation *self, const char *key, bool flag)
{
    fc_value_set_text(&self->model, key, flag ? "true" : "false", self->config->at);
}

static void copy_keys(translation *self, const char *const (*keys)[2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (find(self->config, keys[i][1]))
            fc_value_set(&self->model, keys[i][0], find(self->config, keys[i][1]));
}

static void check_kind(const translation *self)
{
    const fc_value *other = find(self->config, OTHER_LAYERS);
    if (other || read_flag(self, "is_encoder_decoder", false))
        fc_fail(self->diagnostics, (other ? other : self->config)->at,
                "a model of type '%s' is not one stack of equal attention layers, which is all "
                "that is modelled; give the nearest shape in Fabricast's own keys",
                self->type);
    for (size_t i = 0; i < REQUIRED_KEYS; i++)
        if (!find(self->config, plain_keys[i][1]))
            fc_fail(self->diagnostics, self->config->at,
                    "the configuration has no '%.*s'; add it, and any other size that it leaves to "
                    "its class, or give the shape in Fabricast's "
                    "own keys",
                    (int)strcspn(plain_keys[i][1], " "), plain_keys[i][1]);
}

static void translate_family(translation *self)
{
    const family *own = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        own = fc_name_index(self->type, families[i].types) >= 0 ? &families[i] : own;
    if (!own)
        fc_warn(self->diagnostics, self->config->at,
                "the model type '%s' is unknown, and is taken to be built like Llama; compare "
                "model_parameters in --format json with the model's card",
                self->type);
    else if (own->gated && !find(self->config, "intermediate_size moe_intermediate_size"))
        fc_fail(self->diagnostics, self->config->at,
                "the configuration has no 'intermediate_size'; add it, and any other size that it "
                "leaves to its class");
    own = own ? own : families;
    set_flag(self, "gated", own->gated);
    set_flag(self, "bias", own->bias);
    set_flag(self, "tied", own->tied);
    set_flag(self, "causal", own->causal);
}

/* Without a list of the layers' types, every nth layer sees the whole sequence. */
static int count_windowed_layers(const translation *self)
{
    const fc_value *types = find(self->config, "layer_types");
    int layers = read_count(self, plain_keys[1][1], 0), windowed = 0,
        period = read_count(self, "sliding_window_pattern", 0);
    if (!types)
        return layers - (period ? layers / period : read_count(self, "max_window_layers", 0));
    for (guint i = 0; i < fc_value_count(types); i++)
        windowed += g_strcmp0(fc_value_item(types, i)->text, "full_attention") != 0;
    return windowed;
}

static void translate_attention(translation *self)
{
    if (read_flag(self, "multi_query", false) &&
        !read_flag(self, "new_decoder_architecture", false))
        set_number(self, "kv_heads", 1);
    if (find(self->config, "kv_lora_rank")) {
        int rope = read_count(self, "qk_rope_head_dim", 0);
        set_number(self, "rope_dim", rope);
        set_number(self, "head_dim", read_count(self, "qk_nope_head_dim", 0) + rope);
    }
    int window = read_count(self, "sliding_window", 0), layers = count_windowed_layers(self);
    if (window > 0 && layers > 0 && read_flag(self, "use_sliding_window", true)) {
        set_number(self, "window", window);
        set_number(self, "windowed_layers", layers);
    }
}

/* Llama 4's layers with experts always have one shared expert too. */
static void translate_experts(translation *self)
{
    copy_keys(self, expert_keys, G_N_ELEMENTS(expert_keys));
    if (!fc_value_get(self->model, "top_k"))
        fc_fail(self->diagnostics, self->config->at,
                "the configuration has experts but no 'num_experts_per_tok'; add it");
    int width = read_count(self, "moe_intermediate_size intermediate_size", 0),
        shared_width = read_count(self, "shared_expert_intermediate_size", 0);
    if (width > 0 && shared_width > 0)
        set_number(self, "shared_experts", (double)shared_width / width);
    if (fc_name_equal(self->type, "llama4_text"))
        set_number(self, "shared_experts", 1);
    guint dense = fc_value_count(find(self->config, "mlp_only_layers"));
    if (dense > 0)
        set_number(self, "dense_layers", dense);
    if (dense > 0 || read_count(self, "first_k_dense_replace", 0) > 0 ||
        read_count(self, "decoder_sparse_step moe_layer_freq interleave_moe_layer_step", 1) > 1)
        fc_value_set(&self->model, "dense_ffn",
                     find(self->config, "intermediate_size_mlp intermediate_size"));
}

/* A model that also takes images keeps its language model's keys apart. */
static const fc_value *language_model(const fc_value *config)
{
    const fc_value *inner = find(config, "text_config llm_config");
    return inner ? inner : config;
}

static fc_value *with_defaults(fc_diagnostics *diagnostics, const fc_value *config,
                               const char *type)
{
    fc_value *whole = fc_value_ref(config);
    for (size_t i = 0; i < G_N_ELEMENTS(class_defaults); i++) {
        g_autoptr(fc_value) defaults = fc_name_equal(type, class_defaults[i][0])
                                           ? fc_yaml_parse(diagnostics, class_defaults[i][1], type)
                                           : NULL;
        for (guint j = 0; j < fc_value_count(defaults); j++)
            if (!fc_value_get(config, fc_value_key(defaults, j)->text))
                fc_value_set_text(&whole, fc_value_key(defaults, j)->text,
                                  fc_value_item(defaults, j)->text, config->at);
    }
    return whole;
}

/* A file is named after its model, unless it is called config.json: then its folder is. */
static void translate_name(translation *self)
{
    g_autofree char *path = g_canonicalize_filename(self->config->at.source, NULL),
                    *file = g_path_get_basename(path), *parent = g_path_get_dirname(path),
                    *folder = g_path_get_basename(parent);
    *strrchr(file, '.') = '\0';
    fc_value_set_text(&self->model, "name", fc_name_equal(file, "config") ? folder : file,
                      self->config->at);
}

bool fc_hugging_face_recognise(const fc_value *tree)
{
    return find(tree, "model_type architectures hidden_size vocab_size");
}

fc_value *fc_hugging_face_translate(fc_diagnostics *diagnostics, const fc_value *whole)
{
    const char *type = fc_read_text(diagnostics, language_model(whole), "model_type", "");
    g_autoptr(fc_value) config = with_defaults(diagnostics, language_model(whole), type);
    translation self = {diagnostics, config, type, fc_value_new(FC_MAP, config->at)};
    check_kind(&self);
    if (fc_is_ok(diagnostics)) {
        if (find(whole, "vision_config audio_config"))
            fc_warn(diagnostics, whole->at,
                    "only the language model is simulated, without the encoder of images or sound");
        translate_name(&self);
        translate_family(&self);
        copy_keys(&self, plain_keys, G_N_ELEMENTS(plain_keys));
        if (find(config, "expansion_ratio"))
            set_number(
                &self, "ffn",
                fc_read_quantity(diagnostics, config, "expansion_ratio", fc_parse_number, 0) *
                    read_count(&self, plain_keys[0][1], 0));
        translate_attention(&self);
        if (read_count(&self, expert_keys[0][1], 0) > 1)
            translate_experts(&self);
    }
    if (!fc_is_ok(diagnostics))
        g_clear_pointer(&self.model, fc_value_unref);
    return self.model;
}

int fc_hugging_face_usual_sequence(const fc_value *config)
{
    enum { USUAL_SEQUENCE = 4096 };
    g_auto(fc_diagnostics) quiet = {0};
    return fc_read_int(
        &quiet, find(language_model(config), "max_position_embeddings n_positions max_seq_len"),
        NULL, 1, USUAL_SEQUENCE, USUAL_SEQUENCE);
}
