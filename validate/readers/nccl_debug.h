/* What NCCL says of a run under NCCL_DEBUG=INFO. docs/nccl.md lists the lines that count. */
#pragma once

#include "models/collective/collective.h"
#include "models/platform/nccl_keys.h"
#include "validate/readers/curve.h"

typedef enum { FC_NOT_LOGGED, FC_LOGGED_NO, FC_LOGGED_YES } fc_logged;

/* One TUNING line. */
typedef struct {
    const fc_collective *collective; /* NULL before NCCL 2.23, whose lines do not name it */
    uint64_t bytes;
    bool is_one_block;            /* the bytes of an allgather or reduce-scatter are a rank's */
    fc_label algorithm, protocol; /* by the names of a platform's `nccl` */
    int channels;                 /* 0 before NCCL 2.24 */
} fc_logged_call;

/* It is reference-counted, since the curves of one run share it. */
struct fc_nccl_debug {
    fc_label library;
    char *process; /* "host:pid" of the first line; may be NULL */

    /* The variables that the user set. A text is NULL, and a count 0, where one was not set. */
    char *algorithms, *protocols;
    int least_channels, most_channels;
    fc_logged enables_collnet, enables_nvls, enables_mnnvl;

    /* What NCCL found on the machine. */
    fc_nccl_search search; /* without the communicator that it is for */
    fc_logged uses_sockets, has_gpudirect, has_ll128, has_nvls;
    fc_logged has_mnnvl; /* NVLink joins some of the hosts */
    const char *host;    /* a value of `nodes.host`, or NULL */
    bool is_at_rings;    /* the tuning table's current block has the trees and rings */
    GArray *calls;       /* of fc_logged_call, without repeats */
    GHashTable *known;   /* the lines that those came from */
};

fc_nccl_debug *fc_nccl_debug_new(void);
fc_nccl_debug *fc_nccl_debug_ref(fc_nccl_debug *debug);
void fc_nccl_debug_unref(void *debug); /* takes NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fc_nccl_debug, fc_nccl_debug_unref)

/* Takes what one line says. Any other line is ignored. */
void fc_nccl_debug_read(fc_nccl_debug *debug, const char *line);

/* Reads a file that NCCL_DEBUG_FILE named. NULL if the text is none. It modifies `text`. */
fc_nccl_debug *fc_nccl_debug_read_file(char *text);

/* Gives a curve its run's debug output. The release and a forced algorithm or protocol become
 * metadata, unless the curve has its own, and the other variables become its `variables`. */
void fc_nccl_debug_attach(fc_nccl_debug *debug, fc_curve *curve);
