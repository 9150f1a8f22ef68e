/* Correlation clustering: a fast pair counts for putting its hosts together, and a slow one
 * against. */
#include "validate/diagnose/groups.h"

/* Groups count if this share of the pairs agrees with them, within and across, and if each group
 * has this many slow pairs with the others. Two slow pairs can cut any ring of pairs in two. */
static const double AGREEMENT = 0.9;
enum { LEAST_ACROSS = 4, MOST_PASSES = 50 };

typedef struct {
    int ends[2];
    bool is_slow;
} pair;

typedef struct {
    GArray *pairs;
    int hosts;
    int *group;       /* by host; a group has the number of one of its hosts at first */
    int *fast, *slow; /* by group: scratch for `tally` */
} clustering;

static const pair *pair_at(const clustering *self, guint index)
{
    return &g_array_index(self->pairs, pair, index);
}

/* Counts the pairs from one host, or with a `host` of -1 from a whole group, to each group. */
static void tally(const clustering *self, int host, int group)
{
    for (int i = 0; i < self->hosts; i++)
        self->fast[i] = self->slow[i] = 0;
    for (guint i = 0; i < self->pairs->len; i++)
        for (int end = 0; end < 2; end++) {
            const pair *one = pair_at(self, i);
            if (host >= 0 ? one->ends[end] == host : self->group[one->ends[end]] == group)
                (one->is_slow ? self->slow : self->fast)[self->group[one->ends[!end]]]++;
        }
}

/* The group that the tally favours most, if by more than `least`; else -1. */
static int favourite(const clustering *self, int own, int least)
{
    int best = -1;
    for (int group = 0; group < self->hosts; group++)
        if (group != own && self->fast[group] - self->slow[group] > least) {
            least = self->fast[group] - self->slow[group];
            best = group;
        }
    return best;
}

static int size_of(const clustering *self, int group)
{
    int size = 0;
    for (int host = 0; host < self->hosts; host++)
        size += self->group[host] == group;
    return size;
}

static void merge(const clustering *self, int group, int into)
{
    for (int host = 0; host < self->hosts; host++)
        self->group[host] = self->group[host] == group ? into : self->group[host];
}

static bool improve(const clustering *self)
{
    bool changed = false;
    for (int host = 0; host < self->hosts; host++) {
        int own = self->group[host];
        tally(self, host, -1);
        int better = favourite(self, own, MAX(self->fast[own] - self->slow[own], 0));
        self->group[host] = better < 0 ? own : better;
        changed |= better >= 0;
    }
    for (int group = 0; group < self->hosts; group++) {
        if (size_of(self, group) == 0)
            continue;
        tally(self, -1, group);
        int better = favourite(self, group, 0);
        if (better >= 0)
            merge(self, group, better);
        changed |= better >= 0;
    }
    return changed;
}

/* With only some of the pairs, a group may be in pieces that were never run together. A piece joins
 * a larger one if it is slow with every other. */
static void join_pieces(const clustering *self)
{
    g_autofree int *sizes = g_new0(int, self->hosts);
    for (int host = 0; host < self->hosts; host++)
        sizes[self->group[host]]++;
    for (int group = 0; group < self->hosts; group++) {
        if (sizes[group] == 0)
            continue;
        tally(self, -1, group);
        int open = 0, found = -1, closed = 0;
        for (int other = 0; other < self->hosts; other++) {
            if (other == group || sizes[other] < MAX(sizes[group], 2))
                continue;
            closed += self->slow[other] > 0;
            open += self->slow[other] == 0;
            found = self->slow[other] == 0 ? other : found;
        }
        if (open != 1 || closed == 0)
            continue;
        merge(self, group, found);
        sizes[found] += sizes[group];
        sizes[group] = 0;
    }
}

/* Numbers the groups that count from 0, and gives the other hosts -1. Returns how many there are.
 */
static int number_groups(const clustering *self)
{
    g_autofree int *numbers = g_new0(int, self->hosts), *sizes = g_new0(int, self->hosts),
                   *across = g_new0(int, self->hosts);
    for (int host = 0; host < self->hosts; host++)
        sizes[self->group[host]]++;
    for (guint i = 0; i < self->pairs->len; i++) {
        int a = self->group[pair_at(self, i)->ends[0]], b = self->group[pair_at(self, i)->ends[1]];
        bool counts = a != b && sizes[a] > 1 && sizes[b] > 1 && pair_at(self, i)->is_slow;
        across[a] += counts;
        across[b] += counts;
    }
    int count = 0;
    for (int group = 0; group < self->hosts; group++)
        numbers[group] = across[group] >= LEAST_ACROSS ? count++ : -1;
    for (int host = 0; host < self->hosts; host++)
        self->group[host] = numbers[self->group[host]];
    return count;
}

/* Scattered slow pairs always allow some division, so nearly all of the pairs must agree with it,
 * and a host must be in three pairs on average. */
static bool is_convincing(const clustering *self)
{
    int agree[2] = {0}, all[2] = {0}, grouped = 0;
    for (guint i = 0; i < self->pairs->len; i++) {
        int a = self->group[pair_at(self, i)->ends[0]], b = self->group[pair_at(self, i)->ends[1]];
        if (a < 0 || b < 0)
            continue;
        all[a != b]++;
        agree[a != b] += pair_at(self, i)->is_slow == (a != b);
    }
    for (int host = 0; host < self->hosts; host++)
        grouped += self->group[host] >= 0;
    return agree[0] >= AGREEMENT * all[0] && agree[1] >= AGREEMENT * all[1] &&
           2 * (all[0] + all[1]) >= 3 * grouped;
}

int *fc_groups_find(const fc_run_kind *kind, int hosts)
{
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(pair));
    int slow_pairs = 0;
    for (guint i = 0; i < kind->runs->len; i++) {
        const fc_peer *run = fc_peer_at(kind, i);
        if (run->hosts->len != 2 || run->relative == 0)
            continue;
        g_array_append_vals(pairs,
                            &(pair){{fc_peer_host(run, 0), fc_peer_host(run, 1)}, run->is_slow}, 1);
        slow_pairs += run->is_slow;
    }
    if (slow_pairs < LEAST_ACROSS)
        return NULL;
    g_autofree int *group = g_new0(int, hosts), *fast = g_new0(int, hosts),
                   *slow = g_new0(int, hosts);
    for (int host = 0; host < hosts; host++)
        group[host] = host;
    clustering self = {pairs, hosts, group, fast, slow};
    for (int pass = 0; pass < MOST_PASSES && improve(&self); pass++)
        continue;
    join_pieces(&self);
    return number_groups(&self) >= 2 && is_convincing(&self) ? g_steal_pointer(&group) : NULL;
}
