/* Adds the headers and the software cost of a transport (RDMA, IPoIB, TCP) to a link. */
#pragma once

#include "models/link/link.h"

/* `value` names a transport or adjusts one; NULL takes the link's usual one. */
void fc_transport_apply(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link);

/* Notes in the link which transport it has and what that costs, and adds nothing to it. */
void fc_transport_read(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link);
