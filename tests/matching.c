/* Holds the matcher, with its lists and backlogs, to a plain search in order. */
#include "sim/engine/matching.h"

#include "tests/support.h"

static bool fits(const fc_op *receive, const fc_op *send)
{
    return (receive->peer == FC_ANY_SOURCE || receive->peer == send->rank) &&
           receive->context == send->context &&
           (receive->tag == FC_ANY_TAG || receive->tag == send->tag);
}

static fc_request *search(GPtrArray *own, GPtrArray *others, fc_request *request)
{
    for (guint i = 0; i < others->len; i++) {
        const fc_op *other = &((fc_request *)others->pdata[i])->op;
        if (request->op.kind == FC_OP_RECV ? fits(&request->op, other) : fits(other, &request->op))
            return g_ptr_array_steal_index(others, i);
    }
    g_ptr_array_add(own, request);
    return NULL;
}

/* Sends and receives take turns to run ahead, so that long lists come and go on both sides. */
FC_TEST(crowds_of_messages_match_in_mpis_order)
{
    enum { COUNT = 20000, TURN = 1500, SENDERS = 3, TAGS = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree fc_request *requests = g_new0(fc_request, COUNT);
    g_autoptr(GPtrArray) sends = g_ptr_array_new(), receives = g_ptr_array_new();
    fc_matcher matcher;
    fc_matcher_init(&matcher, SENDERS + 1, true);
    for (int i = 0; i < COUNT; i++) {
        fc_request *request = &requests[i];
        int sender = g_rand_int_range(random, 1, SENDERS + 1),
            wildcards = g_rand_int_range(random, 0, 12);
        request->event.order = i;
        request->op = (fc_op){.kind = FC_OP_SEND,
                              .rank = sender,
                              .tag = g_rand_int_range(random, 0, TAGS),
                              .context = g_rand_boolean(random)};
        if (g_rand_double(random) < (i / TURN % 2 ? 0.1 : 0.9)) {
            request->pair = fc_matcher_hold(&matcher, &request->op);
            g_assert_true(fc_matcher_deliver(&matcher, request) ==
                          search(sends, receives, request));
            continue;
        }
        request->op = (fc_op){.kind = FC_OP_RECV,
                              .peer = wildcards < 2 ? FC_ANY_SOURCE : sender,
                              .tag = wildcards % 6 == 1 ? FC_ANY_TAG : request->op.tag,
                              .context = request->op.context};
        g_assert_true(fc_matcher_post(&matcher, request) == search(receives, sends, request));
    }
    g_autoptr(GPtrArray) left = fc_matcher_leftovers(&matcher);
    g_assert_nonnull(matcher.backlogs);
    g_assert_cmpuint(left->len, ==, sends->len + receives->len);
    fc_matcher_clear(&matcher);
}

FC_TEST(communicators_share_a_connection_under_mpi_but_not_under_a_profile_of_their_own)
{
    fc_matcher matcher;
    fc_matcher_init(&matcher, 2, false);
    for (int profile = 0; profile <= 1; profile++) {
        fc_op first = {.peer = 1, .context = 1, .profile = profile}, second = first;
        second.context = 2;
        const fc_pair *pair = fc_matcher_hold(&matcher, &first);
        g_assert_true(fc_matcher_hold(&matcher, &first) == pair);
        g_assert_cmpint(fc_matcher_hold(&matcher, &second) == pair, ==, profile == 0);
    }
    fc_matcher_clear(&matcher);
}
