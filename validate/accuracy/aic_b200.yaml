version: 1
description: Four collectives on one node of eight B200, from presets
source: github.com/ai-dynamo/aiconfigurator, commit 095f58a5
platform: {extends: measured/aic-b200/platform.yaml, nodes: {device: b200}}
library: nccl-2.29
logs: [measured/aic-b200/test.csv]
