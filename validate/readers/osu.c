/* Reads the output of the OSU micro-benchmarks: a title, a line of column names, and rows. */
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "validate/curve.h"

#define TITLE_START "# OSU "

static const struct {
    const char *title; /* in lower case */
    const char *collective;
    bool one_pair;
} tests[] = {
    {"mpi latency test", "pingpong", true},
    {"multi latency test", "pingpong", false},
    {"allreduce latency test", "allreduce", false},
    {"broadcast latency test", "bcast", false},
    {"allgather latency test", "allgather", false},
    {"all-to-all personalized exchange latency test", "alltoall", false},
    {"mpi gather latency test", "gather", false},
    {"barrier latency test", "barrier", false},
};

typedef struct {
    fc_reader *reader;
    GPtrArray *curves;
    fc_position at;
    fc_curve *curve; /* NULL outside a test that can be read */
    bool has_sizes;
    guint columns; /* of the first row */
} log_state;

static bool recognise(const char *text)
{
    return strcasestr(text, TITLE_START);
}

static void set_fact(const log_state *log, const char *key, const char *text)
{
    fc_value_set_text(&log->curve->facts, key, text, log->at);
}

static void read_title(log_state *log, const char *title)
{
    g_autofree char *lower = g_ascii_strdown(title, -1);
    g_autoptr(GRegex) accelerator = g_regex_new("mpi-\\w+", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(accelerator, lower, -1, 0, "mpi", 0, NULL);
    log->curve = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tests) && !strstr(plain, "non-blocking"); i++) {
        if (!strstr(plain, tests[i].title))
            continue;
        log->curve = fc_curve_add(log->curves, log->at);
        log->has_sizes = strcmp(tests[i].collective, "barrier") != 0;
        log->columns = 0;
        set_fact(log, "collective", tests[i].collective);
        set_fact(log, "method", "osu");
        if (strcmp(lower, plain) == 0)
            set_fact(log, "buffers", "host");
        if (tests[i].one_pair)
            set_fact(log, "ranks", "2");
        log->curve->assumes_one_pair = strcmp(tests[i].collective, "pingpong") == 0;
        return;
    }
    fc_reader_warn(log->reader, log->at, "skipped '%.80s', a test that Fabricast does not simulate",
                   title + 2);
}

/* A row is a size and a time, and perhaps more figures and a verdict. Other lines are the job's. */
static void read_row(log_state *log, const char *line)
{
    g_auto(GStrv) words = fc_text_words(line, " \t");
    guint count = g_strv_length(words), figures = 0;
    double values[2] = {0}, value = 0;
    for (; figures < count && fc_parse_number(words[figures], &value, NULL); figures++)
        if (figures < G_N_ELEMENTS(values))
            values[figures] = value;
    int verdict = figures + 1 == count ? fc_name_index(words[figures], "pass fail") : -1;
    if (figures == 0 || !g_ascii_isdigit(*line))
        return;
    if (log->columns == 0 && figures + (verdict >= 0) == count && figures > log->has_sizes)
        log->columns = count;
    double bytes = 0;
    if (count != log->columns || figures + (verdict >= 0) != count ||
        (log->has_sizes && !fc_parse_size(words[0], &bytes, NULL)))
        fc_reader_warn(log->reader, log->at, "skipped a line that is not a whole row of figures");
    else if (verdict == 1)
        fc_reader_warn(log->reader, log->at, "skipped a row that failed OSU's validation");
    else
        fc_curve_add_sample(log->reader, log->curve,
                            (fc_sample){(uint64_t)bytes, values[log->has_sizes] / 1e6}, log->at);
}

static void read_log(fc_reader *reader, const char *path, char *text, GPtrArray *curves)
{
    log_state log = {reader, curves, {g_intern_string(path), 1, 1}, NULL, false, 0};
    for (char *line; (line = fc_text_line(&text)); log.at.line++) {
        const char *title = strcasestr(line, TITLE_START);
        if (title)
            read_title(&log, title);
        else if (log.curve && strcasestr(line, "Buffer on DEVICE"))
            set_fact(&log, "buffers", "device");
        else if (log.curve && *line)
            read_row(&log, line);
    }
}

const fc_log_format fc_log_osu = {"OSU micro-benchmarks", recognise, read_log};
