/* Finds the rules of a platform's library, and the parameters that belong to it. */
#include "models/platform/library.h"

#include <string.h>

#include "base/catalogue.h"
#include "base/names.h"
#include "models/platform/override.h"

#define LIBRARY_KEYS                                                                               \
    "preset rules_file family defaults rules fallbacks terms description source version"
#define USUAL_MPI "openmpi-4.1"
#define USUAL_NCCL "nccl-2.23"

typedef struct {
    const char *family; /* NULL when the text names no release */
    int major, minor;   /* -1 where it gives none */
} release;

/* Compiled once, since every read of a platform matches it against the whole catalogue. */
static void *compile_release_pattern(void *unused G_GNUC_UNUSED)
{
    return g_regex_new("^(open[-_ ]?mpi|ompi|mpich|mpi|[nr]ccl)(?:[-_ "
                       "/]?v?(\\d{1,4})(?:\\.(\\d{1,4})(?:\\.\\d[-+.\\w]*)?)?)?$",
                       G_REGEX_CASELESS, 0, NULL);
}

static release release_of(const char *text)
{
    static GOnce compiled = G_ONCE_INIT;
    const GRegex *pattern = g_once(&compiled, compile_release_pattern, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_utf8_validate(text, -1, NULL) || !g_regex_match(pattern, text, 0, &match))
        return (release){NULL, -1, -1};
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    guint count = g_strv_length(parts);
    const char *family = strcasestr(text, "ccl")     ? "nccl"
                         : strcasestr(text, "mpich") ? "mpich"
                         : strlen(parts[1]) == 3     ? "mpi"
                                                     : "openmpi";
    return (release){family, count > 2 ? (int)g_ascii_strtoll(parts[2], NULL, 10) : -1,
                     count > 3 ? (int)g_ascii_strtoll(parts[3], NULL, 10) : -1};
}

/* Orders releases. One that is not given in full counts as the latest that it could be. */
static int age_of(release one)
{
    return one.major < 0 ? INT_MAX : one.major * 10000 + (one.minor < 0 ? 9999 : one.minor);
}

/* The catalogue's rules for a release are those of the latest one that is not after it. */
static fc_value *find_release(fc_diagnostics *diagnostics, const fc_value *name, char **label)
{
    release asked = release_of(name->text), best = {0}, latest = {0};
    g_auto(GStrv) files = fc_catalogue_names(FC_LIBRARY_FOLDER);
    const char *family = strcmp(asked.family, "mpi") ? asked.family : "openmpi", *file = NULL;
    for (char **candidate = files; *candidate; candidate++) {
        release known = release_of(*candidate);
        if (g_strcmp0(known.family, family))
            continue;
        latest = age_of(known) > age_of(latest) ? known : latest;
        if (age_of(known) <= age_of(asked) && age_of(known) > age_of(best)) {
            best = known;
            file = *candidate;
        }
    }
    if (!file) {
        fc_fail(diagnostics, name->at,
                "%s is older than any release whose rules are known; 'fabricast list "
                "libraries' has them",
                name->text);
        return NULL;
    }
    bool later =
        asked.major > latest.major || (asked.major == latest.major && asked.minor > latest.minor);
    if (later)
        fc_warn(diagnostics, name->at, "the rules of %s are not known, so those of %s are used",
                name->text, file);
    *label = asked.minor < 0 || later
                 ? g_strdup(file)
                 : g_strdup_printf("%s-%d.%d", family, asked.major, asked.minor);
    return fc_value_scalar(file, name->at);
}

static bool is_rules_file(const fc_value *name)
{
    g_autofree char *path = fc_value_path(name);
    return !g_regex_match_simple("\\.ya?ml$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static fc_value *read_rules(fc_diagnostics *diagnostics, const fc_value *value, char **label)
{
    const fc_value *name = fc_read_named(diagnostics, value, "library", LIBRARY_KEYS);
    g_autoptr(fc_value) given = value->keys ? fc_value_ref(value) : fc_value_new(FC_MAP, value->at);
    fc_value_set(&given, FC_BASE_KEY, NULL);
    g_autoptr(fc_value) usual = fc_value_scalar(USUAL_MPI, value->at);
    bool is_file = name && !release_of(name->text).family && is_rules_file(name);
    if (is_file)
        fc_value_set(&given, "rules_file", name);
    name = is_file || !name ? usual : name;
    g_autoptr(fc_value) preset =
        release_of(name->text).family ? find_release(diagnostics, name, label) : fc_value_ref(name);
    fc_value_set(&given, "preset", preset);
    fc_value *rules = fc_is_ok(diagnostics) ? fc_catalogue_expand(diagnostics, FC_LIBRARY_FOLDER,
                                                                  given, "library", LIBRARY_KEYS)
                                            : NULL;
    fc_read_version(diagnostics, rules);
    const fc_value *file = fc_read_scalar(diagnostics, rules, "rules_file");
    if (file || !*label) {
        g_free(*label);
        *label = g_path_get_basename((file ? file : name)->text);
    }
    if (file)
        fc_rules_file_apply(diagnostics, file, &rules);
    return rules;
}

static bool is_none(const fc_value *value)
{
    return !value || (value->text && fc_name_equal(value->text, "none"));
}

static bool sets_mpi_apart(const fc_value *entries)
{
    for (guint i = 0; entries && entries->keys && i < fc_value_count(entries); i++) {
        const fc_value *entry = fc_value_item(entries, i);
        if (fc_value_get(entry, "nodes") || fc_value_get(entry, "network") ||
            fc_value_get(entry, "buffers"))
            return true;
    }
    return false;
}

static fc_nccl_hold read_hold(fc_diagnostics *diagnostics, const fc_value *map)
{
    return (fc_nccl_hold){{fc_read_quantity(diagnostics, map, "nic_Bps", fc_parse_number, 0),
                           fc_read_quantity(diagnostics, map, "internal_Bps", fc_parse_number, 0),
                           fc_read_bool(diagnostics, map, "has_nvlink", false)},
                          fc_read_bool(diagnostics, map, "includes_channels", false)};
}

void fc_library_read(fc_diagnostics *diagnostics, const fc_value *platform, fc_library *library)
{
    const fc_value *value = fc_value_get(platform, "library");
    if (!is_none(value)) {
        char *name = NULL;
        fc_value *rules = read_rules(diagnostics, value, &name);
        bool is_nccl = fc_read_choice(diagnostics, rules, "family", "mpi nccl", 0);
        library->kind = is_nccl ? FC_NCCL : FC_MPI;
        *(is_nccl ? &library->nccl : &library->mpi) = rules;
        *(is_nccl ? &library->nccl_name : &library->mpi_name) = name;
    }
    g_autoptr(fc_value) mpi = fc_value_scalar(USUAL_MPI, FC_NOWHERE);
    g_autoptr(fc_value) nccl = fc_value_scalar(USUAL_NCCL, FC_NOWHERE);
    if (!library->mpi_name)
        library->mpi = read_rules(diagnostics, mpi, &library->mpi_name);
    if (!library->nccl_name)
        library->nccl = read_rules(diagnostics, nccl, &library->nccl_name);
    library->nccl_latency_factor = 1;
    library->lacks_mpi_settings =
        library->kind == FC_NCCL && sets_mpi_apart(fc_value_get(platform, "libraries"));
    library->nccl_costs = fc_value_ref(fc_value_get(platform, "nccl"));
    const fc_value *hold = fc_value_get(library->nccl_costs, FC_NCCL_HOLD_KEY);
    library->nccl_hold = read_hold(diagnostics, hold);
    if (hold)
        fc_value_set(&library->nccl_costs, FC_NCCL_HOLD_KEY, NULL);
    fc_read_keys(diagnostics, library->nccl_costs, "nccl", FC_NCCL_COST_KEYS " fitted_on");
}

void fc_library_clear(fc_library *library)
{
    fc_value_unref(library->mpi);
    fc_value_unref(library->nccl);
    fc_value_unref(library->nccl_costs);
    g_free(library->mpi_name);
    g_free(library->nccl_name);
}

static release release_of_value(const fc_value *value)
{
    const fc_value *name = value && value->keys ? fc_value_get(value, "preset") : value;
    name = name ? name : fc_value_get(value, FC_BASE_KEY);
    release found = release_of(name ? name->text : NULL);
    found.family = found.family || is_none(value) ? found.family : "openmpi";
    return found;
}

/* Whether all that `general` says of a library is true of `special`. */
static bool covers(release general, release special)
{
    if (!general.family || !special.family)
        return false;
    bool same_family = !strcmp(general.family, special.family) ||
                       (!strcmp(general.family, "mpi") && strcmp(special.family, "nccl") != 0);
    return same_family && (general.major < 0 || general.major == special.major) &&
           (general.minor < 0 || general.minor == special.minor);
}

bool fc_library_covers(const char *entry, const char *name)
{
    return covers(release_of(entry), release_of(name));
}

bool fc_library_applies(const char *entry, const fc_value *library)
{
    return covers(release_of(entry), release_of_value(library));
}

/* NCCL cannot use host buffers, so those are left to MPI. */
fc_value *fc_library_settle(const fc_value *platform, const fc_value *own)
{
    const fc_value *asked = fc_value_get(platform, "library"),
                   *buffers = fc_value_get(platform, "buffers"),
                   *entries = fc_value_get(platform, "libraries");
    g_autoptr(fc_value) mpi = fc_value_scalar("mpi", platform->at);
    if (buffers && buffers->text && fc_name_equal(buffers->text, "host") &&
        !g_strcmp0(release_of_value(asked).family, "nccl"))
        asked = mpi;
    release wanted = release_of(asked ? asked->text : NULL);
    if (!wanted.family || wanted.major >= 0)
        return fc_value_ref(asked);
    if (covers(wanted, release_of_value(own)))
        return fc_value_ref(own);
    for (guint i = 0; entries && entries->keys && i < fc_value_count(entries); i++)
        if (covers(wanted, release_of(fc_value_key(entries, i)->text)))
            return fc_value_ref(fc_value_key(entries, i));
    return fc_value_ref(asked);
}

void fc_library_overlay(fc_diagnostics *diagnostics, fc_value **platform, const fc_value *library,
                        const fc_value *buffers)
{
    g_autoptr(fc_value) entries = fc_value_ref(fc_value_get(*platform, "libraries"));
    if (entries && !entries->keys)
        fc_fail(diagnostics, entries->at,
                "libraries maps names to settings, as in 'nccl: {buffers: device}'");
    for (guint i = 0; i < fc_value_count(entries) && fc_is_ok(diagnostics); i++) {
        const fc_value *name = fc_value_key(entries, i), *entry = fc_value_item(entries, i);
        if (!release_of(name->text).family)
            fc_fail_unknown(diagnostics, name, "library", "mpi openmpi mpich nccl");
        if (fc_read_keys(diagnostics, entry, "a library's settings",
                         "nodes network nccl buffers") &&
            fc_library_applies(name->text, library))
            fc_override_with_entry(diagnostics, entry, buffers, platform);
    }
}
