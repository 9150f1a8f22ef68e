version: 1
name: loggops
description: LogGOPSim's default parameters, for replaying GOAL schedules
source: spcl/LogGOPSim, src/LogGOPSim/loggopsim_cmdline.ggo
nodes: {count: 1048576}
network:
  link:
    loggp: {L: 2500ns, o: 1500ns, g: 1000ns, G: 6ns, O: 0ns, S: 65535}
