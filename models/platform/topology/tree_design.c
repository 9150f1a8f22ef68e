/* Decides how many switches and cables make a fat tree. At full bisection the counts are those in
 * NVIDIA's DGX SuperPOD reference architectures, which tests/bills.c quotes. */
#include "models/platform/topology/tree_design.h"

#include <math.h>

#include "base/limits.h"
#include "models/platform/topology/topology.h"

/* Keeps a quotient that is whole on paper from being rounded the wrong way. */
static const double SLACK = 1e-9;

/* How a switch below the top level divides its ports. */
typedef struct {
    int down, up;
} ports;

static int whole_ports(double count)
{
    return (int)CLAMP(count, 1, FC_MAX_CABLES);
}

static ports with_nearest_uplinks(int down, double ratio)
{
    return (ports){down, whole_ports(round(down / ratio))};
}

/* Divides all ports of a switch, `ratio` down for each one up. At most one port stays free, so that
 * a higher ratio never gives more ports up. */
static ports fill_switch(int radix, double ratio)
{
    int down = MIN(whole_ports(floor(radix / (1 + 1 / ratio) + SLACK)), radix - 1);
    int up = with_nearest_uplinks(down, ratio).up;
    return (ports){down, CLAMP(up, radix - down - 1, radix - down)};
}

/* Spreads `children` evenly over as many switches as `full` ones would take, so that the last
 * switch is not nearly empty yet fully cabled. Together they keep at least `least_cables` uplinks.
 * If the rounded uplinks can serve more children at this ratio, `down` grows to that. */
static ports spread(int children, ports full, double ratio, double least_cables)
{
    int switches = fc_divide_up(children, full.down), even = fc_divide_up(children, switches);
    int needed = whole_ports(ceil(fmax(even / ratio - SLACK, least_cables / switches)));
    int up = MIN(needed, full.up);
    return (ports){CLAMP(whole_ports(floor(up * ratio + SLACK)), even, full.down), up};
}

/* How many real switches hold `count` logical ones of `width` ports. */
static int64_t pack(int64_t count, int64_t width, int radix)
{
    int64_t together = MAX(radix / width, 1);
    return (count + together - 1) / together;
}

static ports design_leaf(const fc_tree_request *request)
{
    double ratio = request->oversubscription * request->uplink_ports;
    int split = request->links_per_port, children = fc_divide_up(request->nics_per_rail, split);
    if (request->leaf_size)
        return (ports){fc_divide_up(request->leaf_size, split),
                       with_nearest_uplinks(request->leaf_size, ratio * split).up};
    if (request->rails == 1 && children <= request->radix && request->levels != 3 &&
        !request->pod_size)
        return (ports){children, 1}; /* one switch holds them all, and its uplink is never cabled */
    /* Vendors build non-blocking trees from full leaves. On three levels each further uplink costs
     * a spine in every pod, and a saved leaf would not make up for that. */
    ports full = fill_switch(request->radix, ratio);
    int leaves = fc_divide_up(children, full.down);
    if (request->levels == 3 || request->pod_size || leaves * request->rails > request->radix)
        return full;
    if (leaves == 1)
        return spread(children, full, ratio, 0);
    if (request->oversubscription <= 1)
        return full;
    /* A slightly higher oversubscription would save a leaf. Cables must not rise with
     * oversubscription, so this tree keeps at least as many as that one needs. */
    int next_down = fc_divide_up(children, leaves - 1);
    int next_up = CLAMP(request->radix - next_down, 0, full.up);
    return spread(children, full, ratio, (leaves - 1.0) * next_up);
}

/* Vendors give each spine of a non-blocking tree the same number of cables from a leaf, even if
 * that takes more spines. That is followed here while it leaves them more than half full. */
static int spines_with_equal_shares(const fc_tree *tree, int radix)
{
    for (int spines = tree->spines; spines <= tree->uplinks; spines++)
        if (tree->uplinks % spines == 0)
            return 2 * (int64_t)tree->leaves * (tree->uplinks / spines) > radix ? spines
                                                                                : tree->spines;
    return tree->spines;
}

static void design_two_levels(const fc_tree_request *request, fc_tree *tree)
{
    tree->pods = 1;
    tree->pod_size = tree->leaves;
    if (tree->leaves == 1)
        return;
    tree->spines = (int)pack(tree->uplinks, tree->leaves, request->radix);
    if (request->radix && request->oversubscription == 1)
        tree->spines = spines_with_equal_shares(tree, request->radix);
    if (request->oversubscription < 1) {
        /* Spare uplinks never make the tree cheaper than the non-blocking one. */
        fc_tree_request non_blocking = *request;
        non_blocking.oversubscription = 1;
        int spines = fc_tree_design(&non_blocking).spines;
        tree->spines = MAX(tree->spines, spines);
    }
}

static ports design_pod(const fc_tree_request *request, int leaves)
{
    double ratio = request->core_oversubscription;
    if (request->pod_size)
        return with_nearest_uplinks(request->pod_size, ratio);
    if (!request->radix)
        return with_nearest_uplinks((int)ceil(sqrt(leaves)), ratio);
    /* As for the leaves: keep at least the cables that a tree with one pod fewer needs. */
    ports full = fill_switch(request->radix, ratio);
    return spread(leaves, full, ratio, (fc_divide_up(leaves, full.down) - 1.0) * full.up);
}

static int64_t spine_width(const fc_tree *tree)
{
    return (int64_t)MIN(tree->pod_size, tree->leaves) + tree->spine_uplinks;
}

static void design_three_levels(const fc_tree_request *request, fc_tree *tree)
{
    ports pod = design_pod(request, tree->leaves);
    tree->pod_size = pod.down;
    tree->spine_uplinks = pod.up;
    tree->pods = fc_divide_up(tree->leaves, pod.down);
    tree->spines = (int)pack(tree->uplinks, spine_width(tree), request->radix);
    tree->cores = pack((int64_t)tree->uplinks * pod.up, tree->pods, request->radix);
}

fc_tree fc_tree_design(const fc_tree_request *request)
{
    g_assert(request->radix || request->leaf_size);
    ports leaf = design_leaf(request);
    fc_tree tree = {.levels = request->levels, .uplinks = leaf.up};
    tree.leaf_size = request->leaf_size ? request->leaf_size : leaf.down * request->links_per_port;
    tree.leaves = fc_divide_up(request->nics_per_rail, tree.leaf_size) * request->rails;
    if (!tree.levels)
        tree.levels = request->pod_size || (request->radix && tree.leaves > request->radix) ? 3 : 2;
    if (tree.levels == 2)
        design_two_levels(request, &tree);
    else
        design_three_levels(request, &tree);
    return tree;
}

/* The radix to price when none is given: that of a switch that a non-blocking leaf would fill, or
 * more, up to 64, if the upper levels need it. It must not depend on the oversubscription, because
 * all switches have one price. */
static int assume_radix(const fc_tree_request *request, const fc_tree *tree)
{
    enum { SMALLEST = 4, USUAL = 64 };
    int above = tree->levels == 2 ? tree->leaves : MAX(2 * tree->pod_size, tree->pods);
    /* Split ports reduce the assumed radix only for a leaf that would not fit 64 ports without
     * them. */
    int leaf =
        2 * (2 * tree->leaf_size <= USUAL ? tree->leaf_size
                                          : fc_divide_up(tree->leaf_size, request->links_per_port));
    return MAX(leaf, CLAMP(above, SMALLEST, USUAL));
}

/* Adds `count` logical switches of `width` ports. One that is wider than a real switch is built
 * like a director switch: as a non-blocking tree of real ones. */
static void add_logical_switches(fc_tree_parts *parts, int64_t count, int64_t width)
{
    int half = parts->radix / 2;
    while (width > parts->radix) {
        width = (width + half - 1) / half;
        parts->switches += count * width;
        parts->switch_cables += count * width * half;
        count *= half;
    }
    parts->switches += pack(count, width, parts->radix);
}

fc_tree_parts fc_tree_count_parts(const fc_tree_request *request, const fc_tree *tree)
{
    int64_t uplinks = tree->spines ? tree->uplinks : 0;
    fc_tree_parts parts = {.switches = tree->leaves,
                           .switch_cables =
                               uplinks * (tree->leaves + (int64_t)tree->pods * tree->spine_uplinks),
                           .radix = request->radix};
    if (request->radix) {
        parts.switches += (int64_t)tree->pods * tree->spines + tree->cores;
        return parts;
    }
    parts.radix = assume_radix(request, tree);
    for (int pod = 0; pod < tree->pods; pod++)
        add_logical_switches(&parts, tree->spines, spine_width(tree));
    add_logical_switches(&parts, tree->cores, tree->pods);
    return parts;
}
