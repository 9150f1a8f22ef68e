/* A neural network: layer by layer with its tensors, or a transformer by its shape.
 * docs/training.md has the format. */
#pragma once

#include "base/keys.h"

#define FC_MODEL_FOLDER "scenarios/models"

extern const fc_key_table fc_model_keys;
extern const fc_key_table fc_shape_keys; /* those of a transformer's shape, but for `layers` */

/* A layer's arithmetic and output values in the forward pass of one sample or, if the model has a
 * `sequence`, of one token. */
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

static inline bool fc_model_is_transformer(const fc_model *model)
{
    return !model->layers;
}

/* Counts for one layer of a transformer. Weights are the elements of its matrices, and parameters
 * also include biases and norms. The shared parameters are all but the experts'. */
double fc_shape_attention_weights(const fc_shape *shape);
double fc_shape_mlp_weights(const fc_shape *shape);
double fc_shape_shared_parameters(const fc_shape *shape);
double fc_shape_expert_parameters(const fc_shape *shape); /* 0 in a dense model */
