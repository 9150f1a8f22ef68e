/* A model's config.json, as Hugging Face's library Transformers writes it. */
#pragma once

#include "base/diagnostics.h"

/* Whether a file's tree is such a configuration, and not a model in Fabricast's own keys. */
bool fc_hugging_face_recognise(const fc_value *tree);

/* The same model in Fabricast's keys, without a `sequence`. NULL after an error. */
fc_value *fc_hugging_face_translate(fc_diagnostics *diagnostics, const fc_value *config);

/* The length of a sample where none is given: a configuration states only the longest. */
int fc_hugging_face_usual_sequence(const fc_value *config);
