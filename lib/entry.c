/* What happens on entering and leaving a public function. An fc_error is a GError by another name.
 */
#include "lib/entry.h"

fc_api_entry fc_api_entry_begin(fc_error **error)
{
    return (fc_api_entry){{0}, error, uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
}

void fc_api_entry_end(fc_api_entry *entry)
{
    freelocale(uselocale(entry->host_locale));
    if (entry->error && entry->diagnostics.error)
        *entry->error = (fc_error *)g_steal_pointer(&entry->diagnostics.error);
    fc_diagnostics_clear(&entry->diagnostics);
}

bool fc_api_entry_requires(fc_api_entry *entry, const void *argument, const char *name)
{
    if (!argument)
        fc_fail(&entry->diagnostics, FC_NOWHERE, "the argument '%s' is NULL", name);
    return argument && fc_is_ok(&entry->diagnostics);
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
