version: 1
description: Four collectives on one node of eight H100, from presets
source: github.com/ai-dynamo/aiconfigurator, commit 095f58a5
platform: {extends: measured/aic-h100/platform.yaml, nodes: {device: h100}}
library: nccl-2.29
logs: [measured/aic-h100/test.csv]
