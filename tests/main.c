/* The test program. Each FC_TEST of the other files registers itself. */
#include "sim/simgrid/bridge.h"
#include "tests/support.h"

static fc_test *first_test, **last_test = &first_test;

void fc_test_register(fc_test *test)
{
    *last_test = test;
    last_test = &test->next;
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_set_nonfatal_assertions();
    fc_simgrid_init();
    for (const fc_test *test = first_test; test; test = test->next) {
        g_autofree char *file = g_path_get_basename(test->file);
        g_autofree char *path =
            g_strdup_printf("/%.*s/%s", (int)strcspn(file, "."), file, test->name);
        g_test_add_func(path, test->run);
    }
    fc_test_enter_scratch();
    int status = g_test_run();
    fc_test_leave_scratch();
    return status;
}
