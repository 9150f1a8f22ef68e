/* A call from the host program, and its error, which is a GError under another name. */
#include "lib/call.h"

fc_host_call fc_host_call_begin(fc_error **error)
{
    return (fc_host_call){{0}, error, uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
}

void fc_host_call_end(fc_host_call *call)
{
    freelocale(uselocale(call->host_locale));
    if (call->error && call->diagnostics.error)
        *call->error = (fc_error *)g_steal_pointer(&call->diagnostics.error);
    fc_diagnostics_clear(&call->diagnostics);
}

bool fc_host_call_requires(fc_host_call *call, const void *argument, const char *name)
{
    if (!argument)
        fc_fail(&call->diagnostics, FC_NOWHERE, "the argument '%s' is NULL", name);
    return argument && fc_is_ok(&call->diagnostics);
}

const char *fc_version(void)
{
    return PACKAGE_VERSION;
}

const char *fc_error_message(const fc_error *error)
{
    return error ? ((const GError *)error)->message : "";
}

int fc_error_status(const fc_error *error)
{
    return error ? ((const GError *)error)->code : 0;
}

void fc_error_free(fc_error *error)
{
    if (error)
        g_error_free((GError *)error);
}
