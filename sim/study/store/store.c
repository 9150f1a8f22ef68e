/* A folder that keeps the worker's reply to each run. */
#include "sim/study/store/store.h"

#include <errno.h>

#include "base/text.h"
#include "sim/study/store/fingerprint.h"

enum { FORMAT_VERSION = 1 };

struct fc_store {
    char *folder;
    fc_fingerprinter *fingerprinter;
};

static bool write_json(const char *path, const json_t *document, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777)) {
        g_set_error(error, FC_ERROR, errno == ENOTDIR ? FC_ERROR_INPUT : FC_ERROR_SYSTEM,
                    "cannot make the folder %s: %s", folder, g_strerror(errno));
        return false;
    }
    g_autofree char *json = json_dumps(document, JSON_COMPACT);
    g_autoptr(GString) text = g_string_append_c(g_string_new(json), '\n');
    return fc_text_write(path, text, error);
}

static bool check_version(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "store.json", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_autoptr(json_t) label =
            json_pack("{sssi}", "format", "fabricast-store", "version", FORMAT_VERSION);
        return write_json(path, label, error);
    }
    g_autoptr(json_t) label = json_load_file(path, 0, NULL);
    double version = fc_json_get_number(label, "version");
    if (g_strcmp0(fc_json_get_text(label, "format"), "fabricast-store") != 0 || version < 1)
        return fc_refuse(error, "%s is not the label of a store; name another folder, or remove it",
                         path);
    if (version > FORMAT_VERSION)
        return fc_refuse(
            error,
            "%s: the store has version %g, and this release reads up to %d; upgrade Fabricast",
            path, version, FORMAT_VERSION);
    return true;
}

fc_store *fc_store_open(const char *folder, GError **error)
{
    if (!check_version(folder, error))
        return NULL;
    fc_store store = {g_strdup(folder), fc_fingerprinter_new()};
    return g_memdup2(&store, sizeof store);
}

void fc_store_close(fc_store *store)
{
    g_free(store->folder);
    fc_fingerprinter_free(store->fingerprinter);
    g_free(store);
}

char *fc_store_key(fc_store *store, const fc_value *platform, const fc_value *scenario,
                   GError **error)
{
    return fc_fingerprint(store->fingerprinter, platform, scenario, error);
}

static char *path_of(const fc_store *store, const char *key)
{
    return g_strdup_printf("%s/%.2s/%s.json", store->folder, key, key);
}

/* It covers the key too, so that a file under the wrong name is found out. */
static char *checksum_of(const char *key, const json_t *reply)
{
    g_autofree char *json = json_dumps(reply, JSON_COMPACT);
    g_autofree char *both = g_strconcat(key, json, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

json_t *fc_store_get(fc_diagnostics *diagnostics, const fc_store *store, const char *key)
{
    g_autofree char *path = path_of(store, key);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(json_t) record = json_load_file(path, 0, NULL);
    json_t *reply = json_object_get(record, "run");
    g_autofree char *checksum = reply ? checksum_of(key, reply) : NULL;
    if (reply && g_strcmp0(checksum, fc_json_get_text(record, "checksum")) == 0)
        return json_incref(reply);
    fc_warn(diagnostics, FC_NOWHERE, "%s is damaged, so its run is simulated again", path);
    return NULL;
}

bool fc_store_put(const fc_store *store, const char *key, const json_t *reply, GError **error)
{
    g_autoptr(json_t) run = json_pack("{sOsO}", "warnings", json_object_get(reply, "warnings"),
                                      "result", json_object_get(reply, "result"));
    g_autofree char *checksum = checksum_of(key, run), *path = path_of(store, key);
    g_autoptr(json_t) record =
        json_pack("{sisssO}", "version", FORMAT_VERSION, "checksum", checksum, "run", run);
    return fc_fingerprints_hold(store->fingerprinter, error) && write_json(path, record, error);
}
