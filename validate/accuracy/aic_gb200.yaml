version: 1
description: Four collectives on one node of four GB200, from presets
source: github.com/ai-dynamo/aiconfigurator, commit 095f58a5
platform: {extends: measured/aic-gb200/platform.yaml, nodes: {device: gb200}}
library: nccl-2.29
logs: [measured/aic-gb200/test.csv]
