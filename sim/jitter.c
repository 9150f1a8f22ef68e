/* Stretches CPU times and latencies for slow ranks and noise. */
#include "sim/jitter.h"

#include <gsl/gsl_randist.h>

#include "base/hash.h"

struct fc_jitter {
    fc_noise noise;
    fc_slow_rank *ranks;
    gsl_rng *random;   /* for latencies */
    char *rank_states; /* a stream for each, so that one job's noise does not depend on another */
};

static gsl_rng stream_of(const fc_jitter *jitter, int rank)
{
    return (gsl_rng){gsl_rng_taus2, jitter->rank_states + (size_t)rank * gsl_rng_taus2->size};
}

fc_jitter *fc_jitter_new(const fc_platform *platform, int ranks, uint64_t seed)
{
    if (platform->slow_ranks->len == 0 && !fc_noise_is_on(&platform->noise))
        return NULL;
    fc_jitter *jitter = g_new(fc_jitter, 1);
    *jitter = (fc_jitter){platform->noise, g_new0(fc_slow_rank, ranks),
                          gsl_rng_alloc(gsl_rng_mt19937), g_malloc_n(ranks, gsl_rng_taus2->size)};
    gsl_rng_set(jitter->random, fc_hash(seed, 0));
    for (int rank = 0; rank < ranks; rank++) {
        gsl_rng stream = stream_of(jitter, rank);
        gsl_rng_set(&stream, fc_hash(seed, (uint64_t)rank + 1));
        jitter->ranks[rank] = (fc_slow_rank){rank, 1, 0};
    }
    for (guint i = 0; i < platform->slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(platform->slow_ranks, fc_slow_rank, i);
        if (slow.rank < ranks) {
            jitter->ranks[slow.rank].slowdown *= slow.slowdown;
            jitter->ranks[slow.rank].delay_s += slow.delay_s;
        }
    }
    return jitter;
}

void fc_jitter_free(fc_jitter *jitter)
{
    gsl_rng_free(jitter->random);
    g_free(jitter->rank_states);
    g_free(jitter->ranks);
    g_free(jitter);
}

double fc_jitter_cpu_s(fc_jitter *jitter, int rank, double seconds)
{
    const fc_noise *noise = &jitter->noise;
    gsl_rng stream = stream_of(jitter, rank);
    seconds *= jitter->ranks[rank].slowdown;
    if (seconds > 0 && noise->compute > 0) {
        /* Log-normal with mean 1 and the given deviation. */
        double variance = log1p(noise->compute * noise->compute);
        seconds *= gsl_ran_lognormal(&stream, -variance / 2, sqrt(variance));
    }
    if (seconds > 0 && noise->interval_s > 0) {
        /* GSL counts in 32 bits; that many interruptions hardly differ from their mean. */
        double mean = seconds / noise->interval_s;
        seconds += noise->interruption_s * (mean < 1e9 ? gsl_ran_poisson(&stream, mean) : mean);
    }
    return seconds;
}

double fc_jitter_latency_s(fc_jitter *jitter, double seconds)
{
    double mean_s = seconds * jitter->noise.latency;
    return mean_s > 0 ? seconds + gsl_ran_exponential(jitter->random, mean_s) : seconds;
}

double fc_jitter_slowdown(const fc_jitter *jitter, int rank)
{
    return jitter->ranks[rank].slowdown;
}

double fc_jitter_start_s(const fc_jitter *jitter, int rank)
{
    return jitter->ranks[rank].delay_s;
}
