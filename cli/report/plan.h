/* The results of `plan`, for people. */
#pragma once

#include "cli/report/report.h"

fc_reporter fc_decision_report;
