version: 1
description: CaffeOnSpark, with a direct exchange of shards in rotated order
source: >-
  yahoo/CaffeOnSpark: caffe-distri/src/main/cpp/util/socket_sync.cpp and rdma_sync.cpp. The threads
  are an estimate: there is one that receives for each peer.
pattern: direct
threads: 4
