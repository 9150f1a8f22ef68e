/* Replaying Chakra's execution traces. The tests encode their own, field by field. */
#include "base/text.h"
#include "tests/profiles.h"

enum { COMPUTE = 4, SEND, RECEIVE, COLLECTIVE };

static void add_varint(GString *out, uint64_t value)
{
    for (; value > 127; value >>= 7)
        g_string_append_c(out, (char)(value | 128));
    g_string_append_c(out, (char)value);
}

static void add_number(GString *out, int field, uint64_t value)
{
    add_varint(out, field << 3);
    add_varint(out, value);
}

static void add_bytes(GString *out, int field, const char *bytes, size_t count)
{
    add_varint(out, field << 3 | 2);
    add_varint(out, count);
    g_string_append_len(out, bytes, (gssize)count);
}

/* A word is "field=number" for a field of the node, or "name=value" for an attribute. */
static void add_word(GString *node, const char *word)
{
    const char *value = strchr(word, '=') + 1;
    g_autoptr(GString) inner = g_string_new(NULL);
    if (g_ascii_isdigit(*word)) {
        add_number(node, (int)g_ascii_strtoll(word, NULL, 10), g_ascii_strtoull(value, NULL, 10));
    } else if (g_str_has_prefix(word, "values=")) {
        add_bytes(inner, 1, value, strlen(value));
        add_bytes(node, 8, inner->str, inner->len);
    } else {
        add_bytes(inner, 1, word, value - word - 1);
        if (g_str_has_prefix(word, "pg_name="))
            add_bytes(inner, 29, value, strlen(value));
        else
            add_number(inner, 9, g_ascii_strtoull(value, NULL, 10));
        add_bytes(node, 10, inner->str, inner->len);
    }
}

/* ';' ends a node. Its fields are 1 the id, 3 the type, 5 a dependency and 7 the microseconds. */
static void write_rank(const char *folder, int rank, const char *nodes)
{
    g_autofree char *path = g_strdup_printf("%s/job.%d.et", folder, rank);
    g_autoptr(GString) file = g_string_new("\x07\x0a\x05"
                                           "0.0.4");
    g_auto(GStrv) lines = fc_text_words(nodes, ";");
    for (char **line = lines; *line; line++) {
        g_autoptr(GString) node = g_string_new(NULL);
        g_auto(GStrv) words = fc_text_words(*line, " ");
        add_bytes(node, 2, "op", 2);
        for (char **word = words; *word; word++)
            add_word(node, *word);
        add_varint(file, node->len);
        g_string_append_len(file, node->str, (gssize)node->len);
    }
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, file->str, (gssize)file->len, NULL));
}

static void write_ranks(const char *folder, int ranks, const char *nodes)
{
    for (int rank = 0; rank < ranks; rank++)
        write_rank(folder, rank, nodes);
}

#define ALLREDUCE "3=7 comm_type=0 comm_size=1000000 "
#define RUN "run --platform a100-hdr --replay "

/* Node 4 runs beside the allreduce, although it comes after node 3, which waits for it. */
FC_TEST(nodes_follow_their_dependencies_and_the_gpu_computes_one_at_a_time)
{
    write_ranks("graph", 4,
                "1=3 3=4 7=500 5=2; 1=2 " ALLREDUCE
                "5=1; 1=1 3=4 7=1000; 1=4 3=4 7=700 5=1; 1=5 3=4 7=200 5=2");
    assert_exact(fc_test_time_us(REPLAY("graph", "")),
                 1000 + ring_allreduce_us(4, 1e6) + 500 + 200);
    assert_exact(fc_test_time_us(REPLAY("graph", "ranks: 8")),
                 1000 + ring_allreduce_us(8, 1e6) + 500 + 200);
}

FC_TEST(an_allgather_counts_one_block_and_a_reduce_scatter_all)
{
    write_ranks("sizes", 4,
                "1=1 3=7 comm_type=2 comm_size=250000; 1=2 5=1 3=7 comm_type=7 comm_size=1000000");
    assert_exact(fc_test_time_us(REPLAY("sizes", "")), ring_allreduce_us(4, 1e6));
}

FC_TEST(every_kind_of_collective_runs_under_nccl)
{
    for (int type = 0; type <= 9; type++) {
        g_autofree char *node = g_strdup_printf("3=7 comm_size=4096 comm_type=%d", type);
        write_ranks("kinds", 2, node);
        g_assert_cmpfloat(
            fc_test_time_us("platform: a100-hdr, workload: {kind: replay, trace: kinds}"), >, 1);
    }
}

FC_TEST(groups_come_from_a_file_from_metadata_or_from_their_users)
{
    static const char metadata[] = "1=9 3=1 "
                                   "values=['[{\"pg_name\":\"0\",\"ranks\":[],\"group_size\":8},{"
                                   "\"pg_name\":\"a\",\"ranks\":[0,2]}]'];";
    for (int rank = 0; rank < 4; rank++)
        write_rank("grouped", rank, rank % 2 ? ALLREDUCE "pg_name=b" : ALLREDUCE "pg_name=a");
    assert_exact(fc_test_time_us(REPLAY("grouped", "")), ring_allreduce_us(2, 1e6));
    fc_test_write("grouped/groups.json", "{\"a\": [0, 2], \"b\": [1, 3]}");
    assert_exact(fc_test_time_us(REPLAY("grouped/job.1.et", "")), ring_allreduce_us(2, 1e6));
    fc_test_write("grouped/groups.json", "{\"a\": [0, 1, 2], \"b\": [1, 3]}");
    fc_test_refused(2, "its peer, rank 1, makes no call on that group", RUN "grouped");

    g_autofree char *nodes = g_strconcat(metadata, ALLREDUCE "pg_name=a", NULL);
    write_rank("described", 0, nodes);
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("described", ""));
    g_assert_cmpfloat(fc_test_number(result, "recorded_ranks"), ==, 8);
    assert_exact(fc_test_number(result, "time_s"), ring_allreduce_us(2, 1e6) * 1e-6);
}

FC_TEST(work_in_flops_takes_its_time_from_the_device)
{
    write_rank(
        "flops", 0,
        "1=1 3=4 num_ops=2000000000 tensor_size=1000; 1=2 3=4 num_ops=1000 tensor_size=3000000");
    g_autoptr(fc_platform) platform = fc_test_platform("a100-hdr");
    const fc_device *device = &platform->node.device;
    assert_exact(fc_test_time_us("platform: a100-hdr, workload: {kind: replay, trace: flops}"),
                 1e6 * (2e9 / (device->fp16_flops * device->efficiency) +
                        3e6 / (device->memory_Bps * device->memory_efficiency)));
}

FC_TEST(a_recorded_stream_keeps_its_order_and_its_collectives_lose_their_waiting)
{
    write_rank("real", 0,
               "1=1 3=4 7=1000 stream=7; 1=2 7=9000 stream=7 " ALLREDUCE
               "; 1=3 3=4 7=500 stream=7");
    write_rank("real", 1,
               "1=1 3=4 7=1000 stream=7; 1=2 7=300 stream=7 " ALLREDUCE "; 1=3 3=4 7=500 stream=7");
    g_autoptr(json_t) result = fc_test_simulate(REPLAY("real", ""));
    assert_exact(fc_test_number(result, "time_s"), (1500 + ring_allreduce_us(2, 1e6)) * 1e-6);
    assert_exact(fc_test_number(result, "recorded_least_s"), 300e-6);
}

FC_TEST(messages_match_by_peer_and_tag_and_a_missing_peer_is_named)
{
    write_rank("pair", 0, "1=1 3=4 7=100; 1=2 5=1 3=5 comm_dst=1 comm_size=1000000 comm_tag=4");
    fc_test_refused(2, "node 2 (op) sends to rank 1, whose file is missing", RUN "pair");
    write_rank("pair", 1, "1=1 3=6 comm_src=0 comm_size=1000000 comm_tag=4; 1=2 5=1 3=4 7=50");
    assert_exact(fc_test_time_us(PLAIN("") ", workload: {kind: replay, trace: pair}"),
                 100 + 1010 + 50);
    write_rank("pair", 1, "1=1 3=6 comm_src=0 comm_size=1000000 comm_tag=5");
    fc_test_refused(2, "rank 0 sends 1 MB to rank 1, which has no receive for it", RUN "pair");
    write_rank("pair", 3, "3=4 7=1");
    fc_test_refused(2, "the file of rank 2 is missing", RUN "pair");
}

FC_TEST(a_cycle_is_named_within_a_rank_and_between_ranks)
{
    write_rank("cycle", 0, "1=1 3=4 5=3; 1=2 3=4; 1=3 3=4 5=4 5=2; 1=4 3=4 5=3");
    fc_test_refused(2, "a cycle: node 3 (op) waits for node 4 (op), which waits for node 3",
                    RUN "cycle");
    write_rank("cycle", 0, "1=1 " ALLREDUCE "pg_name=a; 1=2 5=1 " ALLREDUCE "pg_name=b");
    write_rank("cycle", 1, "1=1 " ALLREDUCE "pg_name=b; 1=2 5=1 " ALLREDUCE "pg_name=a");
    fc_test_refused(3, "rank 1 waits in call 1 (allreduce) of the group 'b'", RUN "cycle");
}

FC_TEST(a_damaged_or_incomplete_chakra_trace_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"1=1 3=4 5=8", "depends on node 8, which is not in the file"},
        {"1=1 3=4; 1=1 3=4", "both have the id 1"},
        {"3=7 comm_type=0", "has no comm_size"},
        {"3=7 comm_size=8 comm_type=17", "without a known comm_type"},
        {"3=77", "message 2 is not a node"},
        {"", "has no nodes"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_rank("bad", 0, cases[i][0]);
        fc_test_refused(2, cases[i][1], RUN "bad --ranks 2");
    }
    write_rank("bad", 0, ALLREDUCE);
    fc_test_refused(2, "give --ranks", RUN "bad");
    g_auto(fc_outcome) made =
        fc_test_shell("head -c 20 bad/job.0.et >cut.0.et; printf '\\377\\377\\377\\177' "
                      ">long.0.et; head -c 9000000 /dev/zero | gzip >zeros.0.et.gz");
    fc_test_refused(2, "ends inside the message at byte 8", RUN "cut.0.et");
    fc_test_refused(2, "limit of 16 MiB", RUN "long.0.et");
    fc_test_refused(2, "message 2 is not a node", RUN "zeros.0.et.gz");
}

/* Each rank sends 14 blocks of 128 KiB, one after another, and computes 7 times for 7 us. */
FC_TEST(real_chakra_traces_have_the_volumes_of_their_source)
{
    const char *folder = fc_test_shared("samples/chakra");
    if (!folder)
        return;
    assert_exact(fc_test_time_us(
                     PLAIN("") ", workload: {kind: replay, trace: '%s/ring-sendrecv-8'}", folder),
                 ring_allreduce_us(8, 1 << 20) + 49);
    assert_exact(fc_test_time_us(REPLAY("'%s/all_reduce-4'", ""), folder),
                 ring_allreduce_us(4, 1 << 20));
    g_autoptr(json_t) ddp = fc_test_simulate(REPLAY("'%s/real-ddp-rank0'", "ranks: 2"), folder);
    assert_exact(fc_test_number(ddp, "compute_s"), 292828e-6);
    assert_exact(fc_test_number(ddp, "collectives.0.bytes"), 102228128);
}
