/* Programs in Lua, their sandbox, and pricing from measured primitives. */
#include "tests/support.h"

#define SCRIPT "workload: {kind: script, script: p.lua, params: {size: 1MB, pause: 2ms}}"
#define CURVES                                                                                     \
    "link_model: primitives, platform: {nodes: {count: 64}, network: {link: edr}, primitives: ["   \
    "{collective: pingpong, nodes: 2, ranks: 2, up_to: 1MB, lines: [{time: 5us, per_byte: 2ns}]}," \
    "{collective: allreduce, nodes: 2, ranks: 2, up_to: 1MB, lines: [{time: 10us, per_byte: "      \
    "1ns}]},"                                                                                      \
    "{collective: allreduce, nodes: 8, ranks: 8, up_to: 1MB, lines: [{time: 40us, per_byte: "      \
    "4ns}]}]}"

static double time_us(int ranks, const char *text)
{
    fc_test_write("p.lua", text);
    return fc_test_time_us(PLAIN("") ", ranks: %d, " SCRIPT, ranks);
}

static void refused(int status, const char *message, const char *text)
{
    fc_test_write("p.lua", text);
    fc_test_refused(status, message, "run --platform ideal --ranks 2 --script p.lua");
}

FC_TEST(a_script_computes_sends_and_reads_its_parameters)
{
    assert_exact(time_us(2, "\xef\xbb\xbfif rank == 0 then compute(params.pause)\r\nsend(1, "
                            "params.size) else recv(any) end\r\n"),
                 2000 + 1010);
    assert_exact(time_us(4, "sendrecv((rank + 1) % ranks, (rank - 1) % ranks, '1MB')"), 1010);
}

FC_TEST(computation_hides_a_transfer_until_it_is_waited_for)
{
    assert_exact(time_us(2, "local r = rank == 0 and isend(1, 50000) or irecv(0)\ncompute('40us') "
                            "wait(r) compute('1us')"),
                 60 + 1);
}

FC_TEST(wait_takes_the_requests_of_any_table)
{
    assert_exact(
        time_us(2, "wait({left = isend(1 - rank, '1MB'), [0] = irecv(1 - rank)}) compute('1us')"),
        1010 + 1);
}

FC_TEST(an_algorithm_that_no_call_has_draws_a_warning)
{
    fc_test_write("p.lua", "allreduce(8)");
    g_auto(fc_outcome) run =
        fc_test_shell("fabricast run --platform ideal --ranks 4 --script p.lua --algorithm bruck");
    assert_contains(run.err, "'bruck' has no effect");
}

FC_TEST(groups_run_their_collectives_side_by_side)
{
    /* 2(P-1)(alpha + n beta / P) on each group of 4. */
    assert_exact(time_us(8,
                         "local g = split(rank % 2) assert(g.ranks == 4 and g.rank == rank // 2)\n"
                         "g:allreduce('4MB', {algorithm = 'ring'})") -
                     time_us(8, "split(rank % 2)"),
                 6 * 1010);
}

FC_TEST(a_script_reaches_no_file_or_process)
{
    static const char *const names[] = {"io",     "os",      "require", "load",
                                        "dofile", "package", "debug",   "pcall"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = g_strdup_printf("\nlocal x = %s", names[i]),
                        *message = g_strdup_printf("p.lua:2:1: '%s' is not defined", names[i]);
        refused(2, message, text);
    }
}

FC_TEST(a_script_that_never_ends_is_stopped_at_its_line)
{
    refused(2, "p.lua:2:1: stopped here after too many instructions",
            "compute(1)\nwhile true do end");
    refused(2, "p.lua:3:1: stopped here after 100000 calls", "\nwhile true do\ncompute(1)\nend");
    refused(2, "p.lua:2:1: stopped here, above the limit of",
            "local s = 'x'\nwhile true do s = s .. s end");
}

FC_TEST(mistakes_in_a_script_are_named)
{
    refused(2, "another algorithm than rank 0",
            "allreduce(8, {algorithm = rank == 0 and 'ring' or 'rabenseifner'})");
    refused(2, "another list of sizes than rank 0", "allgatherv({rank, 1 - rank})");
    refused(2, "p.lua:1:1: there is no rank 2", "send(rank + 1, 8)");
    refused(2, "the same collectives in the same order", "allreduce(8 + 8 * rank)");
    refused(3, "p.lua:2", "\nrecv(1 - rank)");
}

FC_TEST(primitives_price_each_call_from_its_curve)
{
    fc_test_write("p.lua", "compute(rank * 1e-3) allreduce(1000)\nif rank == 0 then send(1, 1000) "
                           "elseif rank == 1 then recv(0) end");
    g_autoptr(json_t) measured =
        fc_test_simulate(CURVES ", ranks: 2, workload: {kind: script, script: p.lua}");
    assert_exact(fc_test_number(measured, "time_s"), 1e-6 * (1000 + 11 + 7));
    g_assert_null(json_object_get(measured, "extrapolated"));
    /* Half-way between 2 and 8 ranks, on logarithmic scales. */
    assert_exact(
        fc_test_time_us(CURVES ", ranks: 4, workload: {collective: allreduce, size: 1000}"),
        sqrt(11 * 44));
}

FC_TEST(primitives_mark_what_lies_beyond_their_curves)
{
    fc_test_write("p.lua", "allreduce(1000)");
    fc_test_write("far.yaml", "{" CURVES ", ranks: 64, workload: {kind: script, script: p.lua}}");
    g_auto(fc_outcome) far = fc_test_shell("fabricast run far.yaml");
    assert_contains(far.out, "extrapolated");
    assert_contains(far.err, "beyond the measured numbers of ranks");
    g_autoptr(json_t) run = fc_test_json("run far.yaml");
    assert_exact(fc_test_number(run, "results.0.time_s"),
                 1e-6 * (40 * 2 + 4 * (63.0 / 64) / (7.0 / 8)));
    fc_test_write("p.lua", "alltoall(8)");
    fc_test_refused(2, "no measured curve of alltoall", "run far.yaml");
    fc_test_refused(2, "has no measured curves", "run far.yaml --platform ideal");
}

FC_TEST(calibration_stores_the_curves_of_its_collectives)
{
    fc_test_write(
        "line.csv",
        "collective,nodes,ranks,bytes,time_us\nbcast,2,2,0,7\nbcast,2,2,1000,"
        "10\nbcast,2,2,2000,13\nbcast,2,2,8000,31\nbcast,2,2,16000,55\nbcast,2,2,32000,200\n");
    g_autoptr(json_t) report = fc_test_json("calibrate --platform ideal line.csv -o line.yaml");
    g_autoptr(json_t) run = fc_test_json("run --platform line.yaml --link-model primitives --ranks "
                                         "2 --collective bcast --size 4000,32000");
    assert_near(fc_test_number(run, "results.0.time_s"), 19e-6, 0.1);
    assert_near(fc_test_number(run, "results.1.time_s"), 200e-6, 0.1);
    g_autoptr(json_t) all = fc_test_json("run --platform line.yaml --link-model primitives --ranks "
                                         "2 --collective bcast --size 4000 --algorithm all");
    g_assert_cmpuint(json_array_size(fc_test_at(all, "results")), ==, 1);
}
