/* Collects errors and warnings, and reads single typed values out of a tree with messages that say
 * where the mistake is and what would be right. base/keys.h reads whole mappings.
 *
 * An fc_diagnostics keeps its first error and ignores later ones, so that a loader can read many
 * keys and check once. The fc_read_* functions return `fallback` when the mapping is NULL, lacks
 * the key or has a bad value. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/units.h"
#include "base/value.h"

typedef struct {
    GError *error;
    GPtrArray *warnings; /* strings, without repeats; NULL until there is one */
} fc_diagnostics;

void fc_diagnostics_clear(fc_diagnostics *diagnostics);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fc_diagnostics, fc_diagnostics_clear)

static inline bool fc_is_ok(const fc_diagnostics *diagnostics)
{
    return !diagnostics->error;
}

/* For a message that belongs to no place in the input. */
#define FC_NOWHERE ((fc_position){NULL, 0, 0})

void fc_fail(fc_diagnostics *diagnostics, fc_position at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void fc_warn(fc_diagnostics *diagnostics, fc_position at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Moves the error of `other`, if it has one, to `diagnostics`. Its warnings stay where they are. */
void fc_diagnostics_take_error(fc_diagnostics *diagnostics, fc_diagnostics *other);

/* Fails with "unknown `what` 'name'" and the nearest of the space-separated `known` names. */
void fc_fail_unknown(fc_diagnostics *diagnostics, const fc_value *name, const char *what,
                     const char *known);

/* Refuses a file written for a later release. */
void fc_read_version(fc_diagnostics *diagnostics, const fc_value *map);

/* The value of a key that must be there. */
const fc_value *fc_read_required(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                                 const char *example);

/* Warns about each of the space-separated `keys` that `map` has: "'key' has no effect `why`". */
void fc_read_unused(fc_diagnostics *diagnostics, const fc_value *map, const char *keys,
                    const char *why);

/* With a NULL `key`, these read `map` itself, which is how the items of a list are read. */
const fc_value *fc_read_scalar(fc_diagnostics *diagnostics, const fc_value *map, const char *key);
const fc_value *fc_read_list(fc_diagnostics *diagnostics, const fc_value *map, const char *key);
const char *fc_read_text(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                         const char *fallback);
double fc_read_quantity(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                        fc_parser *parse, double fallback);
uint64_t fc_read_size(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                      uint64_t fallback);
int fc_read_int(fc_diagnostics *diagnostics, const fc_value *map, const char *key, int least,
                int most, int fallback);
bool fc_read_bool(fc_diagnostics *diagnostics, const fc_value *map, const char *key, bool fallback);

/* The position of the value among the space-separated `choices`. */
int fc_read_choice(fc_diagnostics *diagnostics, const fc_value *map, const char *key,
                   const char *choices, int fallback);
