/* Changes the hardware of calibrated platforms. What was measured is the wire plus the software, so
 * each expected time is the textbook's, with the wire's terms changed and the others kept. */
#include "lib/fabricast.h"
#include "tests/support.h"

/* The wires have no headers. A megabyte takes 1,000 us on the first, and 250 us on the second. */
static void write_wires(void)
{
    fc_test_write("slow.yaml", "{bandwidth: 1GB/s, latency: 10us, eager_limit: 1GB}");
    fc_test_write("fast.yaml", "{bandwidth: 4GB/s, latency: 4us, overhead: 50us, eager_limit: 8}");
}

/* A small message takes 2 x 3 + 12 us, and each byte 2 ns, of which 1 ns is the wire's. A large one
 * takes 2 x 5 + 30 us, and gets 80% of the wire. */
#define RANGES                                                                                     \
    "ranges: [{from: 0, latency: 12us, overhead: 3us, bandwidth: 0.5GB/s}, "                       \
    "{from: 100kB, latency: 30us, overhead: 5us, bandwidth: 0.8GB/s}]"
#define MEASURED "{preset: slow.yaml, " RANGES "}"

/* The same machine with its measured link at the top, under `libraries`, and inside a node. */
static void write_machines(void)
{
    write_wires();
    fc_test_write("top.yaml", "{nodes: {count: 2}, network: {link: " MEASURED "}}");
    fc_test_write("apart.yaml", "{nodes: {count: 2}, network: {link: slow.yaml}, library: openmpi, "
                                "libraries: {mpi: {network: {link: {" RANGES "}}}}}");
    fc_test_write("inside.yaml", "{nodes: {count: 1, ranks_per_node: 2, internal: " MEASURED
                                 "}, network: {link: edr}}");
}

typedef struct {
    double small_us, large_us; /* of 1 kB and 1 MB */
} times;

static void assert_pingpong(times expected, const char *platform, const char *flags)
{
    g_autoptr(json_t) run =
        fc_test_json("run --platform %s --collective pingpong --size 1kB,1MB %s", platform, flags);
    fc_test_near(flags, 1e6 * fc_test_number(run, "results.0.time_s"), expected.small_us, 1e-6);
    fc_test_near(flags, 1e6 * fc_test_number(run, "results.1.time_s"), expected.large_us, 1e-6);
}

static const times AS_MEASURED = {6 + 12 + 2, 10 + 30 + 1250},
                   ON_FAST_WIRE = {6 + 6 + 1.25, 10 + 24 + 312.5};

FC_TEST(another_wire_moves_the_measured_ranges_and_keeps_the_softwares_costs)
{
    static const struct {
        const char *flags; /* @ stands for the link's path */
        times expected;
    } cases[] = {
        {"--set @=slow.yaml", {20, 1290}},
        {"--set @=fast.yaml", {13.25, 346.5}},
        {"--set @.preset=fast.yaml --set @.eager_limit=1GB", {13.25, 346.5}},
        {"--set @.bandwidth=4GB/s --set @.latency=4us", {13.25, 346.5}},
        {"--set @.loggp.G=0.25ns --set @.loggp.L=4us", {13.25, 346.5}},
        {"--set '@={bandwidth: 4GB/s, latency: 4us}'", {13.25, 346.5}},
        {"--set @=fast.yaml --set @.latency=10us", {6 + 12 + 1.25, 10 + 30 + 312.5}},
        {"--set @.bandwidth=0.5GB/s --set @.latency=50us", {6 + 52 + 3, 10 + 70 + 2500}},
        {"--set @=fast.yaml --set @.ranges.0.latency=1us", {6 + 1 + 1.25, 346.5}},
        {"--set @.overhead=20us", {40 + 12 + 2, 40 + 30 + 1250}},
        {"--set @.loggp.o=0us", {12 + 2, 30 + 1250}},
        {"--set @.send_overhead=20us", {23 + 12 + 2, 25 + 30 + 1250}},
        {"--set @.latency_per_byte=1ns", {20 + 1, 1290 + 1000}},
        {"--set '@={preset: fast.yaml, ranges: []}'", {100 + 4 + 0.25, 100 + 4 + 250}},
    };
    static const char *const machines[][2] = {{"top.yaml", "network.link"},
                                              {"apart.yaml", "network.link"},
                                              {"inside.yaml", "nodes.internal"}};
    write_machines();
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(cases); j++) {
            g_autoptr(GString) flags = g_string_new(cases[j].flags);
            g_string_replace(flags, "@", machines[i][1], 0);
            assert_pingpong(cases[j].expected, machines[i][0], flags->str);
        }
}

FC_TEST(a_wire_is_changed_alike_by_every_route)
{
    write_machines();
    static const char *const machines[] = {"top.yaml", "apart.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        assert_pingpong(AS_MEASURED, machines[i], "");
        assert_pingpong(ON_FAST_WIRE, machines[i], "--vary network.link=fast.yaml");
        assert_pingpong(ON_FAST_WIRE, machines[i],
                        "--set adjust.network_bandwidth=4 --set adjust.network_latency=0.4");
        fc_test_write("study.yaml", "variants: [{name: fast, network: {link: fast.yaml}}]");
        assert_pingpong(ON_FAST_WIRE, machines[i], "study.yaml");
        static const char *const links[] = {"fast.yaml", "{bandwidth: 4GB/s, latency: 4us}"};
        for (size_t j = 0; j < G_N_ELEMENTS(links); j++) {
            g_autofree char *child =
                g_strdup_printf("{extends: %s, network: {link: %s}}", machines[i], links[j]);
            fc_test_write("child.yaml", child);
            assert_pingpong(ON_FAST_WIRE, "child.yaml", "");
            assert_pingpong(AS_MEASURED, "child.yaml",
                            "--set network.link.bandwidth=1GB/s --set network.link.latency=10us");
        }
    }
    assert_pingpong(ON_FAST_WIRE, "apart.yaml", "--set libraries.mpi.network.link=fast.yaml");
    assert_pingpong(ON_FAST_WIRE, "inside.yaml",
                    "--set adjust.internal_bandwidth=4 --set adjust.internal_latency=0.4");
}

FC_TEST(a_mapping_replaces_a_librarys_entry)
{
    write_machines();
    assert_pingpong((times){11, 1010}, "apart.yaml", "--set 'libraries.mpi={buffers: host}'");
}

FC_TEST(the_c_library_changes_a_wire_alike)
{
    write_machines();
    fc_platform *platform = fc_platform_open("apart.yaml", NULL);
    fc_scenario *scenario = fc_scenario_parse("workload: {collective: pingpong, size: 1MB}", NULL);
    g_assert_true(fc_scenario_set(scenario, "network.link", "fast.yaml", NULL));
    fc_results *results = fc_run_scenario(scenario, platform, NULL);
    assert_exact(1e6 * fc_results_number(results, 0, "time_s"), ON_FAST_WIRE.large_us);
    fc_results_free(results);
    fc_scenario_free(scenario);
    fc_platform_free(platform);
}

FC_TEST(a_what_if_halves_only_the_wires_part_of_a_measured_latency)
{
    write_machines();
    g_autoptr(json_t) run =
        fc_test_json("explain --platform top.yaml --collective pingpong --size 1kB");
    assert_contains(json_string_value(fc_test_at(run, "results.0.what_if.0.key")),
                    "network_latency");
    assert_exact(1e6 * fc_test_number(run, "results.0.what_if.0.time_s"), AS_MEASURED.small_us - 5);
}

FC_TEST(a_measured_duplex_limit_moves_with_the_wire)
{
    write_wires();
    fc_test_write("duplex.yaml", "{nodes: {count: 2}, network: {link: {preset: slow.yaml, "
                                 "duplex_bandwidth: 1GB/s, ranges: [{from: 0}]}}}");
    g_autoptr(json_t) run = fc_test_json("run --platform duplex.yaml --collective sendrecv --size "
                                         "1MB --vary network.link=slow.yaml,fast.yaml");
    assert_exact(1e6 * fc_test_number(run, "results.0.time_s"), 10 + 2000);
    assert_exact(1e6 * fc_test_number(run, "results.1.time_s"), 4 + 500);
}

/* The transports have no headers. A calibration leaves the costs of the first in the ranges. */
static void write_machine_with_sockets(void)
{
    write_wires();
    fc_test_write("sockets.yaml", "{latency: 8us, overhead: 2us, overhead_per_byte: 0.4ns}");
    fc_test_write("slower.yaml", "{latency: 9us, overhead: 4us, overhead_per_byte: 0.6ns}");
    fc_test_write("tcp.yaml",
                  "{nodes: {count: 2}, network: {link: {preset: slow.yaml, ranges: [{from: 0, "
                  "latency: 30us, overhead: 5us, overhead_per_byte: 1.1ns}]}, transport: {preset: "
                  "sockets.yaml, latency: 0us, overhead: 0us, overhead_per_byte: 0ns}}}");
}

FC_TEST(the_measured_costs_of_sockets_are_counted_once)
{
    write_machine_with_sockets();
    assert_pingpong((times){41.1, 1140}, "tcp.yaml", "--set network.transport=sockets.yaml");
    assert_pingpong((times){45 + 1.3, 45 + 1300}, "tcp.yaml",
                    "--set network.transport=slower.yaml");
    assert_pingpong((times){43.1, 1142}, "tcp.yaml", "--set network.transport.latency=10us");
}

FC_TEST(sockets_that_filled_their_wire_follow_a_faster_one_up_to_the_cpus_limit)
{
    write_machine_with_sockets();
    assert_pingpong((times){40.55, 40 + 550}, "tcp.yaml", "--set network.link.bandwidth=2GB/s");
    assert_pingpong((times){40.4, 40 + 400}, "tcp.yaml", "--set adjust.network_bandwidth=10");
}

FC_TEST(the_measured_costs_of_sockets_do_not_apply_to_rdma)
{
    write_machine_with_sockets();
    assert_pingpong((times){11, 1010}, "tcp.yaml", "--set network.transport=rdma");
    g_auto(fc_outcome) outcome = fc_test_shell(
        "fabricast run --platform tcp.yaml --collective barrier --set network.transport=rdma");
    assert_contains(outcome.err, "do not apply to rdma");
}

FC_TEST(a_fitted_cost_of_a_transport_stays_with_that_transport)
{
    write_machine_with_sockets();
    fc_test_write("trained.yaml",
                  "{nodes: {count: 2}, calibration: {}, network: {link: {preset: slow.yaml, "
                  "transport: sockets.yaml}, transport: {overhead_per_byte: 2ns}}}");
    assert_pingpong((times){22 + 2, 22 + 2000}, "trained.yaml",
                    "--set network.transport=sockets.yaml");
    assert_pingpong((times){11, 1010}, "trained.yaml", "--set network.link=slow.yaml");
}

#define RELEASED(name) fc_test_source("tests/released/" name)

/* Above the eager limit each of the two messages takes three latencies, and the last confirmation a
 * seventh. A message is striped over two NICs. Its 4 MiB are 1,024 packets with 26 bytes of
 * headers, and the fit gave it 11.95 of the wire's 12.5 GB/s. */
FC_TEST(a_faster_link_speeds_up_abci_by_the_wires_share)
{
    const double wire_us = 1024 * (4096 + 26) / (2 * 11.95e3);
    const char *const machines[] = {"abci-calibrated", RELEASED("mpi-calibrated.yaml")};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
#define PINGPONG "run --platform '%s' --collective pingpong --size 4MiB "
        g_autoptr(json_t) own = fc_test_json(PINGPONG, machines[i]);
        g_autoptr(json_t) named = fc_test_json(PINGPONG "--vary network.link=edr,ndr", machines[i]);
        g_autoptr(json_t) keyed = fc_test_json(
            PINGPONG "--set network.link.bandwidth=400Gb/s --set network.link.latency=50us",
            machines[i]);
        double own_us = 1e6 * fc_test_number(own, "results.0.time_s"),
               correction = i ? 1 : fc_test_number(own, "results.0.correction");
        assert_near(1e6 * fc_test_number(named, "results.0.time_s"), own_us, 0);
        assert_exact(1e6 * fc_test_number(named, "results.1.time_s"),
                     own_us + correction * (3.5 * (0.130 - 0.090) - 0.75 * wire_us));
        assert_exact(1e6 * fc_test_number(keyed, "results.0.time_s"),
                     own_us + correction * (3.5 * (50 - 0.5) - 0.75 * wire_us));
    }
}

/* Two GPUs on two nodes make a ring of two channels, or four from 25 GB/s. */
static void write_fitted_nccl(const char *channel_bandwidth)
{
    g_autofree char *text = g_strdup_printf(
        "{nodes: {count: 2, device: v100}, network: {link: {bandwidth: 10GB/s, latency: 1us}}, "
        "library: nccl, calibration: {}, nccl: {network_channel_bandwidth: %s}}",
        channel_bandwidth);
    fc_test_write("fitted.yaml", text);
}

static double ring_GBps(const char *flags)
{
    g_autoptr(json_t) run = fc_test_json("run --platform fitted.yaml --collective allreduce --size "
                                         "1GiB --algorithm ring --set protocol=simple %s",
                                         flags);
    return fc_test_number(run, "results.0.busbw_Bps") / 1e9;
}

FC_TEST(nccls_fitted_rates_move_with_the_wire_where_they_filled_it)
{
    write_fitted_nccl("4.5GB/s");
    assert_near(ring_GBps(""), 9, 0.01);
    assert_near(ring_GBps("--set network.link.bandwidth=20GB/s"), 18, 0.01);
    assert_near(ring_GBps("--set network.link.bandwidth=40GB/s"), 36, 0.01);
    assert_near(ring_GBps("--set adjust.network_bandwidth=0.5"), 4.5, 0.01);
    assert_near(ring_GBps("--set network.link.bandwidth=20GB/s "
                          "--set nccl.network_channel_bandwidth=5GB/s"),
                10, 0.01);
    write_fitted_nccl("2GB/s");
    assert_near(ring_GBps("--set network.link.bandwidth=20GB/s"), 4, 0.01);
}

/* A ring of four GPUs takes six hops in turn. */
FC_TEST(nccls_hops_move_with_the_latency_of_the_link_inside_a_node)
{
    const char *const machines[] = {"a100-hdr", RELEASED("nccl-calibrated.yaml")};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autoptr(json_t) run = fc_test_json(
            "run --platform '%s' --ranks 4 --collective allreduce --size 16 --algorithm ring "
            "--vary nodes.internal.latency=2us,12us",
            machines[i]);
        assert_exact(fc_test_number(run, "results.1.time_s") -
                         fc_test_number(run, "results.0.time_s"),
                     6 * 10e-6);
    }
}

static const char *internal_link_of(const char *yaml)
{
    g_autoptr(fc_platform) platform = fc_test_platform("%s", yaml);
    return g_intern_string(platform->node.internal->name);
}

FC_TEST(a_device_brings_its_usual_link_unless_the_nodes_had_another)
{
    g_assert_cmpstr(internal_link_of("{extends: h100-ndr, nodes: {device: b200}}"), ==, "nvlink5");
    g_assert_cmpstr(internal_link_of("{extends: edr-64, nodes: {device: a100}}"), ==, "nvlink3");
    g_assert_cmpstr(
        internal_link_of("{extends: h100-ndr, nodes: {device: b200, internal: nvlink4}}"), ==,
        "nvlink4");
#define ONE_NODE "run --platform h100-ndr --ranks 8 --collective allreduce --size 64MiB "
    g_autoptr(json_t) implied = fc_test_json(ONE_NODE "--set nodes.device=b200");
    g_autoptr(json_t) named =
        fc_test_json(ONE_NODE "--set nodes.device=b200 --set nodes.internal=nvlink5");
    assert_near(fc_test_number(implied, "results.0.time_s"),
                fc_test_number(named, "results.0.time_s"), 0);
    fc_test_write("cards.yaml", "{extends: h100-ndr, nodes: {internal: pcie5}}");
    g_auto(fc_outcome) cards =
        fc_test_shell("fabricast platform show cards.yaml --set nodes.device=b200");
    assert_contains(cards.err, "the nodes keep their link pcie5");
}

FC_TEST(abci_trains_on_v100s_and_has_the_link_that_its_release_had)
{
    g_autoptr(json_t) step =
        fc_test_json("run --platform abci,abci-calibrated --ranks 1 --model resnet50 --batch 64");
    g_autoptr(json_t) v100 = fc_test_json(
        "run --platform ideal --set nodes.device=v100 --ranks 1 --model resnet50 --batch 64");
    assert_exact(fc_test_number(step, "results.0.time_s"),
                 fc_test_number(v100, "results.0.time_s"));
    assert_exact(fc_test_number(step, "results.1.time_s"),
                 fc_test_number(v100, "results.0.time_s"));
    /* Both links are fits to the same logs, from different starting values. */
#define STREAM "run --platform '%s' --collective stream --size 1MiB --set corrections=[]"
    g_autoptr(json_t) link_now = fc_test_json(STREAM, "abci-calibrated");
    g_autoptr(json_t) link_then = fc_test_json(STREAM, RELEASED("mpi-calibrated.yaml"));
    assert_near(fc_test_number(link_now, "results.0.time_s"),
                fc_test_number(link_then, "results.0.time_s"), 1e-4);
}

/* The costs of shared memory are those of host buffers alone. */
FC_TEST(device_buffers_use_the_gpus_link_and_host_buffers_the_measured_memory)
{
#define INSIDE "run --ranks 2 --set node_count=1 --collective pingpong --size 1MiB --platform "
    g_autoptr(json_t) device = fc_test_json(INSIDE "abci,abci-calibrated --buffers device");
    assert_exact(1e6 * fc_test_number(device, "results.1.time_s"),
                 fc_test_number(device, "results.0.time_s") * 1e6);
    g_autoptr(json_t) host =
        fc_test_json(INSIDE "abci-calibrated --vary nodes.internal=shm,nvlink4");
    assert_exact(fc_test_number(host, "results.1.time_s"),
                 fc_test_number(host, "results.0.time_s"));
    g_assert_cmpfloat(fc_test_number(device, "results.1.time_s"), <,
                      fc_test_number(host, "results.0.time_s") / 4);
}

/* The second device is twice as fast at everything. */
FC_TEST(a_measured_step_time_moves_with_the_device)
{
    g_autoptr(json_t) run = fc_test_json(
        "run --platform '%s' --ranks 1 --model resnet50 --batch 64 --set "
        "nodes.device.fp32_tflops=31.4 "
        "--set nodes.device.memory_bandwidth=1800GB/s --set nodes.device.launch=22.5us",
        RELEASED("training-profile.yaml"));
    assert_exact(fc_test_number(run, "results.0.time_s"), 0.200 / 2);
}

/* The host's CPU adds up host buffers whether or not the node has GPUs. */
FC_TEST(taking_the_gpus_away_leaves_the_rates_that_were_fitted_on_host_buffers)
{
    g_autoptr(json_t) document =
        fc_test_json("run --platform abci-calibrated --vary nodes.device=v100,cpu --collective "
                     "allreduce --size 1MiB --ranks 32");
    assert_exact(fc_test_number(document, "results.1.time_s"),
                 fc_test_number(document, "results.0.time_s"));
}
