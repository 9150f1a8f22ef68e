/* Sums pauses and victims by the root of their tree, and describes the worst trees. */
#include "sim/engine/observe/trees.h"

enum { LISTED_TREES = 3, LISTED_VICTIMS = 5, LISTED_BRANCHES = 32 };

/* A victim takes this share longer; a tree without any pauses a link for this share of the run. */
static const double NOTABLE = 0.05;

typedef struct {
    int link;
    int next;      /* that it has waited for the most (the majority vote of Boyer and Moore) */
    fc_ticks lead; /* of that over the others */
    fc_ticks paused;
    bool has_victims; /* that left their node by it */
    int place;        /* among the listed branches, or -1 */
} branch;

typedef struct {
    int root;
    GHashTable *branches; /* by their `link` */
    fc_ticks longest_pause, lost;
    double victim_messages;
    GArray *victims; /* those that lost most, worst first, and one for a pair of ranks */
} tree;

struct fc_trees {
    GHashTable *by_root;
};

static void free_tree(void *memory)
{
    tree *own = memory;
    g_hash_table_unref(own->branches);
    g_array_unref(own->victims);
    g_free(own);
}

fc_trees *fc_trees_new(void)
{
    fc_trees *self = g_new(fc_trees, 1);
    self->by_root = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_tree);
    return self;
}

void fc_trees_free(fc_trees *self)
{
    g_hash_table_unref(self->by_root);
    g_free(self);
}

static tree *tree_of(fc_trees *self, int root)
{
    tree *own = g_hash_table_lookup(self->by_root, &root);
    if (!own) {
        own = g_new(tree, 1);
        *own = (tree){root, g_hash_table_new_full(g_int_hash, g_int_equal, NULL, g_free),
                      .victims = g_array_new(FALSE, FALSE, sizeof(fc_victim))};
        g_hash_table_insert(self->by_root, &own->root, own);
    }
    return own;
}

static branch *branch_of(const tree *self, int link)
{
    branch *own = g_hash_table_lookup(self->branches, &link);
    if (!own) {
        own = g_new(branch, 1);
        *own = (branch){.link = link, .next = -1, .place = -1};
        g_hash_table_insert(self->branches, &own->link, own);
    }
    return own;
}

void fc_trees_add_pause(fc_trees *self, int link, int next, int root, fc_ticks duration)
{
    tree *whole = tree_of(self, root);
    branch *own = branch_of(whole, link);
    own->paused += duration;
    own->lead += own->next == next ? duration : -duration;
    own->next = own->lead < 0 ? next : own->next;
    own->lead = ABS(own->lead);
    whole->longest_pause = MAX(whole->longest_pause, own->paused);
}

void fc_trees_add_victim(fc_trees *self, int root, fc_victim victim)
{
    if (victim.lost <= NOTABLE * victim.alone)
        return;
    tree *own = tree_of(self, root);
    own->victim_messages++;
    own->lost += victim.lost;
    branch_of(own, victim.egress)->has_victims = true;
    guint place = 0;
    for (guint i = 0; i < own->victims->len; i++) {
        const fc_victim *other = &g_array_index(own->victims, fc_victim, i);
        bool is_same_pair = other->from == victim.from && other->to == victim.to;
        if (is_same_pair && other->lost >= victim.lost)
            return;
        place += other->lost >= victim.lost;
        if (is_same_pair)
            g_array_remove_index(own->victims, i);
    }
    g_array_insert_val(own->victims, place, victim);
    g_array_set_size(own->victims, MIN(own->victims->len, LISTED_VICTIMS));
}

static int worse_tree_first(const void *one, const void *other)
{
    const tree *a = one, *b = other;
    return a->lost != b->lost                     ? (a->lost > b->lost ? -1 : 1)
           : a->longest_pause != b->longest_pause ? (a->longest_pause > b->longest_pause ? -1 : 1)
                                                  : a->root - b->root;
}

static int worse_branch_first(const void *one, const void *other)
{
    const branch *a = one, *b = other;
    return a->has_victims != b->has_victims ? b->has_victims - a->has_victims
           : a->paused != b->paused         ? (a->paused > b->paused ? -1 : 1)
                                            : a->link - b->link;
}

static json_t *name_link(const fc_fabric *fabric, int link)
{
    g_autofree char *name = fc_fabric_link_name(fabric, link);
    return fc_json_text(name);
}

/* Lists a branch after those between it and the root. False if it does not lead there in `steps`.
 */
static bool list_branch(const tree *self, const fc_fabric *fabric, branch *own, int steps,
                        json_t *list)
{
    if (own->place >= 0)
        return true;
    branch *next = own->next == self->root ? NULL : g_hash_table_lookup(self->branches, &own->next);
    if (steps == 0 || own->link == self->root ||
        (own->next != self->root && !(next && list_branch(self, fabric, next, steps - 1, list))))
        return false;
    own->place = (int)json_array_size(list);
    json_array_append_new(list,
                          json_pack("{sosisfsb}", "link", name_link(fabric, own->link), "waits_for",
                                    next ? next->place : -1, "paused_s", fc_to_seconds(own->paused),
                                    "has_victims", own->has_victims));
    return true;
}

static json_t *describe_victim(const fc_fabric *fabric, const fc_victim *victim)
{
    g_autofree char *from = fc_topology_node_name(fabric->platform->topology, victim->from_node);
    g_autofree char *to = fc_topology_node_name(fabric->platform->topology, victim->to_node);
    return json_pack("{sisisososf}", "from_rank", victim->from, "to_rank", victim->to, "from_node",
                     fc_json_text(from), "to_node", fc_json_text(to), "slowdown",
                     1 + victim->lost / victim->alone);
}

static json_t *describe_tree(const tree *self, const fc_fabric *fabric)
{
    json_t *branches = json_array(), *victims = json_array();
    int paused_links = 0;
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(self->branches), worse_branch_first);
    for (GList *item = all; item; item = item->next) {
        paused_links += ((branch *)item->data)->paused > 0;
        if (json_array_size(branches) < LISTED_BRANCHES)
            list_branch(self, fabric, item->data, LISTED_BRANCHES, branches);
    }
    for (guint i = 0; i < self->victims->len; i++)
        json_array_append_new(victims,
                              describe_victim(fabric, &g_array_index(self->victims, fc_victim, i)));
    return json_pack("{sosisososo}", "root", name_link(fabric, self->root), "paused_links",
                     paused_links, "victim_messages", fc_json_count(self->victim_messages),
                     "victims", victims, "branches", branches);
}

json_t *fc_trees_describe(const fc_trees *self, const fc_fabric *fabric, fc_ticks run)
{
    g_autoptr(json_t) listed = json_array();
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(self->by_root), worse_tree_first);
    for (GList *item = all; item && json_array_size(listed) < LISTED_TREES; item = item->next) {
        const tree *own = item->data;
        if (own->victim_messages > 0 || own->longest_pause >= NOTABLE * run)
            json_array_append_new(listed, describe_tree(own, fabric));
    }
    return json_array_size(listed) ? g_steal_pointer(&listed) : NULL;
}
