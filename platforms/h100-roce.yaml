version: 1
name: h100-roce
description: The same 1,024 H100s on 400 Gb/s RoCE with ECMP
extends: h100-ndr
network:
  link: roce-400
  routing: ecmp
