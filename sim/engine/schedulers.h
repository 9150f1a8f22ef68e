/* The two schedulers. sim/engine/simulation.c chooses one by the link model. */
#pragma once

#include "sim/engine/executor.h"

extern const fc_scheduler fc_messaging_scheduler, fc_loggopsim_scheduler;
