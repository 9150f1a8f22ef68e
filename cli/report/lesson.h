/* Writes a lesson for a terminal. */
#pragma once

#include "base/json.h"

void fc_lesson_write(GString *out, const json_t *lesson);

/* The next two are parts of it, which the lesson's page also shows. */

/* The platform, the ranks, the size, and the values of alpha, beta and gamma. */
void fc_lesson_platform_write(GString *out, const json_t *lesson);

/* Which algorithms the library replaces at the lesson's size. */
void fc_lesson_fallbacks_write(GString *out, const json_t *lesson);
