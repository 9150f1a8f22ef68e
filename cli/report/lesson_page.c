/* The data of a lesson's page. Its sentences come from the terminal's writers, so the two agree. */
#include "cli/report/lesson_page.h"

#include "base/rows.h"
#include "cli/report/contest.h"
#include "cli/report/lesson.h"
#include "cli/report/symbols.h"

static json_t *paragraphs_of(void (*write)(GString *out, const json_t *lesson),
                             const json_t *lesson)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write(text, lesson);
    g_auto(GStrv) paragraphs = g_strsplit(text->str, "\n\n", -1);
    json_t *list = json_array();
    for (char **paragraph = paragraphs; *paragraph; paragraph++)
        json_array_append_new(list, fc_json_text(g_strstrip(g_strdelimit(*paragraph, "\n", ' '))));
    return list;
}

static void set_and_free(json_t *object, const char *key, char *text)
{
    json_object_set_new(object, key, json_string(text));
    g_free(text);
}

static json_t *annotate(const json_t *lesson)
{
    json_t *data = json_deep_copy(lesson), *rows = json_object_get(data, "algorithms");
    fc_rows_drop(rows, "story");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i), *film = json_object_get(row, "film");
        g_autoptr(json_t) alone = json_pack("[O]", row);
        set_and_free(row, "symbols", fc_formula_symbols(alone));
        if (film)
            set_and_free(film, "symbols", fc_grid_symbols(film));
    }
    if (!json_object_get(lesson, "platform"))
        return data;
    json_t *notes =
        json_pack("{sososo}", "setting", paragraphs_of(fc_lesson_platform_write, lesson),
                  "fallbacks", paragraphs_of(fc_lesson_fallbacks_write, lesson), "contest",
                  paragraphs_of(fc_contest_notes_write, lesson));
    set_and_free(notes, "causes", fc_cause_symbols(rows));
    json_object_set_new(data, "notes", notes);
    return data;
}

json_t *fc_lesson_page_data(const json_t *lesson, const json_t *smaller)
{
    json_t *data = annotate(lesson);
    if (smaller)
        json_object_set_new(data, "smaller", annotate(smaller));
    return data;
}
