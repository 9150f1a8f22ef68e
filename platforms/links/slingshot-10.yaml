version: 1
description: HPE Slingshot 10, with RoCE NICs
source: As roce-100. The hop latency is an estimate.
preset: roce-100
hop_latency: 350ns # estimate
