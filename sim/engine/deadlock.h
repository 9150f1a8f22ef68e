/* Explains why a program that has run out of events has not finished. */
#pragma once

#include "sim/engine/executor.h"

/* Ends the run with FC_ERROR_STUCK when operations are still waiting, and warns about messages
 * that were sent and never received. */
void fc_deadlock_check(fc_executor *executor);
