/* The queue of the stepping solver's filling: numbers, by a level that only ever rises.
 *
 * Levels that differ by less than about 0.02% count as the same, so they fall into buckets, and no
 * heap is needed. The buckets span a factor of two above the present level. What lies beyond goes
 * into the last, so whoever takes a number checks that it is due. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { FC_LEVEL_BITS = 12, FC_LEVEL_BUCKETS = 1 << FC_LEVEL_BITS };

typedef struct {
    uint32_t number;
    uint32_t next; /* in its bucket; this and `first` count the entries from 1 */
} fc_level_entry;

typedef struct {
    uint32_t present; /* a bucket, as fc_level_bucket gives them */
    uint32_t first[FC_LEVEL_BUCKETS];
    fc_level_entry *entries;
    uint32_t used, room, count;
} fc_levels;

/* The bits of a positive float rise with its value. */
static inline uint32_t fc_level_bucket(double level)
{
    float rounded = (float)MIN(level, FLT_MAX);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return bits >> (FLT_MANT_DIG - 1 - FC_LEVEL_BITS);
}

/* The queue must be empty. */
static inline void fc_levels_begin(fc_levels *self, double lowest)
{
    self->present = fc_level_bucket(lowest);
    self->used = 0;
}

static inline bool fc_level_is_due(const fc_levels *self, double level)
{
    return fc_level_bucket(level) <= self->present;
}

static inline void fc_levels_add(fc_levels *self, double level, uint32_t number)
{
    if (self->used == self->room) {
        self->room = 2 * self->room + FC_LEVEL_BUCKETS;
        self->entries = g_renew(fc_level_entry, self->entries, self->room);
    }
    uint32_t bucket = fc_level_bucket(level),
             *first =
                 &self->first[CLAMP(bucket, self->present, self->present + FC_LEVEL_BUCKETS - 1) %
                              FC_LEVEL_BUCKETS];
    self->entries[self->used++] = (fc_level_entry){number, *first};
    *first = self->used;
    self->count++;
}

/* Takes up to `most` numbers of the lowest bucket, which becomes the present one. Returns how many.
 */
static inline int fc_levels_take(fc_levels *self, uint32_t *numbers, int most)
{
    while (self->count && !self->first[self->present % FC_LEVEL_BUCKETS])
        self->present++;
    uint32_t *first = &self->first[self->present % FC_LEVEL_BUCKETS];
    int taken = 0;
    for (; *first && taken < most; *first = self->entries[*first - 1].next)
        numbers[taken++] = self->entries[*first - 1].number;
    self->count -= taken;
    return taken;
}
