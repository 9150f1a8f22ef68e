/* A digest of all that determines a run. Any scalar of the input may be a path, so if a file of
 * that name exists, its content is added, and so are the files that it names in turn. A file that
 * is added needlessly costs only a repeated run when it changes. */
#include "sim/study/store/fingerprint.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/catalogue.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/yaml.h"
#include "models/workload/workload.h"

/* These keys change no simulated time, and are left out. */
#define LABEL_KEYS "name description source calibration prices target baseline"

typedef struct {
    struct stat status;
    char *digest; /* NULL while the files that it names are being read */
} file;

struct fc_fingerprinter {
    GHashTable *files; /* by their whole paths */
    char *simulator;
    GError *error;
};

static void free_file(void *one)
{
    g_free(((file *)one)->digest);
    g_free(one);
}

fc_fingerprinter *fc_fingerprinter_new(void)
{
    fc_fingerprinter *self = g_new0(fc_fingerprinter, 1);
    self->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
    return self;
}

void fc_fingerprinter_free(fc_fingerprinter *self)
{
    g_hash_table_unref(self->files);
    g_free(self->simulator);
    g_clear_error(&self->error);
    g_free(self);
}

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void add_bytes(fc_fingerprinter *self, GChecksum *sum, const char *path)
{
    FILE *stream = fopen(path, "rbe");
    guchar chunk[1 << 14];
    for (size_t count; stream && (count = fread(chunk, 1, sizeof chunk, stream)) > 0;)
        g_checksum_update(sum, chunk, (gssize)count);
    if ((!stream || ferror(stream)) && !self->error)
        self->error = g_error_new(FC_ERROR, FC_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    if (stream)
        (void)fclose(stream);
}

static void add_tree(fc_fingerprinter *self, GChecksum *sum, const fc_value *tree);

/* A file's path does not count, only its content and that of the files that it names. */
static void add_file(fc_fingerprinter *self, GChecksum *sum, const char *path, bool may_be_yaml)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    file *known = g_hash_table_lookup(self->files, whole);
    struct stat status;
    if (!known && (stat(path, &status) || S_ISDIR(status.st_mode)))
        return;
    if (!known && !S_ISREG(status.st_mode)) {
        if (!self->error)
            (void)fc_refuse(&self->error,
                            "a store cannot tell whether %s has changed; give a regular file",
                            path);
        return;
    }
    if (!known) {
        known = g_memdup2(&(file){status, NULL}, sizeof *known);
        g_hash_table_insert(self->files, g_strdup(whole), known);
        g_autoptr(GChecksum) own = g_checksum_new(G_CHECKSUM_SHA256);
        add_bytes(self, own, path);
        g_auto(fc_diagnostics) quiet = {0};
        g_autoptr(fc_value) tree = may_be_yaml ? fc_yaml_load(&quiet, path) : NULL;
        if (tree && tree->keys)
            add_tree(self, own, tree);
        known->digest = g_strdup(g_checksum_get_string(own));
    }
    add_text(sum, known->digest ? known->digest : "");
}

static void add_named(fc_fingerprinter *self, GChecksum *sum, const char *key, const fc_value *word)
{
    g_autofree char *path = fc_value_path(word);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if ((*kind)->file_set_key && fc_name_equal(key, (*kind)->file_set_key)) {
            g_auto(GStrv) files = (*kind)->list_file_set(path);
            for (char **one = files; *one; one++)
                add_file(self, sum, *one, false);
            return;
        }
    add_file(self, sum, path, true);
}

/* A link may give a cost both as LogGP's letter and by its own key, and then the one from a flag
 * wins. So beside and below `loggp`, the digest also records which values came from flags. */
static void add_value(fc_fingerprinter *self, GChecksum *sum, const char *key,
                      const fc_value *value, bool marks_flags)
{
    add_text(sum, value->text   ? (marks_flags && !value->at.line ? "flag" : "text")
                  : value->keys ? "{"
                                : "[");
    if (value->text) {
        add_text(sum, value->text);
        add_named(self, sum, key, value);
        return;
    }
    for (guint i = 0; i < fc_value_count(value); i++) {
        const char *own = value->keys ? fc_value_key(value, i)->text : key;
        add_text(sum, own);
        add_value(self, sum, own, fc_value_item(value, i),
                  marks_flags || fc_value_get(value, "loggp"));
    }
    add_text(sum, "end");
}

static void add_tree(fc_fingerprinter *self, GChecksum *sum, const fc_value *tree)
{
    for (guint i = 0; i < fc_value_count(tree); i++) {
        const char *key = fc_value_key(tree, i)->text;
        if (fc_name_index(key, LABEL_KEYS) >= 0)
            continue;
        add_text(sum, key);
        add_value(self, sum, key, fc_value_item(tree, i), fc_value_get(tree, "loggp"));
    }
    add_text(sum, "end");
}

static void add_folders(fc_fingerprinter *self, GChecksum *sum, const char *names)
{
    g_auto(GStrv) folders = g_strsplit(names, " ", -1);
    for (char **name = folders; *name; name++) {
        g_autofree char *folder = fc_catalogue_folder(*name);
        g_auto(GStrv) paths = fc_folder_files(folder);
        for (char **path = paths; *path; path++) {
            add_text(sum, *path + strlen(folder));
            add_file(self, sum, *path, false);
        }
    }
}

/* The worker and all presets. A run names a preset only by a word such as "ndr", while the whole of
 * its platform and scenario is in its own trees. */
static char *digest_simulator(fc_fingerprinter *self)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *worker = fc_installed_helper("fabricast-worker");
    add_file(self, sum, worker, false);
    add_folders(self, sum,
                FC_LINK_FOLDER " " FC_TRANSPORT_FOLDER " " FC_DEVICE_FOLDER " " FC_LIBRARY_FOLDER
                               " " FC_TYPICAL_FOLDER);
    for (const fc_workload_kind *const *kind = fc_workload_kinds; *kind; kind++)
        if ((*kind)->preset_folders)
            add_folders(self, sum, (*kind)->preset_folders);
    return g_strdup(g_checksum_get_string(sum));
}

char *fc_fingerprint(fc_fingerprinter *self, const fc_value *platform, const fc_value *scenario,
                     GError **error)
{
    if (!self->simulator)
        self->simulator = digest_simulator(self);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(sum, self->simulator);
    add_tree(self, sum, platform);
    add_tree(self, sum, scenario);
    if (!self->error)
        return g_strdup(g_checksum_get_string(sum));
    g_propagate_error(error, g_error_copy(self->error));
    return NULL;
}

bool fc_fingerprints_hold(const fc_fingerprinter *self, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, self->files);
    for (void *path, *one; g_hash_table_iter_next(&files, &path, &one);) {
        const struct stat *then = &((file *)one)->status;
        struct stat now;
        if (stat(path, &now) || now.st_size != then->st_size ||
            now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
            return fc_refuse(error, "%s changed during the study; run it again", (char *)path);
    }
    return true;
}
