version: 1
description: Remote direct memory access, as the link's preset describes it
source: >-
  Adds nothing to the link.
rdma: true
