/* The error domain of the whole project. */
#include "base/error.h"

GQuark fc_error_quark(void)
{
    return g_quark_from_static_string("fabricast-error");
}
