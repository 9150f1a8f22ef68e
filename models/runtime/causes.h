/* What a stretch of simulated time was spent on. docs/explain.md defines each cause. */
#pragma once

typedef enum {
    FC_CAUSE_COMPUTE,
    FC_CAUSE_REDUCTION, /* reported as computation, though ranks differ in it by design */
    FC_CAUSE_OVERHEAD,
    FC_CAUSE_LATENCY,
    FC_CAUSE_SERIALISATION,
    FC_CAUSE_CONGESTION,
    FC_CAUSE_WAITING,
    FC_CAUSE_INPUT,
    FC_CAUSE_GPU_ACCESS,
    FC_CAUSE_UNTIMED, /* before the clock of the result starts */
    FC_CAUSE_COUNT
} fc_cause;

/* In any one unit. */
typedef struct {
    double of[FC_CAUSE_COUNT];
} fc_causes;

static inline fc_causes fc_causes_only(fc_cause cause)
{
    fc_causes causes = {{0}};
    causes.of[cause] = 1;
    return causes;
}

static inline double fc_causes_total(const fc_causes *causes)
{
    double total = 0;
    for (int i = 0; i < FC_CAUSE_COUNT; i++)
        total += causes->of[i];
    return total;
}

/* Adds `amount` in the proportions of `mix`, or as overhead when that is empty. */
static inline void fc_causes_add(fc_causes *causes, const fc_causes *mix, double amount)
{
    double total = fc_causes_total(mix);
    for (int i = 0; i < FC_CAUSE_COUNT; i++)
        causes->of[i] +=
            total > 0 ? amount * (mix->of[i] / total) : amount * (i == FC_CAUSE_OVERHEAD);
}

/* What `whole` has of each cause beyond `part`. */
static inline fc_causes fc_causes_beyond(fc_causes whole, const fc_causes *part)
{
    for (int i = 0; i < FC_CAUSE_COUNT; i++)
        whole.of[i] = whole.of[i] > part->of[i] ? whole.of[i] - part->of[i] : 0;
    return whole;
}
