/* A neural network: layer by layer with its tensors, or a transformer by its shape.
 * docs/training.md has the format. */
#pragma once

#include "models/workload/training/model/shape.h"

#define FC_MODEL_FOLDER "scenarios/models"

extern const fc_key_table fc_model_keys;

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
