/* A scenario says what to run on which platform. Its `variants` and `vary` make it stand for
 * several cases. docs/scenarios.md has the format. */
#pragma once

#include "sim/study/scenario_keys.h"
#include "sim/study/settings.h"

#define FC_SCENARIO_FOLDER "scenarios"

/* Loads a scenario by its path or catalogue name. */
fc_value *fc_scenario_load(fc_diagnostics *diagnostics, const fc_value *name);

/* Whether a tree has a scenario's version and keys. */
bool fc_scenario_check(fc_diagnostics *diagnostics, const fc_value *scenario);

/* A case has one of the variants, and one value from each list of `vary`. */
typedef struct {
    fc_value *scenario, *platform; /* with all the settings applied */
    fc_value *settings;            /* those settings, by their full keys */
    fc_value
        *overrides; /* the keys that the user's own file lays over the platform that it extends */
    json_t *parameters; /* the variant and the varied values, as the result gives them */
    json_t *choices;    /* those that differ between the cases, as texts */
} fc_case;

typedef struct fc_cases fc_cases;

/* `settings` override the file, and `varied` maps more keys to lists. Either may be NULL. */
fc_cases *fc_cases_new(fc_diagnostics *diagnostics, const fc_value *scenario,
                       const fc_value *settings, const fc_value *varied);
void fc_cases_free(fc_cases *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_cases, fc_cases_free)

size_t fc_cases_count(const fc_cases *cases);

/* The trees are NULL after an error. */
fc_case fc_cases_get(fc_diagnostics *diagnostics, const fc_cases *cases, size_t index);

/* The same for a scenario that must have no more than one. */
fc_case fc_case_only(fc_diagnostics *diagnostics, const fc_value *scenario,
                     const fc_value *settings);
void fc_case_clear(fc_case *one);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_case, fc_case_clear)
