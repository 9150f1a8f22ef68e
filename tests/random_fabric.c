/* Seeded random platforms and traffic. */
#include "tests/random_fabric.h"

#include "tests/support.h"

#define PICK(low, high) g_rand_int_range(random, low, (high) + 1)

/* A ring of switches with chords, so that it is connected; some switches have no nodes. */
static void append_graph(GString *out, GRand *random, int nodes, int nics)
{
    int switches = PICK(3, 9);
    g_string_append_printf(out, "graph, switches: 's[0-%d]', nodes: [", switches - 1);
    for (int i = 0; i < nodes * nics; i++)
        g_string_append_printf(out, "{name: n%d, switches: s%d},", i / nics, PICK(0, switches / 2));
    g_string_append(out, "], links: [");
    for (int i = 0; i < 2 * switches; i++) {
        int far = (i + (i < switches ? 1 : PICK(1, switches - 1))) % switches, count = PICK(1, 2);
        g_string_append_printf(out, "{between: [s%d, s%d], count: %d, link: %dGB/s},", i % switches,
                               far, count, PICK(1, 3));
    }
    g_string_append(out, "]");
}

char *fc_random_fabric(GRand *random, int kind, int routing)
{
    static const char *const routings[] = {"static", "ecmp", "adaptive", "spray"};
    int nodes = PICK(12, 24), nics = PICK(1, 2), a = PICK(2, 4), b = PICK(1, 2), c = PICK(1, 5);
    GString *out = g_string_new(NULL);
    g_string_printf(out,
                    "{nodes: {count: %d, nics: %d}, network: {link: {bandwidth: 1GB/s, latency: "
                    "1us}, routing: %s, topology: {kind: ",
                    nodes, nics, routings[routing]);
    if (kind == 0)
        g_string_append(out, "switch");
    else if (kind == 1)
        g_string_append_printf(out, "fat-tree, leaf_size: %d, oversubscription: %d, rails: %s",
                               2 * a, b, c % 2 ? "true" : "false");
    else if (kind == 2)
        g_string_append_printf(out, "fat-tree, levels: 3, radix: %d", 4 + 2 * b + c);
    else if (kind == 3)
        g_string_append_printf(
            out, "dragonfly, leaf_size: 2, switches_per_group: %d, global_links: %d", a + 1, b + 2);
    else if (kind == 4)
        g_string_append_printf(
            out,
            "dragonfly+, leaf_size: 3, leaves_per_group: 2, spines_per_group: %d, global_links: 4",
            a);
    else if (kind == 5)
        g_string_append_printf(out, "torus, dimensions: [%d, %d, %d]", a, b, c);
    else
        append_graph(out, random, nodes, nics);
    return g_string_free(g_string_append(out, "}}}"), FALSE);
}

char *fc_random_tree(GRand *random, int radix, const char *routing)
{
    static const double ratios[] = {1, 1, 1.5, 2, 3, 4, 7};
    int nics = PICK(0, 1) ? 1 : PICK(2, 4), split = PICK(1, 2);
    int most_nics = PICK(0, 1) ? radix * radix / 2 : radix * radix * MIN(radix / 4 - 1, 3);
    int nodes = PICK(radix * split, most_nics * split) / nics;
    double ratio = ratios[PICK(0, 6)], core_ratio = ratios[PICK(0, 6)];
    return g_strdup_printf(
        "{nodes: {count: %d, nics: %d}, network: {link: {bandwidth: 1GB/s, latency: 1us, "
        "links_per_port: %d}, routing: %s, topology: {kind: fat-tree, radix: %d, rails: %s, "
        "oversubscription: %g, core_oversubscription: %g}}}",
        nodes, nics, split, routing, radix, PICK(0, 1) ? "true" : "false", ratio, core_ratio);
}

double fc_random_traffic(GRand *random, int ranks, int messages)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    g_autofree int *last = g_new0(int, ranks);
    for (int rank = 0; rank < ranks; rank++)
        g_ptr_array_add(blocks, g_string_new(NULL));
    double total = 0;
    for (int message = 1; message <= messages; message++) {
        int ends[2] = {PICK(0, ranks - 1), 0}, bytes = PICK(0, 3) ? PICK(1, 400000) : 100000;
        ends[1] = (ends[0] + PICK(1, ranks - 1)) % ranks;
        total += bytes;
        /* Each waits only for earlier messages, so there is no deadlock. */
        for (int side = 0; side < 2; side++) {
            GString *block = blocks->pdata[ends[side]];
            g_string_append_printf(block, "m%d: %s %db %s %d tag %d\n", message,
                                   side ? "recv" : "send", bytes, side ? "from" : "to", ends[!side],
                                   message);
            if (last[ends[side]] && PICK(0, 1))
                g_string_append_printf(block, "m%d requires m%d\n", message, last[ends[side]]);
            last[ends[side]] = message;
        }
    }
    g_autoptr(GString) goal = g_string_new(NULL);
    g_string_printf(goal, "num_ranks %d\n", ranks);
    for (int rank = 0; rank < ranks; rank++) {
        g_autoptr(GString) block = blocks->pdata[rank];
        g_string_append_printf(goal, "rank %d {\n%s}\n", rank, block->str);
    }
    fc_test_write("random.goal", goal->str);
    return total;
}

void fc_write_messages(const char *path, const int *to, int ranks, int bytes)
{
    g_autoptr(GString) goal = g_string_new(NULL);
    g_string_printf(goal, "num_ranks %d\n", ranks);
    for (int rank = 0; rank < ranks; rank++) {
        g_string_append_printf(goal, "rank %d {\ns: send %db to %d\n", rank, bytes, to[rank]);
        for (int from = 0; from < ranks; from++)
            if (to[from] == rank)
                g_string_append_printf(goal, "r%d: recv %db from %d\n", from, bytes, from);
        g_string_append(goal, "}\n");
    }
    fc_test_write(path, goal->str);
}
