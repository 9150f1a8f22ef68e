/* How much memory this machine lets the program use. */
#pragma once

/* For this process and its children together: the physical memory, or less in a control group, as
 * under Slurm or in a container. */
double fc_memory_shared_bytes(void);

/* For one process, which may also have a limit of its own (ulimit -v or -d). */
double fc_memory_process_bytes(void);

/* The tightest limit of the control groups that `membership` names, and of their parents; INFINITY
 * if there is none. The two paths are normally /proc/self/cgroup and /sys/fs/cgroup. */
double fc_memory_cgroup_bytes(const char *membership, const char *mount);
