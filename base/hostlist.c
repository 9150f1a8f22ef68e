/* Expands lists of host names in Slurm's notation. */
#include "base/hostlist.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

enum { MOST_NAMES = 1 << 20, LONGEST_NAME = 255, MOST_DIGITS = 9 };

typedef struct {
    GPtrArray *names;
    GString *prefix;
    const char *problem;
} expansion;

static void expand(expansion *self, const char *rest);

static void expand_range(expansion *self, const char *range, const char *rest)
{
    g_auto(GStrv) ends = g_strsplit(range, "-", 2);
    guint64 low = 0, high = 0;
    int digits = (int)strlen(ends[0]);
    if (digits > MOST_DIGITS || !g_ascii_string_to_unsigned(ends[0], 10, 0, INT_MAX, &low, NULL) ||
        !g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, low, INT_MAX, &high, NULL))
        self->problem = "has a bad range; write rising numbers, as in node[01-08,12]";
    else if (high - low >= MOST_NAMES)
        self->problem = "is above the limit of 2^20 names";
    size_t length = self->prefix->len;
    for (guint64 number = low; number <= high && !self->problem; number++) {
        g_string_append_printf(self->prefix, "%0*d", digits, (int)number);
        expand(self, rest);
        g_string_truncate(self->prefix, length);
    }
}

static void expand(expansion *self, const char *rest)
{
    size_t plain = strcspn(rest, "[]");
    g_string_append_len(self->prefix, rest, (gssize)plain);
    const char *close = strchr(rest + plain, ']');
    if (self->prefix->len > LONGEST_NAME) {
        self->problem = "has a name above the limit of 255 bytes";
    } else if (self->names->len >= MOST_NAMES) {
        self->problem = "is above the limit of 2^20 names";
    } else if (!rest[plain]) {
        g_ptr_array_add(self->names, g_strdup(self->prefix->str));
    } else if (!close || close <= rest + plain + 1) {
        self->problem = "has an empty or unmatched bracket; write it as node[01-08]";
    } else {
        g_autofree char *inside = g_strndup(rest + plain + 1, (size_t)(close - rest) - plain - 1);
        g_auto(GStrv) ranges = fc_text_words(inside, ", ");
        for (char **range = ranges; *range && !self->problem; range++)
            expand_range(self, *range, close + 1);
    }
}

void fc_hostlist_expand(fc_diagnostics *diagnostics, const char *list, fc_position at,
                        GPtrArray *names)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    expansion self = {names, prefix, NULL};
    for (const char *item = list; *(item += strspn(item, ", \t")) && !self.problem;) {
        size_t length = 0;
        for (bool inside = false; item[length] && (inside || !strchr(", \t", item[length]));
             length++)
            inside = item[length] == '[' || (inside && item[length] != ']');
        g_autofree char *pattern = g_strndup(item, length);
        g_string_truncate(prefix, 0);
        expand(&self, pattern);
        item += length;
    }
    if (self.problem)
        fc_fail(diagnostics, at, "the host list '%.100s' %s", list, self.problem);
}

/* The length of a name without its last number, or its whole length if that number is too long. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return length - stem > MOST_DIGITS ? length : stem;
}

static bool have_one_stem(const char *one, const char *other)
{
    size_t stem = stem_length(one);
    return one[stem] && stem == stem_length(other) && other[stem] && strncmp(one, other, stem) == 0;
}

/* Whether `other` has the next number, in as many digits. */
static bool follows(const char *one, const char *other)
{
    size_t stem = stem_length(one);
    return strlen(one) == strlen(other) &&
           g_ascii_strtoull(one + stem, NULL, 10) + 1 == g_ascii_strtoull(other + stem, NULL, 10);
}

char *fc_hostlist_compress(const GPtrArray *names)
{
    GString *list = g_string_new(NULL);
    char **name = (char **)names->pdata;
    for (guint first = 0, end = 1; first < names->len; first = end++) {
        while (end < names->len && have_one_stem(name[first], name[end]))
            end++;
        size_t stem = end - first > 1 ? stem_length(name[first]) : strlen(name[first]);
        g_string_append_len(g_string_append(list, first ? "," : ""), name[first], (gssize)stem);
        for (guint i = first; end - first > 1 && i < end; i++) {
            bool continues = i > first && follows(name[i - 1], name[i]);
            if (!continues || i + 1 == end || !follows(name[i], name[i + 1]))
                g_string_append_printf(list, "%c%s",
                                       i == first  ? '['
                                       : continues ? '-'
                                                   : ',',
                                       name[i] + stem);
        }
        g_string_append(list, end - first > 1 ? "]" : "");
    }
    return g_string_free(list, FALSE);
}
