/* What a workload runs on. */
#pragma once

#include "models/program.h"

typedef struct fc_setting fc_setting;
struct fc_setting {
    const fc_platform *platform;
    const fc_placement *placement;
    uint64_t seed;
    /* The rest is there only while a program is built. */
    double tolerance;
    /* The seconds that a program takes with the platform to itself, and no noise or slow rank.
     * Their `causes` are found only for a run that is to be explained. */
    double (*rehearse)(fc_reader *reader, const fc_setting *setting, fc_program *program,
                       const fc_placement *placement, fc_causes *causes);
    const void *simulator; /* for `rehearse` */
};
