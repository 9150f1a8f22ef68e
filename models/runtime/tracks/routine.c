/* Puts a routine together. */
#include "models/runtime/tracks/routine.h"

const char *const fc_activity_keys[FC_ACTIVITY_COUNT] = {
    "compute_s",    "communication_s", "input_s",    "bubble_s",
    "scheduling_s", "gpu_access_s",    "imbalance_s"};

static void free_track(void *memory)
{
    g_array_unref(((fc_track *)memory)->tasks);
    g_free(memory);
}

int fc_routine_add_server(fc_routine *self, fc_location location)
{
    g_array_append_val(self->locations, location);
    g_ptr_array_add(self->tracks, g_ptr_array_new());
    return (int)self->locations->len - 1;
}

fc_routine *fc_routine_new(const fc_environment *environment, int *ranks, int workers)
{
    fc_routine *self = g_new(fc_routine, 1);
    *self = (fc_routine){
        .environment = environment,
        .workers = workers,
        .locations = g_array_new(FALSE, FALSE, sizeof(fc_location)),
        .ranks = ranks,
        .tracks = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .all_tracks = g_ptr_array_new_with_free_func(free_track),
        .groupings = g_ptr_array_new_with_free_func(fc_grouping_free),
        .sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, fc_call_site_free),
        .repeats = g_array_new(FALSE, FALSE, sizeof(fc_repeat)),
        .steps = 1,
        .idle = FC_COMMUNICATING};
    for (int i = 0; i < workers; i++)
        fc_routine_add_server(self, environment->placement->locations[ranks[i]]);
    return self;
}

void fc_routine_free(void *memory)
{
    fc_routine *self = memory;
    g_hash_table_unref(self->sites);
    g_free(self->replica_of);
    g_array_unref(self->repeats);
    json_decref(self->results);
    g_ptr_array_unref(self->groupings);
    g_ptr_array_unref(self->all_tracks);
    g_ptr_array_unref(self->tracks);
    g_array_unref(self->locations);

    g_free((int *)self->ranks);
    g_free(self);
}

fc_track *fc_routine_track(fc_routine *self, int number)
{
    fc_track *track = g_new(fc_track, 1);
    *track =
        (fc_track){.tasks = g_array_new(FALSE, FALSE, sizeof(fc_track_task)), .number = number};
    g_ptr_array_add(self->all_tracks, track);
    return track;
}

void fc_routine_give(fc_routine *self, int member, fc_track *track)
{
    GPtrArray *own = self->tracks->pdata[member];
    g_ptr_array_set_size(own, MAX((int)own->len, track->number + 1));
    own->pdata[track->number] = track;
    track->members++;
}

fc_track *fc_routine_common_track(fc_routine *self, int number)
{
    fc_track *track = fc_routine_track(self, number);
    for (int worker = 0; worker < self->workers; worker++)
        fc_routine_give(self, worker, track);
    return track;
}

const fc_grouping *fc_routine_split(fc_routine *self, const int *colours)
{
    fc_grouping *grouping = fc_grouping_new(self->ranks, colours, self->workers);
    grouping->number = (int)self->groupings->len;
    g_ptr_array_add(self->groupings, grouping);
    return grouping;
}

const fc_grouping *fc_routine_all_workers(fc_routine *self)
{
    g_autofree int *colours = g_new0(int, self->workers);
    return fc_routine_split(self, colours);
}

fc_call_site *fc_routine_site(fc_routine *self, fc_site_request request)
{
    g_autofree char *name =
        g_strdup_printf("%d %s %" G_GUINT64_FORMAT " %p %d", request.grouping->number,
                        request.collective ? request.collective : "", request.bytes,
                        (const void *)request.choices, request.over_mpi);
    fc_call_site *site = g_hash_table_lookup(self->sites, name);
    if (!site) {
        site = fc_call_site_new(request, (int)g_hash_table_size(self->sites));
        g_hash_table_insert(self->sites, g_steal_pointer(&name), site);
    }
    return site;
}

void fc_track_compute(fc_track *track, double seconds, fc_activity activity)
{
    if (seconds > 0)
        fc_track_add(
            track,
            (fc_track_task){.kind = FC_TRACK_COMPUTE, .seconds = seconds, .activity = activity});
}

void fc_track_pause(fc_track *track, double seconds, fc_activity activity)
{
    if (seconds > 0)
        fc_track_add(track, (fc_track_task){
                                .kind = FC_TRACK_PAUSE, .seconds = seconds, .activity = activity});
}

void fc_track_call(fc_track *track, fc_call_site *site, fc_activity activity)
{
    if (site->request.grouping->largest > 1)
        fc_track_add(track,
                     (fc_track_task){.kind = FC_TRACK_CALL, .site = site, .activity = activity});
}

void fc_track_await_number(fc_track *track, int number, int count, fc_activity activity)
{
    if (count > 0)
        fc_track_add(track, (fc_track_task){.kind = FC_TRACK_AWAIT,
                                            .peer = number,
                                            .tag = (uint32_t)count,
                                            .activity = activity});
}

void fc_track_await(fc_track *track, const fc_track *other, fc_activity activity)
{
    if (track != other)
        fc_track_await_number(track, other->number, (int)other->tasks->len, activity);
}
