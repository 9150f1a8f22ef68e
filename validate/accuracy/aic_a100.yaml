version: 1
description: Four collectives on one node of eight A100, from presets
source: github.com/ai-dynamo/aiconfigurator, commit 095f58a5
platform: {extends: measured/aic-a100/platform.yaml, nodes: {device: a100}}
library: nccl-2.27
logs: [measured/aic-a100/test.csv]
