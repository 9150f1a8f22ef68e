/* The GOAL grammar, matching, and programs that cannot finish. */
#include "tests/support.h"

static const char *const models[] = {"flow", "loggp"};

FC_TEST(goal_takes_comments_windows_lines_and_every_optional_part)
{
    const char *goal = "\xef\xbb\xbf// title\r;num_ranks 2\r;/* two;lines */\r;rank 0 {\r;"
                       "first_1: send 1000b to 1 tag -1 cpu 1 nic 0\r;l2: calc 2000 cpu 0\r;l2 "
                       "irequires first_1\r;}\r;"
                       "rank 1 {\r;recv 1000b from -1 tag 7\r;}\r;";
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 0), 2);
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 1), 11);
}

FC_TEST(a_receive_takes_the_message_with_its_tag)
{
    const char *goal = "num_ranks 2;rank 0 {;send 0b to 1 tag 1;c: calc 100000;s: send 0b to 1 tag "
                       "2;s requires c;};"
                       "rank 1 {;a: recv 0b from 0 tag 2;w: calc 50000;w requires a;b: recv 0b "
                       "from 0 tag 1;b requires w;}";
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 1), 160);
    assert_exact(fc_test_replay_us(PLAIN("") ", link_model: loggp", goal, 1), 160);
}

FC_TEST(a_wildcard_takes_the_first_message_to_arrive)
{
    const char *goal =
        "num_ranks 3;rank 0 {;a: recv 0b from -1 tag -1;w: calc 500000;w requires a;b: recv 0b "
        "from 1;b requires w;};"
        "rank 1 {;c: calc 100000;s: send 0b to 0;s requires c;};rank 2 {;send 0b to 0 tag 5;}";
    assert_exact(fc_test_replay_us(PLAIN(""), goal, 0), 510);
    assert_exact(fc_test_replay_us(PLAIN("") ", link_model: loggp", goal, 0), 510);
}

static void check_refused(int status, const char *goal, const char *message)
{
    g_autofree char *lines = g_strdelimit(g_strdup(goal), ";", '\n');
    fc_test_write("bad.goal", lines);
    for (size_t i = 0; i < (status == 3 ? G_N_ELEMENTS(models) : 1); i++)
        fc_test_refused(status, message, "run --platform ideal --link-model %s --replay bad.goal",
                        models[i]);
}

FC_TEST(a_deadlock_names_the_ranks_and_operations_of_its_cycle)
{
    const char *head_to_head =
        "num_ranks 2;rank 0 {;s: send 100000b to 1;r: recv 100000b from 1;r requires s;};"
        "rank 1 {;s: send 100000b to 0;r: recv 100000b from 0;r requires s;}";
    check_refused(
        3, head_to_head,
        "in a cycle:\n  rank 0 waits in send of 100 kB to rank 1 with tag 0 (s, bad.goal:3)\n"
        "  rank 1 waits in send of 100 kB to rank 0 with tag 0 (s, bad.goal:8)");
    check_refused(3, "num_ranks 1;rank 0 {;a: calc 1;b: calc 1;a requires b;b requires a;}",
                  "form a cycle");
}

FC_TEST(a_receive_that_nothing_matches_ends_the_run)
{
    check_refused(3, "num_ranks 2;rank 0 {;send 8b to 1 tag 1;};rank 1 {;recv 8b from 0 tag 2;}",
                  "rank 1 waits in recv of 8 B from rank 0 with tag 2");
}

FC_TEST(a_bad_schedule_is_refused_at_its_line)
{
    check_refused(2, "num_ranks 2;rank 0 {;send 8 to 1;}",
                  "bad.goal:3:8: expected 'b' after the size");
    check_refused(2, "num_ranks 2;rank 0 {;send 8b to 2;}",
                  "bad.goal:3:12: this is too large for a rank");
    check_refused(2, "num_ranks 1;rank 0 {;a: calc 1;a requires b;}",
                  "bad.goal:4:12: rank 0 has no label 'b'");
    check_refused(2, "num_ranks 2;rank 0 {;calc 1;}", "may be cut short");
    check_refused(2, "num_ranks 99999999999", "too large for the number of ranks");
}
