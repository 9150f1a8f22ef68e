/* How far real runs lie from their predictions, judging by the measured machines.
 *
 * The logarithm of each end of a range is a sum over the circumstances of the prediction, each with
 * a weight of 0 or more. `make validate` fits those weights; docs/accuracy.md has the method. */
#pragma once

#include "base/diagnostics.h"

/* The share of real runs that should fall inside a range. */
#define FC_RANGE_COVERAGE 0.8

/* What a platform knows of a run, from the most to the least. */
typedef enum { FC_MEASURED, FC_CALIBRATED, FC_PRESETS, FC_BASIS_COUNT } fc_basis;
extern const char *const fc_basis_names[FC_BASIS_COUNT];

typedef struct {
    const char *kind; /* whose errors apply: "mpi", "nccl", "training" or "md" */
    fc_basis basis;
    int nodes;
    double doublings;   /* of the nodes, from the measured job to this one */
    bool is_collective; /* and not a pattern of pairs */
    bool is_latency_bound;
    bool is_near_switch;         /* of the library's algorithm or protocol */
    bool has_unmeasured_sockets; /* no log has shown the costs of its network's socket stack */
    double network_share; /* of the time: that of the NICs' bytes, or of exposed communication */
    double misfit;        /* the size of the logarithm of its correction */
} fc_circumstances;

/* A result's "circumstances", and back. The latter also takes a flat row with the same keys. */
json_t *fc_circumstances_json(const fc_circumstances *circumstances);
fc_circumstances fc_circumstances_of(const json_t *object);

enum { FC_TERM_COUNT = 11 };
extern const char *const fc_term_names[FC_TERM_COUNT];

/* The numbers that the weights multiply. */
void fc_circumstances_terms(const fc_circumstances *circumstances, double *terms);

/* The weights for one kind and basis: how much faster, and how much slower, a real run may be. */
typedef struct {
    double faster[FC_TERM_COUNT], slower[FC_TERM_COUNT];
} fc_spread;

/* The ends of a range, as factors on the time. */
typedef struct {
    double low, high;
} fc_range;

fc_range fc_spread_range(const fc_spread *spread, const fc_circumstances *circumstances);

/* The weights that come with Fabricast. NULL after an error. */
fc_value *fc_spreads_load(fc_diagnostics *diagnostics);

/* Those for a prediction. A basis that no machine has tested gets the next wider one's. */
fc_spread fc_spreads_choose(const fc_value *spreads, const fc_circumstances *circumstances);

/* The range by those weights. */
fc_range fc_spreads_range(const fc_value *spreads, const fc_circumstances *circumstances);
