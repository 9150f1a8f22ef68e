/* The ranks that a log lists with their hosts. People shorten such a list before they post it, so
 * it may have gaps. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *hosts;        /* in the order of their first ranks */
    GHashTable *first_ranks; /* by host */
    int ranks;               /* one more than the highest; 0 for an empty list */
    int lines;
    int most_on_host; /* as far as the ranks and devices of one host show */
    int starts;       /* how many of the lines are of a rank 0 */
} fc_rank_list;

fc_rank_list fc_rank_list_new(void);
void fc_rank_list_clear(fc_rank_list *list);
void fc_rank_list_empty(fc_rank_list *list);

/* `device` is the number of the rank's GPU on its host, or 0. */
void fc_rank_list_add(fc_rank_list *list, int rank, const char *host, int device);

/* The nodes of a job of this many ranks, which may be more or fewer than were listed. 0 if the list
 * does not show. */
int fc_rank_list_nodes(const fc_rank_list *list, int ranks);

/* The hosts, or NULL unless there is one for each of so many nodes. The caller frees them. */
GStrv fc_rank_list_hosts(const fc_rank_list *list, int nodes);
