/* Runs a scenario on three generations of InfiniBand, and prints the time of each of its points.
 *
 *     cc links.c $(pkg-config --cflags --libs fabricast) -o links
 *     ./links jacobi */
#include <fabricast.h>
#include <stdio.h>

static void print(const char *link, const fc_results *results)
{
    for (size_t i = 0; fc_results_warning(results, i); i++)
        (void)fprintf(stderr, "warning: %s\n", fc_results_warning(results, i));
    for (size_t i = 0; i < fc_results_count(results); i++)
        printf("%s  %5.0f ranks  %10.3f ms\n", link, fc_results_number(results, i, "ranks"),
               1e3 * fc_results_number(results, i, "time_s"));
}

int main(int count, char **arguments)
{
    static const char *const links[] = {"edr", "hdr", "ndr", NULL};
    fc_error *error = NULL;
    fc_scenario *scenario =
        fc_scenario_open(count > 1 ? arguments[1] : "overlapping-groups", &error);
    for (const char *const *link = links; !error && *link; link++) {
        fc_results *results = fc_scenario_set(scenario, "network.link", *link, &error)
                                  ? fc_run_scenario(scenario, NULL, &error)
                                  : NULL;
        if (results)
            print(*link, results);
        fc_results_free(results);
    }
    int status = fc_error_status(error);
    if (error)
        (void)fprintf(stderr, "%s\n", fc_error_message(error));
    fc_error_free(error);
    fc_scenario_free(scenario);
    return status;
}
