/* Reads fabricast-measure's command line. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "measure.h"

enum { GO_ON = -1, BAD_USAGE = 2, MOST_SAMPLES = 1000000, MOST_BYTES = 1 << 30 };

static const char usage[] =
    "Usage: mpirun -np N fabricast-measure [TEST...] [OPTION...]\n"
    "Times this machine, and writes CSV for 'fabricast calibrate' and 'fabricast validate'.\n\n"
    "Tests (default: pingpong loggp allreduce bcast allgather):\n"
    "  pingpong   one-way time of a pair: inside a node, and between two\n"
    "  loggp      the same pairs' streams and overheads, which give o, g and G\n"
    "  sync       what synchronising the clocks costs, over a tree and in turn\n"
    "  allreduce bcast allgather alltoall reduce reduce-scatter gather scatter barrier\n"
    "             on the ranks of the first node, and on all\n\n"
    "  --size A..B      Sizes, which double (default 4..4MiB); or one size\n"
    "  --samples N      For each size (default 50)\n"
    "  --scheme S       Of collectives: window (the default), barrier or loop\n"
    "  --sync S         Of the windows' clocks: tree (the default) or linear\n"
    "  --skew SECONDS   Set each rank's clock this far ahead of the last, to try that\n"
    "  -o, --output F   Write to a file instead of standard output\n";

static int find(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (strcasecmp(name, names[i]) == 0)
            return i;
    return -1;
}

static bool read_test(const char *name, fc_options *options)
{
    int test = find(name, (const char *const[]){"pingpong", "loggp", "sync", NULL});
    for (int i = 0; fc_operations[i].name; i++)
        if (strcasecmp(name, fc_operations[i].name) == 0)
            test = FC_FIRST_OPERATION + i;
    options->tests |= test < 0 ? 0 : 1U << test;
    return test >= 0;
}

/* Returns what follows the size, or NULL when there is none from 1 B to 1 GiB. */
static const char *read_size(const char *text, size_t *bytes)
{
    static const char prefixes[] = "KMG";
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    const char *prefix = *end ? strchr(prefixes, *end) : NULL;
    int shift = prefix ? 10 * (int)(prefix - prefixes + 1) : 0;
    if (count < 1 || count > MOST_BYTES >> shift)
        return NULL;
    *bytes = (size_t)count << shift;
    return !prefix ? end + (*end == 'B') : end + (strncmp(end + 1, "iB", 2) == 0 ? 3 : 1);
}

static bool read_sizes(const char *text, fc_options *options)
{
    const char *rest = read_size(text, &options->least_bytes);
    options->most_bytes = options->least_bytes;
    if (rest && strncmp(rest, "..", 2) == 0)
        rest = read_size(rest + 2, &options->most_bytes);
    return rest && !*rest && options->least_bytes <= options->most_bytes;
}

/* Returns what would be right, or NULL when the value is. */
static const char *read_option(int letter, const char *value, fc_options *options)
{
    char *end = NULL;
    int choice = 0;
    switch (letter) {
    case 'z':
        return read_sizes(value, options)
                   ? NULL
                   : "--size takes a size or a range up to 1GiB, such as 8..4MiB";
    case 'n': {
        long samples = strtol(value, &end, 10);
        options->samples = (int)samples;
        return !*end && samples >= 1 && samples <= MOST_SAMPLES
                   ? NULL
                   : "--samples takes a number from 1 to 1000000";
    }
    case 'c':
        options->scheme = choice =
            find(value, (const char *const[]){"window", "barrier", "loop", NULL});
        return choice >= 0 ? NULL : "--scheme takes window, barrier or loop";
    case 'y':
        options->sync = choice = find(value, (const char *const[]){"tree", "linear", NULL});
        return choice >= 0 ? NULL : "--sync takes tree or linear";
    case 'k':
        options->skew_s = strtod(value, &end);
        return !*end && options->skew_s >= -1e3 && options->skew_s <= 1e3
                   ? NULL
                   : "--skew takes seconds, up to 1000";
    case 'o':
        options->output = value;
        return NULL;
    case 1:
        return read_test(value, options) ? NULL : "there is no such test; --help lists them";
    default:
        return "this option is unknown or lacks its value; --help lists them";
    }
}

int fc_options_read(int count, char **arguments, bool speaks, fc_options *options)
{
    static const struct option known[] = {
        {"size", required_argument, NULL, 'z'},   {"samples", required_argument, NULL, 'n'},
        {"scheme", required_argument, NULL, 'c'}, {"sync", required_argument, NULL, 'y'},
        {"skew", required_argument, NULL, 'k'},   {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},         {0}};
    *options = (fc_options){.least_bytes = 4, .most_bytes = 4 << 20, .samples = 50};
    /* "-" hands over the tests in their turn, and ":" leaves the messages to this function. */
    for (int letter; (letter = getopt_long(count, arguments, "-:ho:", known, NULL)) != -1;) {
        const char *complaint = letter == 'h' ? NULL : read_option(letter, optarg, options);
        if (speaks && complaint)
            (void)fprintf(stderr, "fabricast-measure: '%s': %s\n", arguments[optind - 1],
                          complaint);
        if (speaks && letter == 'h')
            (void)fputs(usage, stdout);
        if (complaint || letter == 'h')
            return complaint ? BAD_USAGE : 0;
    }
    static const char *const usual[] = {"pingpong", "loggp", "allreduce", "bcast", "allgather"};
    for (size_t i = options->tests ? sizeof usual / sizeof *usual : 0;
         i < sizeof usual / sizeof *usual; i++)
        read_test(usual[i], options);
    return GO_ON;
}
