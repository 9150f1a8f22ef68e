/* Prints the time of an allreduce at several sizes, on a platform that may be named.
 *
 *     cc allreduce.c $(pkg-config --cflags --libs fabricast) -o allreduce
 *     ./allreduce h100-ndr */
#include <fabricast.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    fc_error *error = NULL;
    fc_platform *platform = fc_platform_open(count > 1 ? arguments[1] : "edr-64", &error);
    for (uint64_t bytes = 1024; !error && bytes <= 1 << 25; bytes *= 32) {
        fc_results *results = fc_run_collective(platform, "allreduce", NULL, 16, bytes, &error);
        if (results)
            printf("%9.0f bytes  %-20s %10.2f us\n", fc_results_number(results, 0, "bytes"),
                   fc_results_text(results, 0, "algorithm"),
                   1e6 * fc_results_number(results, 0, "time_s"));
        fc_results_free(results);
    }
    int status = fc_error_status(error);
    if (error)
        (void)fprintf(stderr, "%s\n", fc_error_message(error));
    fc_error_free(error);
    fc_platform_free(platform);
    return status;
}
