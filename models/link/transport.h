/* Adds the headers and the software cost of a transport (RDMA, IPoIB, TCP) to a link. */
#pragma once

#include "models/link/link.h"

extern const fc_key_table fc_transport_keys;

/* `value` names a transport or adjusts one; NULL takes the link's usual one. */
void fc_transport_apply(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link);

/* Records the transport's name and costs in the link, without adding them to its ranges. */
void fc_transport_read(fc_diagnostics *diagnostics, const fc_value *value, fc_link *link);
