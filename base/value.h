/* A tree of scalars, lists and mappings that remembers where each node was written.
 * Files and flags both become such trees. Nodes are reference-counted, and are never changed once
 * shared: merging and setting return new trees. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/json.h"

typedef enum { FC_SCALAR, FC_LIST, FC_MAP } fc_value_kind;

typedef struct {
    const char *source; /* an interned file name or, when line is 0, a flag */
    int line, column;
} fc_position;

typedef struct fc_value {
    fc_value_kind kind;
    fc_position at;
    char *text;       /* of a scalar */
    GPtrArray *keys;  /* of a mapping: scalars */
    GPtrArray *items; /* of a list or a mapping */
    /* A quantity that the program computed is read from `number`, without parsing `text`. */
    bool is_number;
    double number; /* in seconds, bytes or bytes a second, or a plain factor */
} fc_value;

/* A mapping laid over a scalar keeps it under this key, so that `link: ndr` with
 * `link.mtu=2048` means the same as {preset: ndr, mtu: 2048}. */
#define FC_BASE_KEY ""

fc_value *fc_value_new(fc_value_kind kind, fc_position at);
fc_value *fc_value_scalar(const char *text, fc_position at);
/* A computed quantity, such as a fit's candidate. Its text is only a label for messages, so it
 * cannot be written as YAML or sent to a worker; fc_value_set_figure makes one that can. */
fc_value *fc_value_number(double number);
fc_value *fc_value_ref(const fc_value *value);
void fc_value_unref(void *value); /* takes NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_value, fc_value_unref)

/* Adds to a tree under construction, taking the references. `key` is NULL for a list. */
void fc_value_append(fc_value *parent, fc_value *key, fc_value *item);

/* NULL counts as empty, and a scalar as a list of itself. */
guint fc_value_count(const fc_value *value);
const fc_value *fc_value_item(const fc_value *value, guint index);
const fc_value *fc_value_key(const fc_value *map, guint index);

/* NULL when `map` is NULL, is no mapping or lacks the key. */
const fc_value *fc_value_get(const fc_value *map, const char *key);

/* The same for a dotted path of keys. */
const fc_value *fc_value_at(const fc_value *map, const char *path);

/* `over` laid on `base`, mapping by mapping. A mapping that names another `kind` or a `preset`
 * replaces the one below, since the old keys describe something else. Either may be NULL. */
fc_value *fc_value_merge(const fc_value *base, const fc_value *over);

/* Replaces `*tree` by a tree that has `item` at the dotted `path`; NULL removes the key.
 * A number in the path picks an item of a list, from 0. */
void fc_value_set(fc_value **tree, const char *path, const fc_value *item);
void fc_value_set_text(fc_value **tree, const char *path, const char *text, fc_position at);

/* Sets a computed quantity in a tree that may be saved. Its text has all its digits and the
 * `unit`, such as "s" or "B/s". */
void fc_value_set_figure(fc_value **tree, const char *path, double figure, const char *unit);

/* A scalar as a path: relative to the file that it was written in. The caller frees it. */
char *fc_value_path(const fc_value *scalar);

/* The tree as one line of YAML-like text, for labels. The caller frees it. */
char *fc_value_text(const fc_value *value);

/* Converts a tree, with its positions, to JSON and back, to send it to another process. */
json_t *fc_value_pack(const fc_value *value);
fc_value *fc_value_unpack(const json_t *packed);
