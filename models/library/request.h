/* What a program asks of one call of a collective, before the ranks are known.
 * A field that is zero has its default, so this is a complete request:
 *
 *     (fc_call_request){.collective = FC_ALLREDUCE, .bytes = 1024} */
#pragma once

#include "base/keys.h"
#include "models/collective/collective.h"

typedef enum { FC_NCCL_AUTO, FC_NCCL_LL, FC_NCCL_LL128, FC_NCCL_SIMPLE } fc_nccl_protocol;
typedef enum { FC_PXN_DEFAULT, FC_PXN_OFF, FC_PXN_ON } fc_pxn;

/* The parameters of an algorithm. One that is not given is left to the library's rules. */
typedef struct {
    bool has_segment;
    uint64_t segment_bytes; /* 0 sends the data whole */
    int radix;
    int window; /* may be FC_ALL_AT_ONCE */
} fc_algorithm_parameters;

/* The values are borrowed, and must outlive the request. A plan keeps none of them. */
typedef struct {
    fc_collective_id collective;
    int root; /* ignored by a collective that has none */

    uint64_t bytes;         /* a vector or one block, as the collective's `size` says */
    bool bytes_are_total;   /* `bytes` counts all the blocks together, as nccl-tests does */
    uint64_t element_bytes; /* 0 for 4, or for 2 or 1 if 4 does not divide the size */
    const fc_value *sizes;  /* of uneven blocks: a list, or the name of a CSV file */
    GBytes *blocks;         /* instead of `sizes`: a uint64_t for each rank of an allgatherv */
    bool has_skew;          /* uneven blocks follow Zipf's law, with `bytes` as their mean */
    double skew;

    /* Scalars: a name in the registry or a Lua file, whose path is relative to the file in which
     * the scalar stands. NULL leaves the choice to the library. */
    const fc_value *algorithm;
    const fc_value *within, *between; /* for the phases of a hierarchical algorithm */
    fc_algorithm_parameters parameters;
    fc_nccl_protocol protocol;
    int channels;
    fc_pxn pxn;

    /* The mapping that the request was read from, or NULL. It serves only to place errors, and to
     * warn of keys that have no effect. */
    const fc_value *source;
} fc_call_request;

/* The keys of a call, for a workload's table to include. */
extern const fc_key_table fc_call_keys;

/* The keys of one rule in an MPI library's file. */
extern const fc_key_table fc_rule_keys;

/* Reads fc_call_keys, each with one value, and ignores other keys. False after an error. */
bool fc_call_request_read(fc_diagnostics *diagnostics, const fc_value *keys, fc_call_request *out);

/* The same without the collective, its root and its sizes, which the caller then sets.
 * `keys` may be NULL. */
bool fc_call_request_read_choices(fc_diagnostics *diagnostics, const fc_value *keys,
                                  fc_call_request *out);

/* Overwrites the parameters that `keys` gives. Rules of a library have the same keys. */
void fc_algorithm_parameters_read(fc_diagnostics *diagnostics, const fc_value *keys,
                                  fc_algorithm_parameters *parameters);

/* Where the request's `key` was written or, if that is NULL or absent, the request itself. */
fc_position fc_call_request_at(const fc_call_request *request, const char *key);

/* For a GHashTable. Equal requests give equal plans on the same ranks. Positions are ignored. */
guint fc_call_request_hash(const void *request);
gboolean fc_call_request_equal(const void *left, const void *right);

#define FC_DATATYPE_NAMES                                                                          \
    "byte char int8 uint8 fp8 float16 bfloat16 half fp16 bf16 int16 float32 float fp32 int int32 " \
    "uint32 float64 double fp64 int64 uint64"

/* The size of the datatype that a key names, or 0. */
uint64_t fc_read_element_bytes(fc_diagnostics *diagnostics, const fc_value *map, const char *key);

/* Whether two requests have the same uneven blocks, or both have none. */
bool fc_call_requests_share_blocks(const fc_call_request *a, const fc_call_request *b);
