version: 1
name: k80-edr
description: The nodes of broadwell-edr with one GPU of a K80 each, without GPUDirect
extends: broadwell-edr
nodes: {device: k80, pcie: pcie3, gpudirect: false}
