/* Asks what a library would choose. */
#include "tests/choices.h"

#include "base/yaml.h"
#include "sim/study/study.h"

json_t *fc_test_describe(const char *platform, const char *library, int ranks, const char *workload)
{
    g_auto(fc_diagnostics) diagnostics = {0};
    g_autofree char *text =
        g_strdup_printf("{platform: %s, library: %s, ranks: %d, workload: {%s}}", platform, library,
                        ranks, workload);
    g_autoptr(fc_value) tree = fc_yaml_parse(&diagnostics, text, "test");
    g_autoptr(fc_study) study = fc_study_new();
    fc_study_add(&diagnostics, study, tree, NULL, NULL);
    g_assert_no_error(diagnostics.error);
    return json_incref(fc_study_point(study, 0)->result);
}

void fc_test_expect_choice(const char *platform, const char *library, const char *collective,
                           int ranks, double bytes, const char *key, const char *wanted)
{
    g_autofree char *workload = g_strdup_printf("collective: %s, size: %.0f", collective, bytes);
    g_autoptr(json_t) result = fc_test_describe(platform, library, ranks, workload);
    if (g_strcmp0(fc_json_get_text(result, key), wanted) == 0)
        return;
    g_test_message("%s, %s on %d ranks: the %s is %s, not %s", library, workload, ranks, key,
                   fc_json_get_text(result, key), wanted);
    g_test_fail();
}
