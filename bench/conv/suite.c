#include "bench/conv/suite.h"

#include "bench/check.h"

#include <math.h>

timing failure(suite *s, const char *problem, const char *who, const char *cause) {
    COMPLAIN("%s, %s: %s", problem, who, cause);
    s->failures++;
    return (timing){};
}

timing faster(timing a, timing b) {
    return b.seconds > 0 && (a.seconds == 0 || b.seconds < a.seconds) ? b : a;
}

void add_time(suite *s, const char *name, const timing *t) {
    char heading[RAFTER_CONFIGURATION_SIZE + sizeof ", µs"];
    snprintf(heading, sizeof heading, "%s, µs", name);
    add_number(&s->table, heading, t->seconds * 1e6, t->note);
}

void add_further_time(suite *s, const char *settings, const timing *t) {
    char name[RAFTER_CONFIGURATION_SIZE];
    snprintf(name, sizeof name, "`%s`", settings);
    add_time(s, name, t);
}

/* The roof is that of the algorithm, where it multiplies less than the definition does. */
void end_with_plan(suite *s, const timing *ours, double rival_seconds, double bytes,
                   double operations) {
    const rafter_roofline *roof = &s->roofline;
    const double bandwidth =
        fmax(bytes <= roof->cache_bytes ? roof->cache_bandwidth : 0, roof->global_bandwidth);
    const double needed = fmin(operations, 2 * ours->summary.multiplications);
    const double floor_seconds = fmax(bytes / bandwidth, needed / roof->rates[RAFTER_F32]);
    add_ratio(&s->table, "% of roof", 100 * floor_seconds / ours->seconds);
    add_number(&s->table, "Planning, ms", ours->planning_seconds * 1e3, "");
    if (!s->request->no_peers)
        add_number(&s->table, "Runs to repay",
                   ours->planning_seconds / (rival_seconds - ours->seconds), "");
    add_text(&s->table, "Configuration", ours->summary.choice.configuration);
    end_row(&s->table);
}
