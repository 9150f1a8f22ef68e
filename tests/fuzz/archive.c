/* Writes an OTF2 archive from a short text. */
#include "tests/fuzz/archive.h"

#include <glib/gstdio.h>
#include <otf2/otf2.h>

#include "base/text.h"

enum { LOCATIONS = 4, MOST_NUMBERS = 8, TICKS_PER_S = 1000000 };

typedef struct {
    OTF2_GlobalDefWriter *definitions;
    OTF2_EvtWriter *events[LOCATIONS];
    OTF2_TimeStamp clocks[LOCATIONS];
    uint32_t location, regions, groups, communicators;
} writing;

static void define_group(writing *self, const char *verb, const uint64_t *members, uint32_t count)
{
    OTF2_GroupType type = g_str_equal(verb, "ranks")  ? OTF2_GROUP_TYPE_COMM_LOCATIONS
                          : g_str_equal(verb, "self") ? OTF2_GROUP_TYPE_COMM_SELF
                                                      : OTF2_GROUP_TYPE_COMM_GROUP;
    OTF2_GlobalDefWriter_WriteGroup(self->definitions, self->groups, 0, type, OTF2_PARADIGM_MPI,
                                    g_str_equal(verb, "global") ? OTF2_GROUP_FLAG_GLOBAL_MEMBERS
                                                                : OTF2_GROUP_FLAG_NONE,
                                    count, members);
    if (type != OTF2_GROUP_TYPE_COMM_LOCATIONS)
        OTF2_GlobalDefWriter_WriteComm(self->definitions, self->communicators++, 0, self->groups,
                                       OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    self->groups++;
}

static void enter(writing *self, const char *name)
{
    uint32_t region = ++self->regions;
    OTF2_GlobalDefWriter_WriteString(self->definitions, region, name);
    OTF2_GlobalDefWriter_WriteRegion(self->definitions, region, region, region, 0,
                                     OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI,
                                     OTF2_REGION_FLAG_NONE, 0, 0, 0);
    OTF2_EvtWriter_Enter(self->events[self->location], NULL, self->clocks[self->location], region);
}

static void write_event(const writing *self, const char *verb, const uint64_t *n)
{
    OTF2_EvtWriter *out = self->events[self->location];
    OTF2_TimeStamp time = self->clocks[self->location];
    if (g_str_equal(verb, "leave"))
        OTF2_EvtWriter_Leave(out, NULL, time, self->regions);
    else if (g_str_equal(verb, "send"))
        OTF2_EvtWriter_MpiSend(out, NULL, time, n[0], n[1], n[2], n[3]);
    else if (g_str_equal(verb, "recv"))
        OTF2_EvtWriter_MpiRecv(out, NULL, time, n[0], n[1], n[2], n[3]);
    else if (g_str_equal(verb, "isend"))
        OTF2_EvtWriter_MpiIsend(out, NULL, time, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(verb, "irecv"))
        OTF2_EvtWriter_MpiIrecv(out, NULL, time, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(verb, "call"))
        OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, time, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(verb, "icall"))
        OTF2_EvtWriter_NonBlockingCollectiveComplete(out, NULL, time, n[0], n[1], n[2], n[3], n[4],
                                                     n[5]);
    else if (g_str_equal(verb, "start"))
        OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, time, n[0]);
    else if (g_str_equal(verb, "post"))
        OTF2_EvtWriter_MpiIrecvRequest(out, NULL, time, n[0]);
    else if (g_str_equal(verb, "sent"))
        OTF2_EvtWriter_MpiIsendComplete(out, NULL, time, n[0]);
    else if (g_str_equal(verb, "cancel"))
        OTF2_EvtWriter_MpiRequestCancelled(out, NULL, time, n[0]);
}

static void write_statement(writing *self, const char *statement)
{
    g_auto(GStrv) words = fc_text_words(statement, " ");
    const char *verb = words[0];
    if (!verb)
        return;
    uint64_t numbers[MOST_NUMBERS] = {0};
    uint32_t count = 0;
    for (; count < MOST_NUMBERS && words[count + 1]; count++)
        numbers[count] = g_ascii_strtoull(words[count + 1], NULL, 10);
    if (g_strv_contains((const char *[]){"ranks", "group", "global", "self", NULL}, verb))
        define_group(self, verb, numbers, count);
    else if (g_str_equal(verb, "on"))
        self->location = numbers[0] % LOCATIONS;
    else if (g_str_equal(verb, "pass"))
        self->clocks[self->location] += MIN(numbers[0], UINT64_MAX - self->clocks[self->location]);
    else if (g_str_has_prefix(verb, "MPI"))
        enter(self, verb);
    else
        write_event(self, verb, numbers);
}

static OTF2_FlushType always_flush(void *context G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                   OTF2_LocationRef location G_GNUC_UNUSED,
                                   void *caller G_GNUC_UNUSED, bool is_final G_GNUC_UNUSED)
{
    return OTF2_FLUSH;
}

/* OTF2 overwrites no archive. */
static OTF2_Archive *open_anew(void)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    for (int i = 0; i < LOCATIONS; i++) {
        g_autofree char *path = g_strdup_printf("input/%d.evt", i);
        (void)g_remove(path);
    }
    for (const char *const *path = (const char *[]){"input", "input.def", FC_FUZZED_ANCHOR, NULL};
         *path; path++)
        (void)g_remove(*path);
    OTF2_Archive *archive =
        OTF2_Archive_Open(".", "input", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "Fabricast");
    OTF2_Archive_OpenEvtFiles(archive);
    return archive;
}

void fc_fuzzed_write_archive(const char *text)
{
    OTF2_Archive *archive = open_anew();
    writing self = {.definitions = OTF2_Archive_GetGlobalDefWriter(archive)};
    OTF2_GlobalDefWriter_WriteClockProperties(self.definitions, TICKS_PER_S, 0, 0,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(self.definitions, 0, "");
    for (int i = 0; i < LOCATIONS; i++)
        self.events[i] = OTF2_Archive_GetEvtWriter(archive, i);
    g_auto(GStrv) statements = fc_text_words(text, ";\n");
    for (char **statement = statements; *statement; statement++)
        write_statement(&self, *statement);
    for (int i = 0; i < LOCATIONS; i++) {
        uint64_t events = 0;
        OTF2_EvtWriter_GetNumberOfEvents(self.events[i], &events);
        OTF2_Archive_CloseEvtWriter(archive, self.events[i]);
        OTF2_GlobalDefWriter_WriteLocationGroup(self.definitions, i, 0,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, i / 2,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(self.definitions, i, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           events, i);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_Close(archive);
}
