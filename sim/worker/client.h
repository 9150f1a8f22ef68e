/* The library's end of the connection to fabricast-worker. */
#pragma once

#include "base/value.h"

typedef struct fc_client fc_client;

fc_client *fc_client_start(GError **error);

/* Stops the worker and any runs under way. */
void fc_client_stop(fc_client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_client, fc_client_stop)

/* Queues a run, whose replies will carry `id`. The platform is sent only when it is another tree
 * than the last. */
void fc_client_request(fc_client *client, size_t id, const fc_value *platform,
                       const fc_value *scenario);

/* The next reply, or NULL after `wait_ms`, a signal or an error. */
json_t *fc_client_reply(fc_client *client, int wait_ms, GError **error);
