/* What each rank holds at each moment of a lesson: in the terminal's steps, and in the films that
 * its page plays. */
#include "models/collective/registry.h"
#include "tests/support.h"

/* The data of the page that `fabricast teach ARGUMENTS` writes, or NULL if it refuses them. */
static json_t *page_of(const char *arguments)
{
    g_auto(fc_outcome) outcome =
        fc_test_shell("fabricast teach %s --report film.html >/dev/null && sed -n 's,^<script "
                      "type=\"application/json\" id=\"data\">\\(.*\\)</script>$,\\1,p' film.html",
                      arguments);
    if (outcome.status != 0)
        assert_contains(outcome.err, "needs");
    return outcome.status == 0 ? json_loads(outcome.out, 0, NULL) : NULL;
}

static void apply_changes(json_t *grid, const json_t *message)
{
    const json_t *changes = json_object_get(message, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        json_t *row = json_array_get(grid, json_integer_value(json_array_get(change, 0)));
        size_t column = json_integer_value(json_array_get(change, 1));
        while (json_array_size(row) <= column)
            json_array_append_new(row, json_null());
        json_array_set(row, column, json_array_get(change, 2));
    }
}

static size_t count_finished(const json_t *grid)
{
    size_t count = 0;
    for (size_t row = 0; row < json_array_size(grid); row++)
        for (size_t column = 0; column < json_array_size(json_array_get(grid, row)); column++)
            count += json_is_true(
                json_object_get(json_array_get(json_array_get(grid, row), column), "finished"));
    return count;
}

static size_t promised_cells(const fc_collective *collective, size_t ranks)
{
    if (collective->after == FC_NOBODY)
        return 0;
    return collective->personal ||
                   (collective->after == FC_EVERYONE && collective->size != FC_SIZE_NONE)
               ? ranks * ranks
               : ranks;
}

FC_TEST(every_algorithm_is_told_to_its_end)
{
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        const fc_collective *collective = &fc_collectives[(*row)->collective];
        g_autoptr(json_t) lesson = fc_test_json("teach %s %s", collective->name, (*row)->name);
        const json_t *told = fc_test_at(lesson, "algorithms.0"),
                     *steps = fc_test_at(told, "story.steps");
        g_assert_cmpstr(fc_json_get_text(told, "algorithm"), ==, (*row)->name);
        g_assert_true(g_regex_match_simple("^[A-Z].*[^.]\\. [A-Z][^.]*\\.$",
                                           fc_json_get_text(told, "idea"), 0, 0));
        g_assert_cmpuint(count_finished(json_object_get(
                             json_array_get(steps, json_array_size(steps) - 1), "grid")),
                         ==,
                         promised_cells(collective, (size_t)fc_json_get_number(lesson, "ranks")));
        if (!json_object_get(told, "cause"))
            assert_near(fc_json_get_number(told, "time_s"), fc_json_get_number(told, "formula_s"),
                        0.005);
    }
}

/* A message is received neither before it arrives nor after the call has ended, and what is
 * finished stays so, until all that the collective promises is. */
static void check_film(const fc_collective *collective, int ranks, const json_t *row)
{
    g_autofree char *what = g_strdup_printf("finished cells of %s %s on %d ranks", collective->name,
                                            fc_json_get_text(row, "algorithm"), ranks);
    const json_t *messages = fc_test_at(row, "film.messages");
    g_autoptr(json_t) grid = json_deep_copy(fc_test_at(row, "film.start"));
    size_t finished = count_finished(grid);
    double now_s = 0;
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        g_assert_cmpfloat(fc_json_get_number(message, "received_s"), >=, now_s);
        now_s = fc_json_get_number(message, "received_s");
        g_assert_cmpfloat(fc_json_get_number(message, "arrival_s"), >, 0);
        g_assert_cmpfloat(now_s, >=, fc_json_get_number(message, "arrival_s"));
        apply_changes(grid, message);
        size_t before = finished;
        finished = count_finished(grid);
        g_assert_cmpuint(finished, >=, before);
    }
    /* A benchmark between pairs reports the time of one of its messages. */
    if (collective->before != FC_NOBODY)
        g_assert_cmpfloat(now_s, <=, fc_json_get_number(row, "time_s") * (1 + 1e-7));
    fc_test_near(what, (double)finished, (double)promised_cells(collective, ranks), 0);
}

/* Adds the algorithms whose films were checked to `seen`. */
static void check_films(const fc_collective *collective, int ranks, const char *more, json_t *seen)
{
    g_autofree char *arguments = g_strdup_printf("%s --ranks %d %s", collective->name, ranks, more);
    g_autoptr(json_t) page = page_of(arguments);
    const json_t *rows = json_object_get(page, "algorithms");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *name =
            g_strconcat(collective->name, " ", fc_json_get_text(row, "algorithm"), NULL);
        if (!json_object_get(row, "film"))
            continue;
        check_film(collective, ranks, row);
        json_object_set_new(seen, name, json_true());
    }
}

/* Naming one algorithm puts the lesson on a platform that suits it, and films its rivals there too.
 * The last algorithms of a collective have the most rivals on their platforms, so they go first. */
FC_TEST(every_film_ends_with_what_its_collective_promises_at_awkward_rank_counts)
{
    static const int counts[] = {3, 5, 6, 7, 10, 14};
    size_t algorithms = 0;
    while (fc_algorithms[algorithms])
        algorithms++;
    g_autoptr(json_t) ever_seen = json_object();
    for (size_t i = FC_SWEEP_STRIDE / 2; i < G_N_ELEMENTS(counts); i += FC_SWEEP_STRIDE) {
        g_autoptr(json_t) seen = json_object();
        for (size_t row = algorithms; row-- > 0;) {
            const fc_algorithm *one = fc_algorithms[row];
            const fc_collective *collective = &fc_collectives[one->collective];
            g_autofree char *name = g_strconcat(collective->name, " ", one->name, NULL);
            bool is_for_two = g_str_equal(one->name, "two-ranks");
            if (!json_object_get(is_for_two ? ever_seen : seen, name) &&
                !(collective->paired && counts[i] % 2))
                check_films(collective, is_for_two ? 2 : counts[i], one->name, seen);
        }
        json_object_update(ever_seen, seen);
    }
    g_assert_cmpuint(json_object_size(ever_seen), ==, algorithms);
}

FC_TEST(films_are_right_when_eager_messages_overtake_one_another)
{
    g_autoptr(json_t) seen = json_object();
    for (const fc_algorithm *const *row = fc_algorithms; *row; row++) {
        const fc_collective *collective = &fc_collectives[(*row)->collective];
        if ((row != fc_algorithms && row[-1]->collective == (*row)->collective) ||
            collective->before == FC_NOBODY)
            continue;
        g_autofree char *more =
            g_strdup_printf("%s --platform edr-64 --set noise.latency=300%% --set 'faults=[{rank: "
                            "2, delay: 9us}]' %s",
                            (*row)->name, collective->size == FC_SIZE_NONE ? "" : "--size 1680");
        check_films(collective, 7, more, seen);
        check_films(collective, 10, more, seen);
    }
    g_assert_nonnull(json_object_get(seen, "allreduce rabenseifner"));
}

/* Rank 2 waits for rank 1's block first. That leaves at 20 us, and so arrives after rank 0's. */
FC_TEST(a_message_that_arrives_before_its_receive_is_posted_waits_for_it)
{
    fc_test_write("late.lua", "collective 'gather'\n"
                              "if rank == root then recv(1, 1) wait() recv(0, 0)\n"
                              "else send(root, rank) end\n");
    g_autoptr(json_t) page = page_of("late.lua --ranks 3 --root 2 --size 1kB --latency 1us "
                                     "--bandwidth 1GB/s --set 'faults=[{rank: 1, delay: 20us}]'");
    const json_t *messages = fc_test_at(page, "algorithms.0.film.messages");
    assert_near(fc_test_number(messages, "1.from"), 0, 0);
    assert_exact(fc_test_number(messages, "1.arrival_s"), 2e-6);
    assert_exact(fc_test_number(messages, "1.received_s"), 22e-6);
}

/* In these a rank receives one message a step, so it must go through the states that the terminal
 * lists for it, in their order, whenever the messages arrive. */
FC_TEST(each_rank_goes_through_the_states_that_the_terminal_lists)
{
    static const int counts[] = {3, 5, 6, 7, 10, 14};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree char *arguments =
            g_strdup_printf("allreduce ring rabenseifner recursive-doubling --ranks %d", counts[i]);
        g_autoptr(json_t) page = page_of(arguments), told = fc_test_json("teach %s", arguments);
        for (size_t j = 0; j < 3; j++) {
            const json_t *film = json_object_get(json_array_get(fc_test_at(page, "algorithms"), j),
                                                 "film"),
                         *steps = fc_test_at(json_array_get(fc_test_at(told, "algorithms"), j),
                                             "story.steps"),
                         *messages = json_object_get(film, "messages");
            g_autoptr(json_t) grid = json_deep_copy(json_object_get(film, "start"));
            for (size_t k = 0; k < json_array_size(messages); k++) {
                const json_t *message = json_array_get(messages, k);
                int to = (int)fc_json_get_number(message, "to");
                const json_t *step = json_array_get(
                                 steps, (size_t)fc_json_get_number(message, "step") - 1),
                             *listed = json_array_get(json_object_get(step, "grid"), to);
                apply_changes(grid, message);
                for (int block = 0; block < counts[i]; block++)
                    g_assert_cmpstr(
                        fc_json_get_text(json_array_get(json_array_get(grid, to), block), "holds"),
                        ==, fc_json_get_text(json_array_get(listed, block), "holds"));
            }
        }
    }
}

FC_TEST(a_lesson_that_is_too_large_to_play_is_played_on_eight_ranks)
{
    g_autoptr(json_t) page = page_of("reduce --platform edr-64 --root 11");
    assert_exact(fc_test_number(page, "ranks"), 64);
    assert_exact(fc_test_number(page, "smaller.ranks"), 8);
    assert_exact(fc_test_number(page, "smaller.nodes"), 2);
    assert_exact(fc_test_number(page, "smaller.bytes"), fc_test_number(page, "bytes"));
    check_film(&fc_collectives[FC_REDUCE], 8, fc_test_at(page, "smaller.algorithms.0"));
}
