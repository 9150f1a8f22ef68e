/* Stretches CPU times and latencies for slow ranks and noise. */
#include "sim/core/jitter.h"

#include <gsl/gsl_randist.h>

#include "base/hash.h"

typedef enum { CPU_NOISE, LATENCY_NOISE, NOISE_KINDS } noise_kind;

struct fc_jitter {
    fc_noise noise;
    fc_slow_rank *ranks;
    uint64_t seed;
    int cpus;
    uint64_t *states; /* of each CPU's generators; 0 until the first number */
    double worked_s;
};

/* GSL's distributions over SplitMix64, whose state is small enough to keep one for each CPU. */
static double next_real(void *state)
{
    uint64_t *counter = state;
    return (double)(fc_hash(0, ++*counter) >> 11) * 0x1p-53;
}

static unsigned long next_whole(void *state)
{
    return (unsigned long)(next_real(state) * 0x1p32);
}

static const gsl_rng_type GENERATOR = {.name = "splitmix64",
                                       .max = UINT32_MAX,
                                       .size = sizeof(uint64_t),
                                       .get = next_whole,
                                       .get_double = next_real};

static gsl_rng generator_of(const fc_jitter *jitter, int rank, int cpu, noise_kind kind)
{
    uint64_t *state = &jitter->states[((size_t)rank * jitter->cpus + cpu) * NOISE_KINDS + kind];
    if (*state == 0)
        *state = fc_hash(fc_hash(jitter->seed, rank), (uint64_t)cpu * NOISE_KINDS + kind);
    return (gsl_rng){&GENERATOR, state};
}

fc_jitter *fc_jitter_new(const fc_platform *platform, int endpoints, int cpus, uint64_t seed)
{
    bool is_noisy = fc_noise_is_on(&platform->noise);
    if (platform->slow_ranks->len == 0 && !is_noisy)
        return NULL;
    fc_jitter *jitter = g_new(fc_jitter, 1);
    *jitter = (fc_jitter){
        .noise = platform->noise,
        .ranks = g_new0(fc_slow_rank, endpoints),
        .seed = seed,
        .cpus = cpus,
        .states = is_noisy ? g_new0(uint64_t, (size_t)endpoints * cpus * NOISE_KINDS) : NULL};
    for (int rank = 0; rank < endpoints; rank++)
        jitter->ranks[rank] = (fc_slow_rank){rank, 1, 0};
    for (guint i = 0; i < platform->slow_ranks->len; i++) {
        fc_slow_rank slow = g_array_index(platform->slow_ranks, fc_slow_rank, i);
        if (slow.rank < endpoints) {
            jitter->ranks[slow.rank].slowdown *= slow.slowdown;
            jitter->ranks[slow.rank].delay_s += slow.delay_s;
        }
    }
    return jitter;
}

void fc_jitter_free(fc_jitter *jitter)
{
    g_free(jitter->states);
    g_free(jitter->ranks);
    g_free(jitter);
}

double fc_jitter_cpu_s(fc_jitter *jitter, int rank, int cpu, double seconds)
{
    const fc_noise *noise = &jitter->noise;
    seconds *= jitter->ranks[rank].slowdown;
    if (!jitter->states)
        return seconds;
    gsl_rng generator = generator_of(jitter, rank, cpu, CPU_NOISE);
    jitter->worked_s += seconds;
    if (seconds > 0 && noise->compute > 0) {
        /* Log-normal with mean 1 and the given deviation. */
        double variance = log1p(noise->compute * noise->compute);
        seconds *= gsl_ran_lognormal(&generator, -variance / 2, sqrt(variance));
    }
    if (seconds > 0 && noise->interval_s > 0) {
        /* GSL counts in 32 bits; that many interruptions hardly differ from their mean. */
        double mean = seconds / noise->interval_s;
        seconds += noise->interruption_s * (mean < 1e9 ? gsl_ran_poisson(&generator, mean) : mean);
    }
    return seconds;
}

double fc_jitter_latency_s(fc_jitter *jitter, int rank, int cpu, double seconds)
{
    double mean_s = seconds * jitter->noise.latency;
    if (mean_s == 0)
        return seconds;
    gsl_rng generator = generator_of(jitter, rank, cpu, LATENCY_NOISE);
    return seconds + gsl_ran_exponential(&generator, mean_s);
}

double fc_jitter_worked_s(const fc_jitter *jitter)
{
    return jitter->worked_s;
}

double fc_jitter_slowdown(const fc_jitter *jitter, int rank)
{
    return jitter->ranks[rank].slowdown;
}

double fc_jitter_start_s(const fc_jitter *jitter, int rank)
{
    return jitter->ranks[rank].delay_s;
}
