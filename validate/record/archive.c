/* Opens an archive, and writes its definitions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "validate/record/record.h"

extern const char *const fc_first_region[] __asm__("__start_fc_regions") FC_HIDDEN;
extern const char *const fc_after_regions[] __asm__("__stop_fc_regions") FC_HIDDEN;

void *fc_record_allocate(size_t count, size_t bytes_each)
{
    void *memory = calloc(count + 1, bytes_each);
    if (!memory) {
        perror("fabricast-record");
        abort();
    }
    return memory;
}

OTF2_RegionRef fc_region_number(const char *const *region)
{
    return (OTF2_RegionRef)(region - fc_first_region);
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool is_final)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

OTF2_Archive *fc_archive_open(const char *folder, int ranks, uint64_t event_chunk_bytes)
{
    /* A chunk must hold the definition of a group of all the ranks, and each rank's file costs one.
     */
    uint64_t definition_chunk_bytes = OTF2_CHUNK_SIZE_MIN;
    while (definition_chunk_bytes < 16 * (uint64_t)ranks &&
           definition_chunk_bytes < OTF2_CHUNK_SIZE_MAX)
        definition_chunk_bytes *= 2;
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "traces", OTF2_FILEMODE_WRITE, event_chunk_bytes,
                          definition_chunk_bytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetCreator(archive, "Fabricast");
    return archive;
}

/* String 0 is empty, and then come the regions' names. */
static OTF2_StringRef define_regions(OTF2_GlobalDefWriter *out)
{
    OTF2_StringRef name = 0;
    OTF2_GlobalDefWriter_WriteString(out, name++, "");
    for (const char *const *region = fc_first_region; region < fc_after_regions; region++, name++) {
        OTF2_GlobalDefWriter_WriteString(out, name, *region);
        OTF2_GlobalDefWriter_WriteRegion(out, name - 1, name, name, 0, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_MPI, OTF2_REGION_FLAG_NONE, 0, 0, 0);
    }
    return name;
}

static void define_ranks(OTF2_GlobalDefWriter *out, OTF2_StringRef name, const fc_rank_summary *all,
                         int ranks)
{
    int nodes = 0, *first_of = fc_record_allocate(ranks, sizeof *first_of);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (int rank = 0; rank < ranks; rank++) {
        int node = nodes;
        while (node > 0 && strcmp(all[first_of[node - 1]].host, all[rank].host) != 0)
            node--;
        if (node == 0) {
            first_of[nodes] = rank;
            node = ++nodes;
            OTF2_GlobalDefWriter_WriteString(out, name, all[rank].host);
            OTF2_GlobalDefWriter_WriteSystemTreeNode(out, node, name++, 0, 0);
        }
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                node, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           all[rank].events, rank);
    }
    free(first_of);
}

static void define_communicators(OTF2_GlobalDefWriter *out, const int *list, int length, int ranks)
{
    uint64_t *members = fc_record_allocate(ranks, sizeof *members);
    for (int rank = 0; rank < ranks; rank++)
        members[rank] = rank;
    OTF2_GlobalDefWriter_WriteGroup(out, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, ranks, members);
    for (int first = 0, number = 0; first < length; first += list[first] + 1, number++) {
        for (int i = 0; i < list[first]; i++)
            members[i] = list[first + 1 + i];
        OTF2_GlobalDefWriter_WriteGroup(out, number + 1, 0, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, list[first],
                                        members);
        OTF2_GlobalDefWriter_WriteComm(out, number, 0, number + 1, OTF2_UNDEFINED_COMM,
                                       OTF2_COMM_FLAG_NONE);
    }
    free(members);
}

void fc_archive_define(OTF2_Archive *archive, uint64_t ticks_per_s, const fc_rank_summary *all,
                       int ranks, const int *communicators, int length)
{
    uint64_t longest = 0;
    for (int rank = 0; rank < ranks; rank++)
        longest = all[rank].length > longest ? all[rank].length : longest;
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_GlobalDefWriter_WriteClockProperties(out, ticks_per_s, 0, longest,
                                              OTF2_UNDEFINED_TIMESTAMP);
    define_ranks(out, define_regions(out), all, ranks);
    define_communicators(out, communicators, length, ranks);
}
