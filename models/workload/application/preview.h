/* Estimates the work of a script or a trace from the tasks of one of its ranks. */
#pragma once

#include "models/runtime/sources/source.h"
#include "models/workload/application/choice.h"

fc_work fc_preview_work(fc_source *source, const fc_choice *choice, const fc_platform *platform,
                        const fc_location *locations, fc_shortcuts allowed);
