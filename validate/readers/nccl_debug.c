/* Makes and frees the record of what NCCL said of a run. */
#include "validate/readers/nccl_debug.h"

fc_nccl_debug *fc_nccl_debug_new(void)
{
    fc_nccl_debug *self = g_rc_box_new0(fc_nccl_debug);
    self->calls = g_array_new(FALSE, FALSE, sizeof(fc_logged_call));
    self->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return self;
}

fc_nccl_debug *fc_nccl_debug_ref(fc_nccl_debug *debug)
{
    return g_rc_box_acquire(debug);
}

static void clear(void *memory)
{
    fc_nccl_debug *self = memory;
    g_free(self->process);
    g_free(self->algorithms);
    g_free(self->protocols);
    g_array_unref(self->calls);
    g_hash_table_unref(self->known);
}

void fc_nccl_debug_unref(void *debug)
{
    if (debug)
        g_rc_box_release_full(debug, clear);
}
