/* Reads and writes quantities with their units. */
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

/* A quoted string keeps its no-break spaces, and a typeset "400 Gb/s" often has one. */
static const char *skip_spaces(const char *text)
{
    while (g_str_has_prefix(text += strspn(text, " \t"), FC_NO_BREAK_SPACE))
        text += strlen(FC_NO_BREAK_SPACE);
    return text;
}

/* Returns what follows the number and any spaces, or NULL when there is no number. */
static const char *split(const char *text, double *number, const char *example, GError **error)
{
    const char *start = text + strspn(text, " \t+");
    char *end = NULL;
    *number = g_ascii_strtod(start, &end);
    bool decimal = strspn(start, "0123456789.eE+-") >= (size_t)(end - start);
    if (end == start || !decimal || !isfinite(*number))
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "'%s' does not start with a number; write %s",
                    text, example);
    else if (*start == '-')
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT, "'%s' is negative; write %s", text, example);
    else if (*end == ',' && g_ascii_isdigit(end[1]))
        g_set_error(error, FC_ERROR, FC_ERROR_INPUT,
                    "'%s' has a comma, which could mark decimals or thousands; write %s", text,
                    example);
    else
        return skip_spaces(end);
    return NULL;
}

static bool is_any(const char *unit, const char *const *spellings)
{
    for (; *spellings; spellings++)
        if (g_ascii_strcasecmp(unit, *spellings) == 0)
            return true;
    return false;
}
#define IS_ANY(unit, ...) is_any(unit, (const char *const[]){__VA_ARGS__, NULL})

/* Consumes a prefix and returns its factor: KB is 1000 bytes, and KiB and a bare K are 1024. */
static double take_prefix(const char **unit)
{
    static const char prefixes[] = "KMGT";
    const char *found = **unit ? strchr(prefixes, g_ascii_toupper(**unit)) : NULL;
    if (!found)
        return 1;
    bool marked = g_ascii_tolower((*unit)[1]) == 'i';
    bool bare = (*unit)[1] == '\0';
    *unit += marked ? 2 : 1;
    return pow(marked || bare ? 1024 : 1000, (double)(found - prefixes + 1));
}

bool fc_parse_number(const char *text, double *value, GError **error)
{
    const char *rest = split(text, value, "a number such as 8 or 2.5", error);
    return rest && (!*rest || fc_refuse(error, "'%s' is not a plain number; write no unit", text));
}

bool fc_parse_size(const char *text, double *value, GError **error)
{
    const char *whole_unit = split(text, value, "a size such as 4096, 64KiB or 1.5MB", error);
    if (!whole_unit)
        return false;
    const char *unit = whole_unit;
    double bytes = *value * take_prefix(&unit);
    if (!IS_ANY(unit, "", "B", "byte", "bytes"))
        return fc_refuse(error,
                         "'%s' has no known unit of size; use B, kB, MB, GB, TB (powers of 1000) "
                         "or KiB, MiB, GiB, TiB (powers of 1024)",
                         text);
    if (strcmp(unit, "b") == 0 && g_ascii_isupper(*whole_unit))
        return fc_refuse(error, "'%s' could be bits or bytes; give a size in bytes, with B", text);
    if (bytes > (double)FC_MAX_MESSAGE_BYTES)
        return fc_refuse(error, "'%s' is above the limit of 2^50 bytes (1024 TiB)", text);
    *value = round(bytes);
    if (fabs(bytes - *value) > 1e-15 * bytes)
        return fc_refuse(error,
                         "'%s' is not a whole number of bytes; write one such as %.0f, with no "
                         "mark for thousands",
                         text, *value);
    return true;
}

bool fc_parse_speed(const char *text, double *value, GError **error)
{
    const char *unit = split(text, value, "a speed such as 2Gf", error);
    if (!unit)
        return false;
    *value *= *unit && unit[1] ? take_prefix(&unit) : 1;
    return (IS_ANY(unit, "", "f", "flops", "flop/s") && *value > 0) ||
           fc_refuse(error, "'%s' is no speed; write flops a second, as in 2e9 or 2Gf", text);
}

bool fc_parse_time(const char *text, double *value, GError **error)
{
    static const struct {
        const char *name;
        double per_second;
    } units[] = {{"s", 1},     {"sec", 1},        {"ms", 1e3},      {"msec", 1e3}, {"us", 1e6},
                 {"µs", 1e6},  {"μs", 1e6},       {"usec", 1e6},    {"ns", 1e9},   {"nsec", 1e9},
                 {"ps", 1e12}, {"min", 1 / 60.0}, {"h", 1 / 3600.0}};
    const char *unit = split(text, value, "a time such as 1.5us", error);
    if (!unit)
        return false;
    if (*value == 0 && !*unit)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_ascii_strcasecmp(unit, units[i].name) == 0) {
            *value /= units[i].per_second;
            return *value <= 1e12 || fc_refuse(error, "'%s' is above the limit of 1e12 s", text);
        }
    return fc_refuse(error, "'%s' has no %sunit of time; use s, ms, us, ns or ps", text,
                     *unit ? "known " : "");
}

bool fc_parse_time_per_byte(const char *text, double *value, GError **error)
{
    const char *slash = strchr(text, '/');
    if (!slash || !(strcmp(slash, "/B") == 0 || IS_ANY(slash, "/byte")))
        return fc_parse_time(text, value, error);
    g_autofree char *time = g_strndup(text, (size_t)(slash - text));
    return fc_parse_time(time, value, error);
}

bool fc_parse_bandwidth(const char *text, double *value, GError **error)
{
    const char *whole_unit = split(text, value, "a bandwidth such as 400Gb/s or 50GB/s", error);
    if (!whole_unit)
        return false;
    const char *unit = whole_unit;
    *value *= take_prefix(&unit);
    bool abbreviated = IS_ANY(unit, "b/s", "bps");
    /* In "gb/s" or "GB/S" the writer did not mind letter case, so b or B proves nothing. */
    if (abbreviated && (strchr("mgt", *whole_unit) || unit[2] == 'S'))
        return fc_refuse(error,
                         "'%s' could be bits or bytes; write Gb/s, Gbps or Gbit/s for bits, and "
                         "GB/s or GBps for bytes",
                         text);
    if ((abbreviated && *unit == 'b') || IS_ANY(unit, "bit/s", "bits/s"))
        *value /= 8;
    else if (!abbreviated && !IS_ANY(unit, "byte/s", "bytes/s"))
        return fc_refuse(error,
                         "'%s' has no %sunit of bandwidth; write Gb/s for bits or GB/s for bytes",
                         text, *whole_unit ? "known " : "");
    return (*value >= 1e-3 && *value <= 1e30) ||
           fc_refuse(error, "'%s' is out of range; a bandwidth lies between 0.001 and 1e30 B/s",
                     text);
}

bool fc_parse_fraction(const char *text, double *value, GError **error)
{
    const char *unit = split(text, value, "a share such as 10%", error);
    if (!unit)
        return false;
    if (strcmp(unit, "%") == 0)
        *value /= 100;
    else if (*unit || *value > 1)
        return fc_refuse(error, "'%s' is not a share; write it as 10%% or as 0.1", text);
    return true;
}

bool fc_parse_ratio(const char *text, double *value, GError **error)
{
    const char *rest = split(text, value, "a ratio such as 2 or 2:1", error);
    double divisor = 1;
    if (!rest || (*rest == ':' && !fc_parse_number(rest + 1, &divisor, error)))
        return false;
    if ((*rest && *rest != ':') || *value == 0 || divisor == 0)
        return fc_refuse(error, "'%s' is not a ratio above zero; write it as 2 or 2:1", text);
    *value /= divisor;
    return true;
}

fc_label fc_format_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, count);
    fc_label label = {""};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

fc_label fc_format_size(uint64_t bytes)
{
    static const struct {
        const char *name;
        uint64_t bytes;
    } units[] = {{"TiB", 1ULL << 40}, {"TB", 1000000000000}, {"GiB", 1 << 30},
                 {"GB", 1000000000},  {"MiB", 1 << 20},      {"MB", 1000000},
                 {"KiB", 1 << 10},    {"kB", 1000},          {"B", 1}};
    size_t i = 0;
    while (units[i].bytes > 1 && (bytes == 0 || bytes % units[i].bytes))
        i++;
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%.30s %s",
               fc_format_count(bytes / units[i].bytes).text, units[i].name);
    return label;
}

/* Four significant digits in the largest of `units`, each 1000 times the last, that fits. */
static fc_label scaled(double value, const char *const *units, bool trim_zeros)
{
    for (; units[1] && value >= 999.95; units++)
        value /= 1000;
    const char *format = value >= 999.95 ? "%.0f" : trim_zeros ? "%.4g" : "%#.4g";
    fc_label label;
    g_ascii_formatd(label.text, sizeof label.text, format, value);
    g_strlcat(label.text, " ", sizeof label.text);
    g_strlcat(label.text, *units, sizeof label.text);
    return label;
}

static double in_two_digits(double value)
{
    double last_digit = pow(10, floor(log10(MAX(value, 10))) - 1);
    return round(value / last_digit) * last_digit;
}

fc_label fc_format_rough_count(double count)
{
    static const char *const units[] = {"million", "billion", "trillion", "quadrillion", NULL};
    count = in_two_digits(count);
    return count < 1e6 ? fc_format_count((uint64_t)count) : scaled(count / 1e6, units, true);
}

fc_label fc_format_rough_size(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", NULL};
    return scaled(in_two_digits(bytes), units, true);
}

fc_label fc_format_time(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    return scaled(seconds * 1e9, units, seconds == 0);
}

fc_label fc_format_time_range(double low_s, double high_s)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double ends[] = {low_s * 1e9, high_s * 1e9};
    size_t unit = 0;
    for (; unit + 1 < G_N_ELEMENTS(units) && ends[1] >= 999.5; unit++) {
        ends[0] /= 1000;
        ends[1] /= 1000;
    }
    char texts[2][16];
    for (int i = 0; i < 2; i++)
        g_ascii_formatd(texts[i], sizeof texts[i], ends[i] >= 99.95 ? "%.0f" : "%#.3g", ends[i]);
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%s to %s %s", texts[0], texts[1], units[unit]);
    return label;
}

fc_label fc_format_bandwidth(double rate)
{
    static const char *const units[] = {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s", NULL};
    return scaled(rate, units, rate == 0);
}

fc_label fc_format_link_rate(double rate)
{
    static const char *const units[] = {"b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", "Pb/s", NULL};
    return scaled(rate * 8, units, true);
}

fc_label fc_format_exact(double number)
{
    fc_label label;
    g_ascii_formatd(label.text, sizeof label.text, "%.15g", number);
    if (g_ascii_strtod(label.text, NULL) != number)
        g_ascii_formatd(label.text, sizeof label.text, "%.17g", number);
    return label;
}

fc_label fc_format_rate(double rate)
{
    if (rate >= 999.5 && rate < 0x1p63)
        return fc_format_count((uint64_t)llround(rate));
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%#.4g", rate);
    return label;
}

fc_label fc_format_money(double amount)
{
    if (amount >= 999.5)
        return fc_format_rate(amount);
    fc_label label;
    g_snprintf(label.text, sizeof label.text, "%.*f", amount == floor(amount) ? 0 : 2, amount);
    return label;
}
