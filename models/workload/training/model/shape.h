/* The shape of a transformer, and the parameters that it has. */
#pragma once

#include "base/keys.h"

/* The key table in shape.c explains the fields. */
typedef struct {
    int hidden, layers, heads, kv_heads, ffn, vocabulary;
    double head_dim, value_dim;    /* of one head's queries and keys, and of its values */
    int q_rank, kv_rank, rope_dim; /* of latent attention; 0 without */
    int window, windowed_layers;   /* of sliding-window attention; 0 without */
    int experts, top_k;            /* 0 and 1 in a dense model */
    double shared_experts;
    int dense_layers, expert_interval, dense_ffn;
    int expert_groups, top_groups; /* 1 and 1 where a token may go to any expert */
    bool gated, bias, tied, causal;
} fc_shape;

extern const fc_key_table fc_shape_keys; /* all but `layers`, which other models have too */

void fc_shape_read(fc_diagnostics *diagnostics, const fc_value *map, fc_shape *shape);

/* Whether the MLP of a layer, counted from 0, is a mixture of experts. */
static inline bool fc_shape_has_experts_in(const fc_shape *shape, int layer)
{
    return shape->experts && layer >= shape->dense_layers &&
           (layer + 1) % shape->expert_interval == 0;
}

int fc_shape_expert_layers(const fc_shape *shape);

/* Weights are the elements of matrices, and parameters also include biases and norms. */
double fc_shape_attention_weights(const fc_shape *shape);
double fc_shape_mlp_weights(const fc_shape *shape, double width);

/* The width of the MLP that every token of a layer passes through: the dense one, or the shared
 * experts together. */
double fc_shape_common_width(const fc_shape *shape, bool has_experts);

/* The parameters of one layer without its routed experts, and those of these experts. */
double fc_shape_common_parameters(const fc_shape *shape, bool has_experts);
double fc_shape_expert_parameters(const fc_shape *shape);

double fc_shape_parameters(const fc_shape *shape);

/* The parameters that one token uses. */
double fc_shape_active_parameters(const fc_shape *shape);

/* How many tokens one attends to, as a mean over a sample's tokens and over the layers. */
double fc_shape_attended_tokens(const fc_shape *shape, int sequence);
