/* A neural network: layer by layer with its tensors, or a transformer by its shape.
 * docs/training.md has the format. */
#pragma once

#include "base/diagnostics.h"

#define FC_MODEL_FOLDER "scenarios/models"
#define FC_SHAPE_KEYS "hidden layers heads kv_heads ffn gated bias tied vocabulary experts top_k"

/* The work is that of the forward pass, for one sample or, where samples are sequences, one token.
 */
typedef struct {
    double flops, outputs;
} fc_layer;

typedef struct {
    uint64_t elements;
    int layer;
} fc_tensor;

typedef struct {
    int hidden, layers, heads, kv_heads, ffn, vocabulary;
    int experts, top_k; /* 0 and 1 in a dense model */
    bool gated, bias, tied;
} fc_shape;

typedef struct {
    char *name;
    GArray *layers, *tensors; /* in forward order; NULL for a transformer */
    fc_shape shape;
    int sequence; /* the tokens of a sample; 0 where it has none */
    double parameters;
    double samples; /* of an epoch; 0 when unknown */
    uint64_t sample_bytes;
} fc_model;

/* Reads a name, a path or a mapping. */
void fc_model_read(fc_diagnostics *diagnostics, const fc_value *value, fc_model *model);
void fc_model_clear(fc_model *model);

/* The parameters of a transformer's parts: of one layer, and of one of its experts. */
double fc_shape_attention_weights(const fc_shape *shape);
double fc_shape_mlp_weights(const fc_shape *shape);
double fc_shape_shared_parameters(const fc_shape *shape);
double fc_shape_expert_parameters(const fc_shape *shape); /* of all; 0 in a dense model */
