#include "host/conv/ways.h"

#include "host/conv/algorithms.h"
#include "host/conv/cost.h"
#include "host/conv/estimates.h"
#include "host/conv/work.h"
#include "tuner/space.h"

#include <stdlib.h>

static void describe_storage(const rf_conv_job *job, const rf_conv_scheme *s,
                             rafter_conv_way *way) {
    const double instruction_bytes = 16;
    const double entry_bytes = 8;
    const double weights =
        (double)rf_weight_count(&job->layer) * (s->winograd ? rf_points(s) / 9.0 : 1);
    const double non_zeros = weights * rf_transformed_density(job, s);
    if (s->method == RF_BY_CONSTANTS) {
        way->storage = "instructions";
        way->weight_bytes = non_zeros * s->pixels * instruction_bytes;
    } else if (rf_skips_zeros(s) && s->method != RF_BY_GEMM) {
        way->storage = s->winograd ? "transformed, in lists" : "lists of non-zeros";
        way->weight_bytes = non_zeros * entry_bytes;
    } else {
        way->storage = s->winograd ? "transformed, dense" : "dense";
        way->weight_bytes = weights * sizeof(float);
    }
}

static int by_time(const void *a, const void *b) {
    const double difference = ((const rafter_conv_way *)a)->predicted_seconds -
                              ((const rafter_conv_way *)b)->predicted_seconds;
    return (difference > 0) - (difference < 0);
}

static const char *advise(const rf_conv_job *job, const rf_conv_scheme *planned,
                          const rafter_conv_way *fastest) {
    if (job->layer.groups > 1 && rf_is_pruned(job))
        return "With groups, few algorithms can skip zeros. Prune the layers that have no groups.";
    if (!rf_is_pruned(job))
        return "Too few weights are zero to skip them. docs/pruning.md shows from where pruning "
               "pays.";
    if (planned->method == RF_BY_CONSTANTS)
        return "The weights are in the code. If they will change, say how often, so that it can be "
               "patched.";
    if (fastest->level != RAFTER_LEVEL_NONE)
        return "Weights in the code would run faster, but these runs do not repay the build.";
    return rf_skips_zeros(planned) ? "Zeros are skipped, so each further one saves time."
                                   : "A dense algorithm is still faster. More zeros, or a smaller "
                                     "batch, would change that.";
}

void rf_rank_ways(const rf_problem *problem, const rf_conv_scheme *planned,
                  rafter_conv_explanation *e) {
    rf_conv_job job = *(const rf_conv_job *)problem->subject;
    job.constants = (rafter_constant_options){};
    rf_problem unhurried = *problem;
    unhurried.subject = &job;
    const double seconds_per_cycle = e->run.seconds / rf_conv_cycles(problem, planned);
    for (size_t i = 0;
         i < problem->operation->algorithm_count && e->way_count < RAFTER_MAX_CONV_WAYS; i++) {
        const rf_algorithm *algorithm = problem->operation->algorithms[i];
        if (!rf_suits(&unhurried, algorithm))
            continue;
        const rf_configuration configuration = rf_estimate(&unhurried, algorithm);
        const rf_conv_scheme scheme = rf_conv_scheme_of(&configuration);
        if (rf_is_im2col(&scheme) || rf_objection(&unhurried, &configuration))
            continue;
        const rf_level_choice level = rf_conv_level(&unhurried, &scheme);
        rafter_conv_way *way = &e->ways[e->way_count++];
        *way = (rafter_conv_way){.predicted_seconds =
                                     seconds_per_cycle * rf_conv_cycles(&unhurried, &scheme),
                                 .level = level.level,
                                 .making_seconds = level.seconds * RF_MANY_RUNS};
        rf_format_configuration(&configuration, way->configuration);
        describe_storage(&job, &scheme, way);
    }
    qsort(e->ways, e->way_count, sizeof *e->ways, by_time);
    e->zero_share = 1 - (double)job.census.non_zeros / (double)rf_weight_count(&job.layer);
    e->advice = e->way_count ? advise(&job, planned, e->ways) : nullptr;
}
