/* Writes a lesson for a terminal. */
#pragma once

#include "base/json.h"

void fc_lesson_write(GString *out, const json_t *lesson);

/* Its parts. Those that are sentences go on the lesson's page too. */

void fc_lesson_setting_write(GString *out, const json_t *lesson);

/* Which algorithms the library replaces at the lesson's size. */
void fc_lesson_fallbacks_write(GString *out, const json_t *lesson);
