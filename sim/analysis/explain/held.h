/* A former name, until its last users have changed. */
#pragma once

#include "sim/analysis/explain/explain.h"
