/* Seeded random platforms and traffic, for property and differential tests. */
#pragma once

#include <glib.h>

enum { FC_RANDOM_FABRIC_KINDS = 7 };

/* A platform's YAML, on one line. `kind` picks the topology and `routing` the routing. The caller
 * frees it. */
char *fc_random_fabric(GRand *random, int kind, int routing);

/* Writes random.goal, with messages between random ranks in random chains. Returns their bytes. */
double fc_random_traffic(GRand *random, int ranks, int messages);

/* A fat tree of two or three levels on switches of an even radix from 8 up, at any taper. */
char *fc_random_tree(GRand *random, int radix, const char *routing);

/* Writes a GOAL schedule in which each rank i sends `bytes` to rank `to[i]`. */
void fc_write_messages(const char *path, const int *to, int ranks, int bytes);
