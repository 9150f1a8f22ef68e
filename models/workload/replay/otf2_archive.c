/* Opens an OTF2 archive and reads its global definitions. */
#include "models/workload/replay/otf2_archive.h"

#include <string.h>

#include "base/limits.h"
#include "models/workload/replay/trace.h"

#define KEY GUINT_TO_POINTER

typedef struct {
    OTF2_GroupFlag flags;
    int size; /* -1 for MPI_COMM_SELF */
    uint64_t members[];
} group;

char *fc_otf2_anchor(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_str_has_suffix(path, ".otf2") ? g_strdup(path) : NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".otf2"))
            return g_build_filename(path, name, NULL);
    return NULL;
}

bool fc_archive_check(const fc_archive *self, OTF2_ErrorCode status)
{
    if (status != OTF2_SUCCESS)
        fc_fail(
            self->diagnostics, FC_NOWHERE,
            "%s: the archive cannot be read (%s); is it whole, with its .def file and its folder?",
            self->anchor, OTF2_Error_GetDescription(status));
    return fc_is_ok(self->diagnostics);
}

static OTF2_CallbackCode on_clock(void *self, uint64_t resolution, uint64_t offset G_GNUC_UNUSED,
                                  uint64_t length G_GNUC_UNUSED, uint64_t date G_GNUC_UNUSED)
{
    ((fc_archive *)self)->ticks_per_s = (double)resolution;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *self, OTF2_StringRef reference, const char *text)
{
    if (g_str_has_prefix(text, "MPI") &&
        !g_hash_table_contains(((fc_archive *)self)->strings, KEY(reference)))
        g_hash_table_insert(((fc_archive *)self)->strings, KEY(reference), g_strdup(text));
    return OTF2_CALLBACK_SUCCESS;
}

/* Goes by the region's name, since not every tool marks which regions are MPI's. */
static fc_region_kind kind_of(const char *name)
{
    static const char *const patterns[] = {
        [FC_REGION_BUFFERS] = "^MPI_(B|Ib)send$",
        [FC_REGION_SYNCHRONISES] = "^MPI_(S|Is)send$",
        [FC_REGION_PROBES] = "^MPI_(P|Mp)robe$",
        [FC_REGION_WAITS] = "^MPI_(Wait|Test|Iprobe|Improbe)",
        [FC_REGION_INIT] = "^MPI_Init(_thread)?$",
        [FC_REGION_FINALIZE] = "^MPI_Finalize$",
        [FC_REGION_UNSUPPORTED] = ("^MPI(_Win_(create|allocate|create_dynamic)$|_R?(Put|Get|"
                                   "Accumulate)$|_I?[Nn]eighbor_| call that is not recorded)")};
    for (int kind = FC_REGION_BUFFERS; kind <= FC_REGION_UNSUPPORTED; kind++)
        if (g_regex_match_simple(patterns[kind], name, G_REGEX_RAW, 0))
            return kind;
    return g_str_has_prefix(name, "MPI_") ? FC_REGION_MPI : FC_REGION_USER;
}

static OTF2_CallbackCode
on_region(void *context, OTF2_RegionRef reference, OTF2_StringRef name,
          OTF2_StringRef canonical G_GNUC_UNUSED, OTF2_StringRef description G_GNUC_UNUSED,
          OTF2_RegionRole role G_GNUC_UNUSED, OTF2_Paradigm paradigm G_GNUC_UNUSED,
          OTF2_RegionFlag flags G_GNUC_UNUSED, OTF2_StringRef file G_GNUC_UNUSED,
          uint32_t first_line G_GNUC_UNUSED, uint32_t last_line G_GNUC_UNUSED)
{
    fc_archive *self = context;
    const char *text = g_hash_table_lookup(self->strings, KEY(name));
    if (text && kind_of(text) != FC_REGION_USER)
        g_hash_table_insert(self->regions, KEY(reference),
                            g_memdup2(&(fc_region){kind_of(text), text}, sizeof(fc_region)));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_process(void *self, OTF2_LocationGroupRef reference,
                                    OTF2_StringRef name G_GNUC_UNUSED,
                                    OTF2_LocationGroupType type G_GNUC_UNUSED,
                                    OTF2_SystemTreeNodeRef parent,
                                    OTF2_LocationGroupRef creator G_GNUC_UNUSED)
{
    g_hash_table_insert(((fc_archive *)self)->parents, KEY(reference), KEY(parent));
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef reference,
                                     OTF2_StringRef name G_GNUC_UNUSED, OTF2_LocationType type,
                                     uint64_t events, OTF2_LocationGroupRef process)
{
    fc_archive *self = context;
    g_hash_table_insert(self->processes, GSIZE_TO_POINTER(reference), KEY(process));
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD && events)
        g_array_append_val(self->others, reference);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef reference,
                                  OTF2_StringRef name G_GNUC_UNUSED, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count,
                                  const uint64_t *members)
{
    fc_archive *self = context;
    /* Score-P defines its own paradigms, with OTF2's numbers. */
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && self->ranks->len == 0)
        g_array_append_vals(self->ranks, members, count);
    if (type != OTF2_GROUP_TYPE_COMM_GROUP && type != OTF2_GROUP_TYPE_COMM_SELF)
        return OTF2_CALLBACK_SUCCESS;
    group *own = g_malloc(sizeof *own + count * sizeof *members);
    *own = (group){flags, type == OTF2_GROUP_TYPE_COMM_SELF ? -1 : (int)count};
    for (uint32_t i = 0; i < count; i++)
        own->members[i] = members[i];
    g_hash_table_insert(self->groups, KEY(reference), own);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *self, OTF2_CommRef reference,
                                         OTF2_StringRef name G_GNUC_UNUSED, OTF2_GroupRef members,
                                         OTF2_CommRef parent G_GNUC_UNUSED,
                                         OTF2_CommFlag flags G_GNUC_UNUSED)
{
    g_hash_table_insert(((fc_archive *)self)->communicator_groups, KEY(reference), KEY(members));
    return OTF2_CALLBACK_SUCCESS;
}

fc_communicator *fc_archive_communicator(const fc_archive *self, OTF2_CommRef reference, int rank,
                                         bool *has_global_ranks)
{
    void *number = NULL;
    const group *own =
        g_hash_table_lookup_extended(self->communicator_groups, KEY(reference), NULL, &number)
            ? g_hash_table_lookup(self->groups, number)
            : NULL;
    if (!own || own->size == 0)
        return NULL;
    int size = ABS(own->size);
    g_autofree int *members = g_new(int, size);
    for (int i = 0; i < size; i++) {
        if (own->size > 0 && own->members[i] >= self->ranks->len)
            return NULL;
        members[i] = own->size > 0 ? (int)own->members[i] : rank;
    }
    *has_global_ranks = own->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
    return fc_communicator_new(size, g_steal_pointer(&members), reference);
}

static void read_definitions(fc_archive *self)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(self->otf2);
    if (!fc_archive_check(self, definitions ? OTF2_SUCCESS : OTF2_ERROR_ENOENT))
        return;
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
    OTF2_Reader_RegisterGlobalDefCallbacks(self->otf2, definitions, callbacks, self);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    uint64_t count = 0;
    fc_archive_check(self, OTF2_Reader_ReadAllGlobalDefinitions(self->otf2, definitions, &count));
    OTF2_Reader_CloseGlobalDefReader(self->otf2, definitions);
}

/* Counts the ranks' nodes, and leaves in `others` the threads that are not a rank's first thread.
 */
static void sort_locations(fc_archive *self)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL),
                          ranks = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < self->ranks->len; i++) {
        void *location = GSIZE_TO_POINTER(g_array_index(self->ranks, uint64_t, i));
        g_hash_table_add(ranks, location);
        g_hash_table_add(nodes, g_hash_table_lookup(
                                    self->parents, g_hash_table_lookup(self->processes, location)));
    }
    self->nodes = (int)g_hash_table_size(nodes);
    for (guint i = self->others->len; i-- > 0;)
        if (g_hash_table_contains(ranks,
                                  GSIZE_TO_POINTER(g_array_index(self->others, uint64_t, i))))
            g_array_remove_index_fast(self->others, i);
}

static OTF2_ErrorCode keep_quiet(void *context G_GNUC_UNUSED, const char *file G_GNUC_UNUSED,
                                 uint64_t line G_GNUC_UNUSED, const char *function G_GNUC_UNUSED,
                                 OTF2_ErrorCode status, const char *format G_GNUC_UNUSED,
                                 va_list arguments G_GNUC_UNUSED)
{
    return status;
}

fc_archive *fc_archive_open(fc_diagnostics *diagnostics, const char *anchor)
{
    OTF2_Error_RegisterCallback(keep_quiet, NULL);
    g_autoptr(fc_archive) self = g_new(fc_archive, 1);
    *self = (fc_archive){.diagnostics = diagnostics,
                         .anchor = anchor,
                         .otf2 = OTF2_Reader_Open(anchor),
                         .ranks = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .others = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .strings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .regions = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .groups = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                         .communicator_groups = g_hash_table_new(NULL, NULL),
                         .parents = g_hash_table_new(NULL, NULL),
                         .processes = g_hash_table_new(NULL, NULL)};
    if (!self->otf2)
        fc_fail(diagnostics, FC_NOWHERE, "%s: %s", anchor,
                g_file_test(anchor, G_FILE_TEST_EXISTS)
                    ? "this is no anchor file of an OTF2 archive"
                    : "there is no such file");
    else if (fc_archive_check(self, OTF2_Reader_SetSerialCollectiveCallbacks(self->otf2)))
        read_definitions(self);
    if (self->ranks->len == 0 || self->ticks_per_s == 0)
        fc_fail(diagnostics, FC_NOWHERE,
                "%s: the archive defines no MPI ranks or no clock; record an MPI program, "
                "with MPI tracing on",
                anchor);
    else if (self->ranks->len > FC_MAX_SCRIPT_RANKS)
        fc_fail(diagnostics, FC_NOWHERE, "%s: the trace is above the limit of 2^20 ranks", anchor);
    if (!fc_is_ok(diagnostics))
        return NULL;
    sort_locations(self);
    return g_steal_pointer(&self);
}

void fc_archive_free(fc_archive *self)
{
    if (self->otf2)
        OTF2_Reader_Close(self->otf2);
    g_array_unref(self->ranks);
    g_array_unref(self->others);
    GHashTable *tables[] = {self->strings, self->regions,  self->groups, self->communicator_groups,
                            self->parents, self->processes};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_free(self);
}

int fc_otf2_ranks(fc_diagnostics *diagnostics, const char *anchor, int *nodes)
{
    g_autoptr(fc_archive) archive = fc_archive_open(diagnostics, anchor);
    *nodes = archive ? archive->nodes : 0;
    return archive ? (int)archive->ranks->len : 0;
}
