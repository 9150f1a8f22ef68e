/* Lines of JSON over a file descriptor, between the library, the worker and its runs. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

typedef struct {
    int fd;
    GString *received;
    size_t searched; /* the bytes known to hold no line end */
} fc_channel;

fc_channel fc_channel_open(int fd);
void fc_channel_close(fc_channel *channel);

/* Reads what is there, waiting if nothing is. False once the other end has closed. */
bool fc_channel_receive(fc_channel *channel);

/* The next whole line, with its end, or NULL. The caller frees it. */
char *fc_channel_line(fc_channel *channel);

/* A message as one line. The caller frees it. */
char *fc_channel_encode(const json_t *message);
