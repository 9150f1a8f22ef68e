/* Counts the ranks and nodes of a log's rank list. */
#include "validate/readers/rank_list.h"

fc_rank_list fc_rank_list_new(void)
{
    return (fc_rank_list){g_ptr_array_new_with_free_func(g_free),
                          .first_ranks = g_hash_table_new(g_str_hash, g_str_equal)};
}

void fc_rank_list_clear(fc_rank_list *list)
{
    g_ptr_array_unref(list->hosts);
    g_hash_table_unref(list->first_ranks);
}

void fc_rank_list_empty(fc_rank_list *list)
{
    fc_rank_list_clear(list);
    *list = fc_rank_list_new();
}

void fc_rank_list_add(fc_rank_list *list, int rank, const char *host, int device)
{
    void *first = GINT_TO_POINTER(rank);
    if (!g_hash_table_lookup_extended(list->first_ranks, host, NULL, &first)) {
        first = GINT_TO_POINTER(rank);
        char *name = g_strdup(host);
        g_ptr_array_add(list->hosts, name);
        g_hash_table_insert(list->first_ranks, name, first);
    }
    list->most_on_host =
        MAX(list->most_on_host, MAX(rank - GPOINTER_TO_INT(first), MIN(device, rank)) + 1);
    list->ranks = MAX(list->ranks, rank + 1);
    list->lines++;
    list->starts += rank == 0;
}

int fc_rank_list_nodes(const fc_rank_list *list, int ranks)
{
    if (list->lines >= list->ranks && ranks == list->ranks)
        return (int)list->hosts->len;
    /* A list that is cut after a rank or two does not show how many a host has, unless the next
     * host's first rank does. */
    enum { FEWEST_GPUS = 4, MOST_GPUS = 16 };
    int second =
        list->hosts->len > 1
            ? GPOINTER_TO_INT(g_hash_table_lookup(list->first_ranks, list->hosts->pdata[1]))
            : 0;
    int on_host = list->most_on_host >= FEWEST_GPUS ? list->most_on_host
                  : second <= MOST_GPUS             ? second
                                                    : 0;
    if (on_host == 0)
        return 0;
    return MAX((ranks - 1) / on_host + 1, ranks >= list->ranks ? (int)list->hosts->len : 1);
}

GStrv fc_rank_list_hosts(const fc_rank_list *list, int nodes)
{
    if ((int)list->hosts->len != nodes)
        return NULL;
    GStrv hosts = g_new0(char *, nodes + 1);
    for (int i = 0; i < nodes; i++)
        hosts[i] = g_utf8_make_valid(list->hosts->pdata[i], -1);
    return hosts;
}
