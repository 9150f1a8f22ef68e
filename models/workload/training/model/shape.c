/* Reads the shape of a transformer, and counts its parameters. */
#include "models/workload/training/model/shape.h"

#include <math.h>

#include "base/limits.h"

static const fc_key attention_rows[] = {
    {"heads", FC_KEY_INT, .least = 1, .meaning = "Its attention heads. Required for a transformer"},
    {"kv_heads", FC_KEY_INT, .least = 1, .default_text = "`heads`",
     .meaning = "Its heads for keys and values, in grouped-query attention"},
    {"head_dim", FC_KEY_INT, .least = 1, .most = FC_MAX_WIDTH, .default_text = "`hidden` / `heads`",
     .meaning = "The width of one head's queries and keys"},
    {"value_dim", FC_KEY_INT, .least = 1, .most = FC_MAX_WIDTH, .default_text = "`head_dim`",
     .meaning = "The width of one head's values"},
    {"kv_rank", FC_KEY_INT, FC_FIELD(fc_shape, kv_rank), .most = FC_MAX_WIDTH,
     .default_text = "none",
     .meaning = "Latent attention: keys and values are made from a vector of this width"},
    {"q_rank", FC_KEY_INT, FC_FIELD(fc_shape, q_rank), .most = FC_MAX_WIDTH, .default_text = "none",
     .meaning = "The same for the queries"},
    {"rope_dim", FC_KEY_INT, "0", .most = FC_MAX_WIDTH,
     .meaning = "In latent attention, the part of `head_dim` that carries a token's position. All "
                "heads share that part of the keys"},
    {"causal", FC_KEY_BOOL, "true", FC_FIELD(fc_shape, causal),
     .meaning = "A token attends only to those before it, as in GPT. BERT has `false`"},
    {"window", FC_KEY_INT, FC_FIELD(fc_shape, window), .least = 1, .default_text = "none",
     .meaning = "The most tokens that one attends to, in sliding-window attention"},
    {"windowed_layers", FC_KEY_INT, .default_text = "all",
     .meaning = "How many layers have that window"},
    {0}};
static const fc_key_table attention_keys = {.rows = attention_rows};

static const fc_key mixture_rows[] = {
    {"top_k", FC_KEY_INT, .least = 1, .default_text = "2",
     .meaning = "The experts that each token is routed to"},
    {"shared_experts", FC_KEY_NUMBER, "0", FC_FIELD(fc_shape, shared_experts),
     .meaning = "Further experts, which every token passes through on its own rank"},
    {"dense_layers", FC_KEY_INT, "0", .meaning = "The first layers, which have no experts"},
    {"expert_interval", FC_KEY_INT, "1", FC_FIELD(fc_shape, expert_interval), .least = 1,
     .most = FC_MAX_LAYERS, .meaning = "With 2, only every second layer has experts"},
    {"dense_ffn", FC_KEY_INT, FC_FIELD(fc_shape, dense_ffn), .least = 1, .most = 4 * FC_MAX_WIDTH,
     .default_text = "`ffn` x (`top_k` + `shared_experts`)",
     .meaning = "The width of the MLP in the layers without experts"},
    {"expert_groups", FC_KEY_INT, "1", .least = 1,
     .meaning = "Node-limited routing: the experts form this many groups of neighbours"},
    {"top_groups", FC_KEY_INT, .least = 1, .default_text = "all",
     .meaning = "A token's experts all lie in this many of those groups"},
    {0}};
static const fc_key_table mixture_keys = {.rows = mixture_rows};

static const fc_key rows[] = {
    {"hidden", FC_KEY_INT, FC_FIELD(fc_shape, hidden), .least = 1, .most = FC_MAX_WIDTH,
     .meaning = "A transformer's hidden size. Required for a transformer"},
    {FC_INCLUDE(attention_keys), FC_SAME_STRUCT},
    {"ffn", FC_KEY_INT, FC_FIELD(fc_shape, ffn), .least = 1, .most = 4 * FC_MAX_WIDTH,
     .default_text = "4 x `hidden`", .meaning = "The width of its MLP, or of one expert"},
    {"gated", FC_KEY_BOOL, "false", FC_FIELD(fc_shape, gated),
     .meaning = "The MLP has a third matrix"},
    {"bias", FC_KEY_BOOL, "true", FC_FIELD(fc_shape, bias), .meaning = "The matrices have biases"},
    {"tied", FC_KEY_BOOL, "true", FC_FIELD(fc_shape, tied),
     .meaning = "The head shares the embedding's weights"},
    {"vocabulary", FC_KEY_INT, "50257", FC_FIELD(fc_shape, vocabulary), .most = FC_MAX_WIDTH,
     .meaning = "The number of different tokens. 0 leaves out the embedding and the head"},
    {"experts", FC_KEY_INT, "0", FC_FIELD(fc_shape, experts), .most = FC_MAX_LAYERS,
     .meaning = "Each layer's MLP is a mixture of this many routed experts. 0 is a dense model"},
    {FC_INCLUDE(mixture_keys), FC_SAME_STRUCT},
    {0}};
const fc_key_table fc_shape_keys = {"shape", "a shape", rows,
                                    .summary = "The shape of a transformer."};

static double read_width(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                         double fallback)
{
    return fc_value_get(map, key) ? fc_read_int(diagnostics, map, key, 1, FC_MAX_WIDTH, 1)
                                  : fallback;
}

static void read_attention(fc_diagnostics *diagnostics, const fc_value *map, fc_shape *self)
{
    self->heads = fc_read_int(diagnostics, map, "heads", 1, self->hidden, 1);
    self->kv_heads = fc_read_int(diagnostics, map, "kv_heads", 1, self->heads, self->heads);
    if (self->heads % self->kv_heads)
        fc_fail(diagnostics, fc_value_get(map, "kv_heads")->at,
                "%d heads cannot share %d keys equally; give a divisor of the heads", self->heads,
                self->kv_heads);
    self->head_dim = read_width(diagnostics, map, "head_dim", (double)self->hidden / self->heads);
    self->value_dim = read_width(diagnostics, map, "value_dim", self->head_dim);
    if (self->kv_rank)
        self->rope_dim = fc_read_int(diagnostics, map, "rope_dim", 0, (int)self->head_dim, 0);
    else
        fc_read_unused(diagnostics, map, "rope_dim", "without kv_rank");
    if (self->window)
        self->windowed_layers =
            fc_read_int(diagnostics, map, "windowed_layers", 0, self->layers, self->layers);
    else
        fc_read_unused(diagnostics, map, "windowed_layers", "without a window");
}

static void read_mixture(fc_diagnostics *diagnostics, const fc_value *map, fc_shape *self)
{
    self->top_k = fc_read_int(diagnostics, map, "top_k", 1, self->experts, MIN(2, self->experts));
    self->dense_layers = fc_read_int(diagnostics, map, "dense_layers", 0, self->layers, 0);
    if (self->shared_experts > FC_MAX_LAYERS)
        fc_fail(diagnostics, fc_value_get(map, "shared_experts")->at,
                "give at most %d shared experts", FC_MAX_LAYERS);
    if (!self->dense_ffn)
        self->dense_ffn =
            (int)MIN(self->ffn * (self->top_k + self->shared_experts), 4 * FC_MAX_WIDTH);
    if (fc_shape_expert_layers(self) == self->layers)
        fc_read_unused(diagnostics, map, "dense_ffn", "where every layer has experts");
    self->expert_groups = fc_read_int(diagnostics, map, "expert_groups", 1, self->experts, 1);
    self->top_groups =
        fc_read_int(diagnostics, map, "top_groups", 1, self->expert_groups, self->expert_groups);
    if (self->experts % self->expert_groups)
        fc_fail(diagnostics, fc_value_get(map, "expert_groups")->at,
                "%d experts do not form %d equal groups; give a divisor", self->experts,
                self->expert_groups);
    else if (self->experts / self->expert_groups * self->top_groups < self->top_k)
        fc_fail(diagnostics, fc_value_get(map, "top_groups")->at,
                "these groups hold fewer than the %d experts that a token goes to; give more",
                self->top_k);
}

void fc_shape_read(fc_diagnostics *diagnostics, const fc_value *map, fc_shape *self)
{
    static const char *const needed[][2] = {{"hidden", "4096"}, {"layers", "32"}, {"heads", "32"}};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        fc_read_required(diagnostics, map, needed[i][0], needed[i][1]);
    if (!fc_keys_fill(diagnostics, map, &fc_shape_keys, self))
        return;
    if (self->ffn == 0)
        self->ffn = 4 * self->hidden;
    self->layers = fc_read_int(diagnostics, map, "layers", 1, FC_MAX_LAYERS, 1);
    read_attention(diagnostics, map, self);
    if (self->experts) {
        read_mixture(diagnostics, map, self);
        return;
    }
    fc_keys_warn_unused(diagnostics, map, &mixture_keys, "without experts");
    self->top_k = self->expert_groups = self->top_groups = 1;
    self->dense_ffn = self->ffn;
}

int fc_shape_expert_layers(const fc_shape *shape)
{
    return shape->experts ? shape->layers / shape->expert_interval -
                                shape->dense_layers / shape->expert_interval
                          : 0;
}

/* A latent projection is the product of two matrices, down to its rank and up again. */
double fc_shape_attention_weights(const fc_shape *shape)
{
    double hidden = shape->hidden, queries = shape->heads * shape->head_dim,
           pairs = shape->kv_heads * (shape->head_dim - shape->rope_dim + shape->value_dim);
    return (shape->q_rank ? shape->q_rank * (hidden + queries) : hidden * queries) +
           (shape->kv_rank ? shape->kv_rank * (hidden + pairs) + hidden * shape->rope_dim
                           : hidden * pairs) +
           shape->heads * shape->value_dim * hidden;
}

double fc_shape_mlp_weights(const fc_shape *shape, double width)
{
    return (2.0 + shape->gated) * shape->hidden * width;
}

static double mlp_parameters(const fc_shape *shape, double width)
{
    return fc_shape_mlp_weights(shape, width) +
           (shape->bias && width > 0) * ((1.0 + shape->gated) * width + shape->hidden);
}

double fc_shape_common_width(const fc_shape *shape, bool has_experts)
{
    return has_experts ? shape->shared_experts * shape->ffn : shape->dense_ffn;
}

/* Attention, two norms, the common MLP and the router. */
double fc_shape_common_parameters(const fc_shape *shape, bool has_experts)
{
    double hidden = shape->hidden, attention = fc_shape_attention_weights(shape);
    return attention + shape->bias * attention / hidden + 2 * hidden * (1 + shape->bias) +
           mlp_parameters(shape, fc_shape_common_width(shape, has_experts)) +
           has_experts * hidden * shape->experts;
}

double fc_shape_expert_parameters(const fc_shape *shape)
{
    return shape->experts * mlp_parameters(shape, shape->ffn);
}

static double count_with(const fc_shape *shape, int experts)
{
    int mixed = fc_shape_expert_layers(shape);
    return round((shape->layers - mixed) * fc_shape_common_parameters(shape, false) +
                 mixed * (fc_shape_common_parameters(shape, true) +
                          experts * mlp_parameters(shape, shape->ffn)) +
                 (2.0 - shape->tied) * shape->vocabulary * shape->hidden);
}

double fc_shape_parameters(const fc_shape *shape)
{
    return count_with(shape, shape->experts);
}

double fc_shape_active_parameters(const fc_shape *shape)
{
    return count_with(shape, shape->top_k);
}

/* Under a causal mask, the first `window` tokens see half a window on average. */
static double attended_within(const fc_shape *shape, double sequence, double window)
{
    return shape->causal ? window * (1 - window / sequence / 2) : window;
}

double fc_shape_attended_tokens(const fc_shape *shape, int sequence)
{
    double windowed = (double)shape->windowed_layers / shape->layers;
    return windowed * attended_within(shape, sequence, MIN(shape->window, sequence)) +
           (1 - windowed) * attended_within(shape, sequence, sequence);
}
