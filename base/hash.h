/* Mixes integers, for choices that must look random and be the same on every machine. */
#pragma once

#include <stdint.h>
#include <string.h>

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), over a running state. */
static inline uint64_t fc_hash(uint64_t state, uint64_t value)
{
    uint64_t mixed = state + (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/* The same for the bits of a real number. */
static inline uint64_t fc_hash_real(uint64_t state, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return fc_hash(state, bits);
}
