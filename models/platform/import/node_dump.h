/* A node dump: what another tool's file says of one GPU node. The reader of each format fills one,
 * and node_dump.c drafts a platform of such nodes. */
#pragma once

#include "models/platform/import/inventory.h"

enum { FC_LINKS_UNKNOWN = -1 };

/* What a file does not say stays 0 or NULL. */
typedef struct {
    fc_diagnostics *diagnostics;
    fc_position at;
    fc_import_options options;
    int gpus, hosts;      /* those of one host, and the hosts that NVLink joins */
    const char *device;   /* the catalogue's name for the GPU */
    bool device_is_guess; /* only its generation is known */
    const char *host;     /* a value of `nodes.host` */
    int links;            /* the NVLinks or xGMI links of one GPU, or FC_LINKS_UNKNOWN */
    int peers;            /* the GPUs that those lead to; 0 if they lead to a switch */
    int pcie_generation;  /* of a GPU's slot */
    int pcie_lanes;
    int nics;
    double nic_Bps;
    const char *nic_link;   /* a link's name, where the NIC's maker decides it */
    bool nics_are_ethernet; /* or else InfiniBand */
    bool lacks_rdma;        /* the NICs offer NCCL only sockets */
    bool nics_are_far;      /* no PCIe switch joins a GPU and a NIC */
} fc_node_dump;

/* The platform, with a warning for each thing that had to be assumed. NULL after an error. */
fc_value *fc_node_dump_platform(const fc_node_dump *dump, const char *format_name);
