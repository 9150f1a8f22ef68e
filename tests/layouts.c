/* Pipeline schedules, context and expert parallelism, overlap and the host, against formulas. */
#include "tests/support.h"

/* A micro-batch's activations are 1 MB. A layer has 12 h^2 weights, and its scores 4 s h flops for
 * each token without FlashAttention. */
#define SHAPE "hidden: 1000, layers: 8, heads: 8, sequence: 500, vocabulary: 0, bias: false"
#define DEVICE(more) "device: {fp16_tflops: 1" more "}"
#define FREE_ON(device)                                                                            \
    "platform: {nodes: {count: 64, " device "}, network: {link: {bandwidth: 1000000TB/s, "         \
    "latency: 0us}}}"
#define FREE FREE_ON(DEVICE(""))

/* Of one micro-batch's forward pass through a layer, at 1 TFLOP/s. */
static const double WEIGHTS_S = 500 * 24e6 / 1e12, SCORES_S = 500 * 4 * 500e3 / 1e12;

static json_t *train(const char *platform, int ranks, const char *shape, const char *keys)
{
    return fc_test_simulate("%s, ranks: %d, workload: {kind: training, model: {" SHAPE "%s}, %s}",
                            platform, ranks, shape, keys);
}

static double figure_of(json_t *result, const char *key)
{
    double figure = fc_test_number(result, key);
    json_decref(result);
    return figure;
}

/* The bubbles are those of table 2 in the DeepSeek-V3 report, with F, B and W of one stage. That of
 * DualPipe is derived for F = W, which here differ by the scores. */
FC_TEST(each_schedule_has_its_published_bubble)
{
    for (int stages = 2; stages <= 8; stages *= 2) {
        double layers = 8.0 / stages, f = layers * (WEIGHTS_S + SCORES_S), b = 2 * f,
               w = layers * WEIGHTS_S;
        const struct {
            const char *name;
            double bubble_s;
        } schedules[] = {{"1f1b", (stages - 1) * (f + b)},
                         {"zero-bubble", (stages - 1) * (f + b - 2 * w)},
                         {"dualpipe", (stages / 2.0 - 1) * (f + b + b - 3 * w)}};
        for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
            g_autofree char *keys = g_strdup_printf(
                "batch: 20, flash_attention: false, pipeline_parallel: %d, schedule: %s", stages,
                schedules[i].name);
            assert_near(figure_of(train(FREE, stages, "", keys), "time_s"),
                        20 * (f + b) + schedules[i].bubble_s, i == 2 ? (f - w) / f / 10 : 1e-6);
        }
    }
}

FC_TEST(dualpipe_holds_two_copies_and_sums_them)
{
    g_autoptr(json_t)
        one = train(PLAIN(""), 2, "", "batch: 4, pipeline_parallel: 2"),
        two = train(PLAIN(""), 2, "", "batch: 4, pipeline_parallel: 2, schedule: dualpipe");
    double parameters = fc_test_number(one, "model_parameters");
    assert_exact(fc_test_number(two, "network_bytes") - fc_test_number(one, "network_bytes"),
                 2 * 2 * parameters);
    g_assert_cmpfloat(fc_test_number(two, "memory_bytes"), >, 16 * parameters);
    g_assert_cmpfloat(fc_test_number(one, "memory_bytes"), <, 10 * parameters);
}

/* The head has the arithmetic of four layers, so each of the three stages gets as much. */
FC_TEST(the_last_stage_gets_fewer_layers_for_its_head)
{
    static const char *const model = "model: {hidden: 1000, layers: 8, heads: 8, sequence: 500, "
                                     "vocabulary: 52000, causal: false, bias: false}";
    double layer_s = 3 * (WEIGHTS_S + SCORES_S);
    for (int is_even = 0; is_even < 2; is_even++) {
        json_t *result = fc_test_simulate(
            FREE ", ranks: 3, workload: {kind: training, %s, batch: 10, flash_attention: false, "
                 "pipeline_parallel: 3, layer_split: %s}",
            model, is_even ? "even" : "balanced");
        assert_near(figure_of(result, "time_s"), layer_s * (12 + 9 * (is_even ? 6 : 4)), 1e-6);
    }
}

FC_TEST(the_embedding_and_the_head_may_be_chunks_by_themselves)
{
    g_autoptr(json_t) run =
        fc_test_json("run --platform h100-ndr --model llama3-405b --ranks 128 --batch 16 --set "
                     "zero=1 --tolerance 10%% "
                     "--set tensor_parallel=8 --set pipeline_parallel=16 --set interleave=8");
    double bubble =
        fc_test_number(run, "results.0.bubble_s") /
        (fc_test_number(run, "results.0.time_s") - fc_test_number(run, "results.0.bubble_s"));
    assert_near(bubble, 15.0 / 8 / 16, 0.4);
}

/* Keys and values are 2 MB a layer. They go round once forwards and twice backwards, and then the
 * two ranks sum their gradients. */
FC_TEST(context_parallelism_passes_keys_and_values_round)
{
    g_autoptr(json_t) result =
        train(PLAIN(""), 2, "", "batch: 1, context_parallel: 2, step_time: 100s");
    assert_exact(fc_test_number(result, "network_bytes"),
                 8 * 3 * 2e6 + 2 * 2 * fc_test_number(result, "model_parameters"));
    assert_exact(fc_test_number(result, "compute_s"), 50);
    assert_exact(fc_test_number(result, "global_batch"), 1);
    /* Only the last layer's gradients are not hidden. */
    assert_near(fc_test_number(result, "communication_s"), 24e6 / 1e9, 0.01);
}

FC_TEST(overlap_hides_tensor_parallel_calls_behind_long_products)
{
#define KEYS "batch: 1, tensor_parallel: 2, sequence_parallel: true, step_time: 10s"
    assert_exact(figure_of(train(PLAIN(""), 2, "", KEYS), "time_s"), 5 + 64 * 510e-6);
    assert_exact(figure_of(train(PLAIN(""), 2, "", KEYS ", overlap_tensor: true"), "time_s"), 5);
}

/* A call that is hidden throughout takes its channels' share of the GPU for as long as it lasts. */
FC_TEST(overlap_costs_the_multiprocessors_of_the_channels)
{
#define GPUS(count)                                                                                \
    "platform: {extends: h100-ndr, nodes: {device: {preset: h100, multiprocessors: " count "}}}"
    g_autoptr(json_t) call =
        fc_test_simulate(GPUS("0") ", ranks: 2, workload: {collective: allreduce, size: 1MB}");
    const char *keys =
        "batch: 1, tensor_parallel: 2, overlap_tensor: true, step_time: 10s, launch: 0";
    double free_s = figure_of(train(GPUS("0"), 2, "", keys), "time_s"),
           shared_s = figure_of(train(GPUS("100"), 2, "", keys), "time_s");
    assert_near(shared_s - free_s,
                32 * fc_test_number(call, "time_s") * fc_test_number(call, "channels") / 100, 1e-3);
}

/* A layer has 18 kernels forwards and twice as many backwards. Calls that are shorter than that add
 * nothing, since the host runs ahead of them. */
FC_TEST(a_small_layer_takes_the_time_to_launch_it_at_any_tensor_degree)
{
    for (int tensor = 1; tensor <= 4; tensor *= 2) {
        g_autofree char *keys = g_strdup_printf("batch: 2, tensor_parallel: %d", tensor);
        assert_exact(figure_of(train(PLAIN_WITH(DEVICE(", launch: 2ms"), "", ""), tensor, "", keys),
                               "time_s"),
                     2 * 8 * 54 * 2e-3);
    }
}

FC_TEST(fp8_speeds_up_only_the_products_with_weights)
{
    g_autoptr(json_t) result = train(FREE_ON(DEVICE(", fp8_tflops: 2")), 1, "",
                                     "batch: 1, precision: fp8, flash_attention: false");
    assert_exact(fc_test_number(result, "time_s"), 8 * 3 * (WEIGHTS_S / 2 + SCORES_S));
    fc_test_refused(2, "the device a100 has no fp8_tflops",
                    "run --platform a100-hdr --model llama3-8b --batch 1 --set precision=fp8");
}

FC_TEST(a_mask_and_a_window_leave_out_scores)
{
    const struct {
        const char *shape;
        double share;
    } cases[] = {{", causal: false", 1},
                 {"", 0.5},
                 {", window: 100", 0.2 * 0.9},
                 {", window: 100, windowed_layers: 4", (0.5 + 0.2 * 0.9) / 2},
                 {", head_dim: 125, value_dim: 125, window: 9000", 0.5}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_exact(figure_of(train(FREE, 1, cases[i].shape, "batch: 1"), "at_peak_s"),
                     8 * 3 * (WEIGHTS_S + cases[i].share * SCORES_S));
}

/* Each of the four ranks routes a quarter of the tokens, twice, and keeps a quarter of those. There
 * are no replicas, and attention gathers and scatters 1 MB once in each pass. */
FC_TEST(an_expert_group_spans_the_tensor_ranks)
{
    assert_exact(
        figure_of(
            train(PLAIN(""), 4, ", experts: 4",
                  "batch: 1, tensor_parallel: 4, sequence_parallel: true, expert_parallel: 4"),
            "network_bytes"),
        8 * (4 * 4 * 0.5e6 * 3 / 4 + 4 * 3 * 1e6));
}

/* Two nodes hold four experts each. A token with two of all eight misses the other node in 6 of 28
 * cases. If both lie in one node's group, it goes there in half. */
FC_TEST(deepep_sends_a_token_once_to_each_node_that_needs_it)
{
#define TWO_NODES PLAIN_WITH("ranks_per_node: 2, internal: nvlink3", "", "")
#define ALL_FOUR "batch: 1, expert_parallel: 4"
    double plain = figure_of(train(TWO_NODES, 4, ", experts: 8", ALL_FOUR), "network_bytes"),
           each = 8 * 4 * 4 * 1e6;
    assert_near(plain -
                    figure_of(train(TWO_NODES, 4, ", experts: 8", ALL_FOUR ", dispatch: deepep"),
                              "network_bytes"),
                each * (1 - 22.0 / 28), 1e-4);
    assert_near(plain - figure_of(train(TWO_NODES, 4,
                                        ", experts: 8, expert_groups: 2, top_groups: 1", ALL_FOUR),
                                  "network_bytes"),
                each / 2, 1e-4);
}

/* The larger of two normal loads is 1/sqrt(pi) deviations above their mean, and a rank's four
 * experts halve the deviation. */
FC_TEST(an_expert_group_waits_for_its_busiest_rank)
{
    g_autoptr(json_t) result =
        train(FREE, 2, ", experts: 8", "batch: 1, expert_parallel: 2, expert_spread: 40%");
    assert_near(fc_test_number(result, "imbalance_s"),
                8 * 3 * (2 * WEIGHTS_S * 8 / 12) * 0.4 / 2 / sqrt(G_PI), 0.05);
}

/* Only the first forward pass and the last backward pass have no partner. The two ends of a pair
 * have too little computation to hide all. */
FC_TEST(paired_passes_hide_each_others_all_to_alls)
{
#define MIXTURE "batch: 10, expert_parallel: 2, step_time: 100s, zero: 0, overlap: false"
    double apart_s = figure_of(train(PLAIN(""), 2, ", experts: 2", MIXTURE), "communication_s"),
           paired_s =
               figure_of(train(PLAIN(""), 2, ", experts: 2", MIXTURE ", overlap_experts: true"),
                         "communication_s");
    assert_near(apart_s - paired_s, 9 * 8 * 4 * 1010e-6, 0.1);
}

FC_TEST(every_schedule_ends_with_every_kind_of_overlap)
{
    static const char *const schedules[] = {"1f1b", "1f1b, interleave: 2", "zero-bubble, zero: 3",
                                            "zero-bubble, interleave: 2", "dualpipe, zero: 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        g_autofree char *keys = g_strdup_printf(
            "batch: 8, tensor_parallel: 2, context_parallel: 2, pipeline_parallel: 4, "
            "expert_parallel: 2, expert_tensor_parallel: 2, overlap_tensor: true, recompute: full, "
            "overlap_experts: true, order: tp-pp-dp, step_time: 16s, schedule: %s",
            schedules[i]);
        assert_exact(figure_of(train(PLAIN(""), 16,
                                     ", experts: 4, shared_experts: 1, dense_layers: 1", keys),
                               "compute_s"),
                     1);
    }
}

FC_TEST(rounds_that_are_left_out_take_as_long_as_the_others)
{
    static const char *const schedules[] = {"1f1b", "zero-bubble --set interleave=2", "dualpipe"};
    for (size_t i = 0; i < G_N_ELEMENTS(schedules); i++) {
        g_autoptr(json_t) run =
            fc_test_json("run --platform h100-ndr --model gpt2-xl --ranks 16 --batch 82 --set "
                         "pipeline_parallel=%d "
                         "--vary tolerance=0,0.5%% --set algorithm=ring --set schedule=%s",
                         i == 1 ? 2 : 4, schedules[i]);
        g_assert_cmpfloat(fc_test_number(run, "results.1.skipped_messages"), >, 0);
        assert_near(fc_test_number(run, "results.1.time_s"),
                    fc_test_number(run, "results.0.time_s"), 0.005);
        assert_near(fc_test_number(run, "results.1.network_bytes"),
                    fc_test_number(run, "results.0.network_bytes"), 1e-3);
    }
}

/* A ring of two ranks takes two latencies for an allreduce. */
FC_TEST(calls_for_each_tensor_pay_their_latency_six_times_a_layer)
{
#define SUMMED "batch: 1, overlap: false, algorithm: ring, per_tensor: "
    assert_near(figure_of(train(PLAIN(""), 2, "", SUMMED "true"), "time_s") -
                    figure_of(train(PLAIN(""), 2, "", SUMMED "false"), "time_s"),
                (6 * 8 - 1) * 20e-6, 1e-3);
}
