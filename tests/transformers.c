/* Transformers against the formulas of their layouts. */
#include "tests/support.h"

/* A micro-batch's activations are 1 MB, and a layer has 12 h^2 + 2 h parameters. */
#define SHAPE "hidden: 1000, layers: 8, heads: 8, sequence: 500, vocabulary: 0, bias: false"
#define FREE                                                                                       \
    "platform: {nodes: {count: 64}, network: {link: {bandwidth: 1000000TB/s, latency: 0us}}}"

static const double ALPHA_US = 10, LAYER_BYTES = 2 * 12002000.0;

static json_t *train_on(const char *platform, int ranks, const char *keys)
{
    return fc_test_simulate("%s, ranks: %d, workload: {kind: training, model: {" SHAPE "}, %s}",
                            platform, ranks, keys);
}

static void assert_traffic(json_t *result, double messages, double bytes)
{
    if (messages > 0)
        assert_exact(fc_test_number(result, "messages"), messages);
    assert_exact(fc_test_number(result, "network_bytes"), bytes);
    json_decref(result);
}

/* One rank alone takes 800 ms for 8 micro-batches, so each of 4 stages takes 25 ms for one. */
FC_TEST(a_pipeline_has_the_bubble_of_its_schedule)
{
    for (int chunks = 1; chunks <= 2; chunks++) {
        g_autofree char *keys = g_strdup_printf(
            "batch: 8, step_time: 800ms, pipeline_parallel: 4, interleave: %d", chunks);
        json_t *result = train_on(FREE, 4, keys);
        assert_exact(fc_test_number(result, "time_s"), (8 + 3.0 / chunks) * 0.025);
        assert_exact(fc_test_number(result, "bubble_s"), 3.0 / chunks * 0.025);
        assert_exact(fc_test_number(result, "compute_s"), 0.2);
        assert_traffic(result, 2 * 8 * (4 * chunks - 1), 2 * 8 * (4 * chunks - 1) * 1e6);
    }
}

FC_TEST(one_micro_batch_crosses_each_stage_twice)
{
    g_autoptr(json_t) result =
        train_on(PLAIN(""), 4, "batch: 1, step_time: 100ms, pipeline_parallel: 4");
    assert_exact(1e6 * fc_test_number(result, "time_s"), 100000 + 6 * (ALPHA_US + 1000));
}

/* On two ranks every allreduce algorithm makes each rank send as much as the whole vector. */
FC_TEST(tensor_parallelism_sums_four_times_in_a_layer)
{
    g_autoptr(json_t) one =
        fc_test_simulate(PLAIN("") ", ranks: 2, workload: {collective: allreduce, size: 1MB}");
    json_t *result = train_on(PLAIN(""), 2, "batch: 2, step_time: 100ms, tensor_parallel: 2");
    assert_exact(fc_test_number(result, "time_s"), 0.05 + 64 * fc_test_number(one, "time_s"));
    assert_traffic(result, 64 * fc_test_number(one, "messages"), 64 * 2e6);
    assert_traffic(train_on(PLAIN(""), 2, "batch: 2, tensor_parallel: 2, sequence_parallel: true"),
                   64 * 4, 64 * 2e6);
    assert_traffic(train_on(PLAIN(""), 2, "batch: 2, tensor_parallel: 2, recompute: full"), 0,
                   96 * 2e6);
}

/* A ring moves each byte 3 times among 4 ranks in a gather or a scatter, and an allreduce is both.
 */
FC_TEST(zero_trades_traffic_for_memory)
{
    static const double passes[] = {2, 2, 1 + 2, 3 * 2};
    for (int zero = 0; zero <= 3; zero++) {
        g_autofree char *keys = g_strdup_printf(
            "batch: 2, step_time: 100ms, overlap: false, algorithm: ring, zero: %d", zero);
        json_t *result = train_on(PLAIN(""), 4, keys);
        double calls = zero < 2 ? 2 : zero == 2 ? 2 * 8 + 1 : 6 * 8;
        assert_exact(1e6 * fc_test_number(result, "time_s"),
                     100000 + 3 * (calls * ALPHA_US + passes[zero] * 8 * LAYER_BYTES / 4 / 1000));
        assert_traffic(result, calls * 12, passes[zero] * 3 * 8 * LAYER_BYTES);
    }
}

/* With long passes, only each pass's first gather and the last layer's gradients show. */
FC_TEST(fsdp_fetches_the_next_layer_during_this_one)
{
    g_autoptr(json_t) result =
        train_on(PLAIN(""), 4, "batch: 1, step_time: 10s, algorithm: ring, zero: fsdp");
    assert_exact(1e6 * fc_test_number(result, "communication_s"),
                 3 * 3 * (ALPHA_US + LAYER_BYTES / 4 / 1000));
}

/* A layer has four all-to-alls. Each carries two copies of every token, and a quarter of those stay
 * on their rank. The experts have
 * no replicas, so only the attention, norms and router are summed. */
FC_TEST(expert_parallelism_sends_the_tokens_to_their_experts)
{
    assert_traffic(
        fc_test_simulate(
            PLAIN("") ", ranks: 4, workload: {kind: training, model: {" SHAPE
                      ", experts: 4, top_k: 2}, batch: 1, expert_parallel: 4, algorithm: ring}"),
        0, 8 * 4 * 3 * 2e6 + 6 * 8 * 2 * 4006000.0);
}

/* A node has a tensor pair. The replicas' gradients and the activations cross the network in either
 * order, unless the order puts them in one node. */
FC_TEST(the_order_of_the_ranks_decides_what_stays_in_a_node)
{
#define PAIRS PLAIN_WITH("ranks_per_node: 2, internal: nvlink3", "", "")
    assert_traffic(train_on(PAIRS, 4, "batch: 1, pipeline_parallel: 2, algorithm: ring"), 0,
                   2 * 2 * 1e6);
    assert_traffic(
        train_on(PAIRS, 4, "batch: 1, pipeline_parallel: 2, algorithm: ring, order: tp-pp-dp"), 0,
        2 * 8 * LAYER_BYTES);
}

/* Narayanan et al. count 96 B s l h^2 (1 + s/6h) operations with recomputation, and 72 without. */
FC_TEST(the_arithmetic_is_that_of_megatron)
{
    static const char *const recomputes[] = {"none", "full"};
    for (int i = 0; i < 2; i++) {
        g_autofree char *keys =
            g_strdup_printf("batch: 4, flash_attention: false, recompute: %s", recomputes[i]);
        g_autoptr(json_t) result =
            train_on(PLAIN_WITH("device: {fp16_tflops: 100}", "", ""), 1, keys);
        assert_exact(fc_test_number(result, "time_s"),
                     (72 + 24 * i) * 4 * 500 * 8 * 1e6 * (1 + 500 / 6000.0) / 100e12);
    }
}

/* Adam in mixed precision keeps 16 bytes a parameter, and a layer s b h (34 + 5 a s/h) of
 * activations. */
FC_TEST(the_memory_is_that_of_the_published_formulas)
{
    fc_test_write("memory.yaml",
                  "{platform: ideal, ranks: 4, workload: {kind: training, model: {" SHAPE
                  "}, batch: 1, step_time: 1s, flash_attention: false}}");
    g_autoptr(json_t) document = fc_test_json("run memory.yaml --vary zero=0,1,2");
    static const double bytes_each[] = {16, 4 + 12 / 4.0, 2 + 14 / 4.0};
    for (int zero = 0; zero < 3; zero++)
        assert_exact(
            fc_test_number(json_array_get(fc_test_at(document, "results"), zero), "memory_bytes"),
            bytes_each[zero] * 4 * LAYER_BYTES + 8 * 500 * 1000 * (34 + 5 * 8 * 0.5));
}

FC_TEST(a_layout_that_cannot_fit_draws_a_warning)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast run --platform h100-ndr --model llama3-8b --batch 1 --ranks 8 "
                      "--vary zero=0,3 --set recompute=full");
    assert_contains(outcome.err, "llama3-8b does not fit as tp1 pp1 dp8: a rank needs 12");
    g_assert_null(strstr(outcome.err, "zero3"));
    assert_contains(outcome.out, "does not fit\n");
}

FC_TEST(a_layout_that_does_not_divide_is_refused)
{
    static const char *const cases[][2] = {
        {"--ranks 12 --set tensor_parallel=8",
         "tensor 8 x pipeline 1 x data 1 is not the job's 12 ranks"},
        {"--ranks 5 --set tensor_parallel=5", "5 ranks cannot divide the model's 32 heads"},
        {"--ranks 64 --set pipeline_parallel=64", "more than the model's 32 layers"},
        {"--ranks 8 --set expert_parallel=3", "does not divide both the model's 8 experts"},
        {"--ranks 8 --set micro_batch=4", "micro-batches of 4 do not divide a replica's 6 samples"},
        {"--ranks 4 --set pipeline_parallel=4 --set interleave=2",
         "needs a multiple of the 4 stages"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        fc_test_refused(2, cases[i][1], "run --platform ideal --model mixtral-8x7b --batch 6 %s",
                        cases[i][0]);
}

FC_TEST(the_step_alone_is_the_computation_of_a_rank_that_holds_some_experts)
{
    g_autoptr(json_t) run = fc_test_json(
        "run --platform h100-ndr --model mixtral-8x7b --set sequence=2048 --batch 1 --ranks 16 "
        "--set expert_parallel=8 --set overlap=false");
    assert_near(fc_test_number(run, "results.0.alone_s"),
                fc_test_number(run, "results.0.compute_s"), 1e-3);
}
