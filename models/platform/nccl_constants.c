/* Declares the constants of a release of NCCL. */
#include "models/platform/nccl_constants.h"

#include "models/platform/nccl_keys.h"

#define CONSTANT(name, kind, text)                                                                 \
    {                                                                                              \
        name, FC_KEY_ANY, .type_text = (kind), .meaning = (text)                                   \
    }
static const fc_key rows[] = {
    /* What may run. */
    CONSTANT("has_algorithm", "true or false", "Whether the release has the algorithm at all"),
    CONSTANT("nvls_across_nodes", "true or false", "Whether NVLS can run on several nodes"),
    CONSTANT("ll128_capabilities", "list",
             "The compute capabilities that have LL128. With `any`, all from 70 on"),
    CONSTANT("network_ll128", "true or false", "Whether LL128 is safe between nodes"),
    CONSTANT("pxn", "true or false", "Whether grouped sends may leave by another GPU's NIC"),
    /* The search. */
    CONSTANT("speeds", "list", "The rates of a channel that the search tries, falling, in GB/s"),
    CONSTANT("crossing_speed", "number",
             "The GB/s between two CPUs, where a ring must cross there to reach its NIC; else 0"),
    CONSTANT("splits_fast_channels", "true or false",
             "Whether a channel of 25 GB/s or more is split in two"),
    CONSTANT("plain_tree", "true or false", "Whether a tree over several nodes is a plain one"),
    CONSTANT("max_channels", "number", "The most channels of a communicator"),
    CONSTANT("doubles_few_channels", "true or false",
             "Whether fewer than 16 channels of over 45 GB/s are doubled once more"),
    CONSTANT("keeps_node_channels", "true or false",
             "Whether a part of a mesh gets about as many channels as the whole"),
    CONSTANT("nvls_channels", "number", "The channels of NVLS"),
    CONSTANT("matches_nvls_channels", "true or false",
             "Whether rings and trees get at least as many"),
    /* The estimate. */
    CONSTANT("chooses_by_thresholds", "true or false",
             "Whether sizes choose, and not estimated times"),
    CONSTANT("base_latency", "number", "The estimated latency of a call, in µs"),
    CONSTANT("internal_hop", "number", "That of a hop inside a node, in µs"),
    CONSTANT("network_hop", "number", "That of a hop between nodes, in µs"),
    CONSTANT("posting_overhead", "number",
             "The least that any hop of a ring over several nodes takes, in µs"),
    CONSTANT("ring_counts_every_node", "true or false",
             "Whether a ring allreduce counts 2N hops between nodes, and not 2(N - 1)"),
    CONSTANT("plateau_factor", "number",
             "The factor on the latency of a large Simple ring allreduce over several nodes"),
    CONSTANT("plateau_bytes", "number", "The bytes for each rank and channel from which it counts"),
    CONSTANT("base_bandwidth", "number", "If above 0, the GB/s that replace the search's total"),
    CONSTANT("tree_share", "number", "The share of that total that a tree attains"),
    CONSTANT("tree_channel_limit", "number", "The most GB/s of a tree's channel; 0 for no limit"),
    CONSTANT("tree_limit", "number", "The most GB/s of all of them; 0 for no limit"),
    CONSTANT("share", "number", "The share of the rest that the protocol or algorithm attains"),
    CONSTANT("channel_limit", "number", "The most GB/s of a channel then; 0 for no limit"),
    CONSTANT("total_limit", "number", "The most GB/s of all of them; 0 for no limit"),
    CONSTANT("plain_tree_share", "number", "The factor on the bandwidth of a plain tree"),
    CONSTANT("size_factors", "list", "The factors on the bandwidth at 64 B, 128 B, 256 B, ..."),
    CONSTANT("nvls_tree_slows", "true or false",
             "Whether NVLSTree's bandwidth has the factor N/(2(N - 1))"),
    CONSTANT("nvls_efficiency", "number",
             "If above 0, NVLS's bandwidth is computed from its heads with this efficiency"),
    /* The division of a call. */
    CONSTANT("threads", "number", "The threads of a channel"),
    CONSTANT("thread_bytes", "number", "The least bytes that each of them should have"),
    CONSTANT("least_traffic", "number", "The least bytes that a channel should move"),
    CONSTANT("shrinks_tree_chunks", "true or false",
             "Whether a Simple tree has smaller chunks for smaller calls"),
    CONSTANT("peer_channel_speed", "number",
             "If above 0, a peer across the network gets a channel for each so many GB/s of NIC"),
    CONSTANT("pat_step", "number", "The time that PAT takes for each rank, in µs"),
    {0}};
const fc_key_table fc_nccl_constant_keys = {
    "nccl_constants", "constants", rows,
    .summary = "The [constants](nccl.md#releases) of a release of NCCL. Each may also be a mapping "
               "by [case](nccl.md#cases)."};

void fc_nccl_check_release(fc_diagnostics *diagnostics, const fc_value *release,
                           const fc_value *platform)
{
    static const char ADVICE[] = "give the figures under 'constants', as CHANGELOG.md describes";
    const fc_value *terms = fc_value_get(release, "terms"),
                   *constants = fc_value_get(release, "constants"),
                   *costs = fc_value_get(release, "costs");
    if (terms && fc_value_get(platform, "calibration"))
        fc_warn(diagnostics, terms->at, "NCCL's 'terms' have no effect; %s", ADVICE);
    else if (terms)
        fc_fail(diagnostics, terms->at, "NCCL has no 'terms'; %s", ADVICE);
    if (!fc_value_get(constants, "speeds"))
        fc_fail(diagnostics, release->at,
                "a library of the family nccl starts from a release; add 'preset: nccl-2.23'");
    if (!fc_keys_check(diagnostics, constants, &fc_nccl_constant_keys) ||
        !fc_keys_check(diagnostics, costs, &fc_nccl_cost_keys))
        return;
    for (guint i = 0; i < fc_value_count(constants); i++)
        fc_nccl_check_cases(diagnostics, fc_value_item(constants, i));
    fc_nccl_check_costs(diagnostics, costs);
}
