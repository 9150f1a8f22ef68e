/* Judges three aspects of a log apart: latency at its smallest sizes, bandwidth at its largest, and
 * the middle sizes. What is normal follows from the ranges of the predictions. docs/validation.md
 * has the rules. */
#pragma once

#include "sim/study/spread.h"

typedef enum { FC_BANDWIDTH, FC_LATENCY, FC_MIDDLE, FC_ASPECT_COUNT } fc_aspect;

/* Bandwidth is judged on sizes that are within this factor of the largest. */
enum { FC_BANDWIDTH_SPAN = 4 };

/* A measured time beside its prediction. */
typedef struct {
    double bytes;       /* as MPI counts them */
    double factor;      /* measured over predicted */
    fc_aspect regime;   /* what its size alone says it depends on */
    bool is_wire_bound; /* a link, and not memory or software, sets the time of a large size */
    fc_range normal_for_bandwidth, normal_otherwise; /* of the factor */

    /* fc_aspects_judge sets these. */
    fc_aspect aspect;
    fc_range normal;
    bool is_off; /* it is one of the sizes that made its aspect slower or faster */
} fc_reading;

typedef enum { FC_NOT_MEASURED, FC_NORMAL, FC_SLOWER, FC_FASTER } fc_standing;

typedef struct {
    fc_standing standing;
    double factor, limit; /* the medians over the sizes that are off, or else over all */
} fc_finding;

/* What the time of a collective at that size depends on. Its `total_bytes` count all the blocks. */
fc_aspect fc_regime_of(bool is_nccl, bool is_paired, double bytes, double total_bytes, int ranks);

/* The circumstances of one of validate's points. Plain links have none, and get those of presets.
 */
fc_circumstances fc_reading_circumstances(const json_t *point);

/* From one of validate's points, as JSON or as a row of CSV. `spread` suits its circumstances. */
fc_reading fc_reading_of(const json_t *point, const fc_spread *spread);

/* Fills a finding for each aspect, from the readings of one curve. */
void fc_aspects_judge(fc_reading *readings, size_t count, fc_finding *findings);

bool fc_findings_have(const fc_finding *findings, fc_standing standing);
