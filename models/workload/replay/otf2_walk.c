/* Reads the events of an OTF2 archive, one rank after another. */
#include "models/workload/replay/otf2_walk.h"

#include <string.h>

#include "models/workload/replay/trace.h"

/* A location's own definitions map its references to the global ones, and its clock to the common
 * one. */
static void read_location(fc_walk *self, OTF2_LocationRef location, bool has_definitions)
{
    OTF2_Reader *otf2 = self->archive->otf2;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(otf2, location);
    OTF2_DefReader *definitions = has_definitions ? OTF2_Reader_GetDefReader(otf2, location) : NULL;
    uint64_t count = 0;
    if (definitions) {
        fc_archive_check(self->archive,
                         OTF2_Reader_ReadAllLocalDefinitions(otf2, definitions, &count));
        OTF2_Reader_CloseDefReader(otf2, definitions);
    }
    if (!fc_archive_check(self->archive, events ? OTF2_SUCCESS : OTF2_ERROR_ENOENT))
        return;
    fc_walk_listen(self, events);
    fc_archive_check(self->archive, OTF2_Reader_ReadAllLocalEvents(otf2, events, &count));
    OTF2_Reader_CloseEvtReader(otf2, events);
}

static void check_completeness(const fc_walk *self)
{
    const fc_archive *archive = self->archive;
    if (self->uncompleted && !self->completed)
        fc_fail(archive->diagnostics, FC_NOWHERE,
                "%s: the trace records %s non-blocking receives and none of their "
                "completions, which name the sender (EZTrace leaves them out); record it "
                "with libfabricast-record.so or Score-P",
                archive->anchor, fc_format_count(self->uncompleted).text);
    else if (self->uncompleted)
        fc_warn(archive->diagnostics, FC_NOWHERE,
                "%s: %s non-blocking receives or collectives never complete, and are left out",
                archive->anchor, fc_format_count(self->uncompleted).text);
    char *creator = NULL;
    OTF2_Reader_GetCreator(archive->otf2, &creator);
    if (self->has_collectives && fc_is_ok(archive->diagnostics) &&
        !(creator && (strstr(creator, "Score-P") || strstr(creator, "Fabricast"))))
        fc_warn(archive->diagnostics, FC_NOWHERE,
                "%s: the sizes of collectives are read as Score-P counts them, and another "
                "tool wrote this trace",
                archive->anchor);
    free(creator);
}

static GArray *walk_all(fc_archive *archive, fc_trace_buffer *buffer)
{
    g_autoptr(GArray) locations = g_array_append_vals(g_array_copy(archive->ranks),
                                                      archive->others->data, archive->others->len);
    for (guint i = 0; i < locations->len; i++)
        OTF2_Reader_SelectLocation(archive->otf2, g_array_index(locations, uint64_t, i));
    bool has_definitions = OTF2_Reader_OpenDefFiles(archive->otf2) == OTF2_SUCCESS;
    fc_archive_check(archive, OTF2_Reader_OpenEvtFiles(archive->otf2));
    g_autoptr(GPtrArray) communicators =
        buffer ? g_ptr_array_ref(fc_trace_buffer_source(buffer)->communicators)
               : fc_communicators_new(1);
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          open = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GArray) blocking = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *times = g_array_new(FALSE, FALSE, sizeof(fc_recorded));
    fc_walk self = {0};
    for (guint i = 0; i < locations->len && fc_is_ok(archive->diagnostics); i++) {
        self = (fc_walk){archive,
                         buffer,
                         communicators,
                         known,
                         self.uncompleted,
                         self.completed,
                         self.has_collectives,
                         .rank = i < archive->ranks->len ? (int)i : -1,
                         .open_requests = open,
                         .blocking = blocking};
        g_hash_table_remove_all(open);
        read_location(&self, g_array_index(locations, uint64_t, i), has_definitions);
        if (self.rank >= 0)
            fc_walk_end_rank(&self, times);
    }
    if (self.archive && fc_is_ok(archive->diagnostics))
        check_completeness(&self);
    return times;
}

fc_source *fc_otf2_read(fc_diagnostics *diagnostics, const char *anchor)
{
    g_autoptr(fc_archive) archive = fc_archive_open(diagnostics, anchor);
    fc_trace_buffer *buffer =
        archive ? fc_trace_buffer_new(diagnostics, (int)archive->ranks->len,
                                      g_strdupv((char *[]){(char *)anchor, NULL}), "event")
                : NULL;
    if (!buffer)
        return NULL;
    g_array_unref(walk_all(archive, buffer));
    return fc_trace_buffer_rewind(buffer);
}

GArray *fc_otf2_times(fc_diagnostics *diagnostics, const char *anchor)
{
    g_autoptr(fc_archive) archive = fc_archive_open(diagnostics, anchor);
    g_autoptr(GArray) times = archive ? walk_all(archive, NULL) : NULL;
    return fc_is_ok(diagnostics) ? g_steal_pointer(&times) : NULL;
}
