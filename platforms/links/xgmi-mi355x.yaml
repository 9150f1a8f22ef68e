version: 1
description: AMD's xGMI, all 7 links of one MI355X
source: "7 links of 76.5 GB/s each way: stas00/ml-engineering, network/README.md. The rest is as for the MI300X."
preset: xgmi
bandwidth: 535.5GB/s
