/* The data of a lesson's page. */
#pragma once

#include "base/json.h"

/* Returns the lesson, which has its animations, with the terminal's sentences added as "notes".
 * `smaller` may be NULL, or the same lesson on fewer ranks, which the page then animates instead.
 */
json_t *fc_lesson_page_data(const json_t *lesson, const json_t *smaller);
