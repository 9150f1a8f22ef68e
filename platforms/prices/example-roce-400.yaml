version: 1
description: Example prices for 400 Gb/s Ethernet, with switches of 64 ports
source: Round figures made up to show the method. They are no quotation; put in your own.
example: true
currency: USD
nic: 1400
switch: 24000
nic_cable: 700
cable: 1400 # with its two transceivers
