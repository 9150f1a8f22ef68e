version: 1
description: Example prices for InfiniBand NDR, with switches of 64 ports
source: Round figures made up to show the method. They are no quotation; put in your own.
example: true
currency: USD
nic: 1500
switch: 32000
nic_cable: 800
cable: 1600 # with its two transceivers
