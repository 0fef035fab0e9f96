#include "bench/sparse/suites.h"

#include "base/clock.h"
#include "bench/check.h"
#include "bench/table.h"

#include <math.h>

constexpr int FURTHER_PLANS = 3;

static const char baseline_settings[] = "algorithm=rows team=1";

typedef struct suite {
    const request *request;
    const testbed *bed;
    const peer *peers;
    rafter_roofline roofline;
    table table;
    int failures;
} suite;

/* All zero if there is no such plan. */
typedef struct timed_plan {
    double seconds;
    rafter_spmv_layout layout;
} timed_plan;

static timed_plan time_rafter(product *p, const char *settings) {
    rafter_spmv *plan;
    if (plan_product(p, settings, &plan)) {
        COMPLAIN("%s, %s: %s", p->reference.matrix->name, settings ? settings : "untuned",
                 rafter_last_error());
        return (timed_plan){};
    }
    const timed_plan timed = {time_plan(p, plan), *rafter_spmv_describe(plan)};
    rafter_spmv_destroy(plan);
    return timed;
}

/* An earlier plan has built the programs. */
static double planning_seconds(const product *p) {
    double best = INFINITY, total = 0;
    for (int i = 0; i < FURTHER_PLANS && total < 1; i++) {
        rafter_spmv *plan;
        wait_for(p->bed);
        const double start = rf_seconds();
        check(plan_product(p, nullptr, &plan));
        wait_for(p->bed);
        const double seconds = rf_seconds() - start;
        rafter_spmv_destroy(plan);
        best = fmin(best, seconds);
        total += seconds;
    }
    return best;
}

/* Returns the time of the fastest rival, or 0. */
static double add_peers(suite *s, product *p, double seconds) {
    peer_time rival = {};
    int shown = 0;
    for (const peer *each = s->peers; each->name && !s->request->no_peers; each++) {
        if (s->request->layers && !each->takes_vectors)
            continue;
        const peer_time time = each->time(p);
        char heading[RAFTER_NAME_SIZE];
        snprintf(heading, sizeof heading, "%s, µs", each->name);
        add_number(&s->table, heading, time.seconds * 1e6, time.setting);
        if (each->is_rival && time.seconds > 0)
            keep_faster(&rival, time.seconds, each->name);
        shown++;
    }
    if (shown)
        add_ratio(&s->table, "Speed-up", rival.seconds / seconds);
    return rival.seconds;
}

static void add_traffic(suite *s, const product *p, const timed_plan *plan) {
    const reference *r = &p->reference;
    const double bytes = plan->layout.bytes + (double)r->x_bytes + (double)r->y_bytes;
    const double operations = 2.0 * r->matrix->entries * (double)r->vectors;
    add_number(&s->table, "Bytes an entry", plan->layout.bytes / r->matrix->entries, "");
    add_number(&s->table, "GB/s", bytes / plan->seconds * 1e-9, "");
    if (s->request->layers)
        add_number(&s->table, "GFLOP/s", operations / plan->seconds * 1e-9, "");
    if (s->request->quick)
        return;
    const rafter_roofline *roof = &s->roofline;
    const double bandwidth = bytes <= roof->cache_bytes
                                 ? roof->cache_bandwidth
                                 : fmax(roof->read_bandwidth, roof->global_bandwidth);
    const double floor_seconds = fmax(bytes / bandwidth, operations / roof->rates[r->type]);
    add_number(&s->table, "% of roof", 100 * floor_seconds / plan->seconds, "");
}

/* The rival's own preparation is not counted, which errs against Rafter. */
static void add_planning(suite *s, const product *p, const timed_plan *plan, double rival_seconds) {
    const host_matrix *m = p->reference.matrix;
    const size_t csr_bytes = (m->rows + 1) * sizeof(int32_t) +
                             m->entries * (sizeof(int32_t) + value_bytes(p->reference.type));
    if (!s->request->quick) {
        const double seconds = plan->seconds > 0 ? planning_seconds(p) : 0;
        add_number(&s->table, "Planning, ms", seconds * 1e3, "");
        add_ratio(&s->table, "In products", seconds / plan->seconds);
        add_number(&s->table, "Runs to repay", seconds / (rival_seconds - plan->seconds), "");
    }
    add_ratio(&s->table, "Peak / CSR", plan->layout.peak_bytes / (double)csr_bytes);
}

static void add_configuration(suite *s, const char *heading, const rafter_choice *choice) {
    static const char *const origins[] = {[RAFTER_ORIGIN_DEFAULT] = "",
                                          [RAFTER_ORIGIN_NEAREST] = " (nearest tuning)",
                                          [RAFTER_ORIGIN_SHIPPED] = " (shipped)",
                                          [RAFTER_ORIGIN_DATABASE] = " (database)",
                                          [RAFTER_ORIGIN_CALLER] = ""};
    char text[2 * RAFTER_CONFIGURATION_SIZE];
    snprintf(text, sizeof text, "%s%s", choice->configuration, origins[choice->origin]);
    add_text(&s->table, heading, text);
}

static void add_tuned(suite *s, product *p, double untuned_seconds) {
    const reference *r = &p->reference;
    const rafter_matrix matrix = describe_matrix(r->matrix, r->type);
    const rafter_spmv_options options = {.vectors = (int64_t)r->vectors};
    const rafter_tune_options search = {.budget_seconds = s->request->tune_seconds,
                                        .discard = true};
    rafter_tune_report report;
    timed_plan tuned = {};
    if (rafter_spmv_tune(s->bed->device, &matrix, &options, &search, &report))
        COMPLAIN("tuning %s: %s", r->matrix->name, rafter_last_error());
    else
        tuned = time_rafter(p, report.configuration);
    char trials[RAFTER_NAME_SIZE];
    snprintf(trials, sizeof trials, "%d trials", tuned.seconds > 0 ? report.trials : 0);
    p->failures += tuned.seconds == 0;
    add_number(&s->table, "Tuned, µs", tuned.seconds * 1e6, trials);
    add_ratio(&s->table, "Untuned / tuned", untuned_seconds / tuned.seconds);
    add_text(&s->table, "Tuned configuration", tuned.layout.choice.configuration);
}

static void add_row(suite *s, product *p) {
    const request *asked = s->request;
    const reference *r = &p->reference;
    table *t = &s->table;
    char text[RAFTER_CONFIGURATION_SIZE];
    snprintf(text, sizeof text, asked->layers ? "f%zu × %zu" : "f%zu", 8 * value_bytes(r->type),
             r->vectors);
    begin_row(t, "Matrix", r->matrix->name, asked->layers ? "Columns" : "Type", text);
    snprintf(text, sizeof text, "%d", r->matrix->entries);
    add_text(t, "Entries", text);

    const timed_plan plan = time_rafter(p, nullptr);
    p->failures += plan.seconds == 0;
    add_number(t, "Rafter, µs", plan.seconds * 1e6, p->failures ? "WRONG" : "");
    double rival_seconds = add_peers(s, p, plan.seconds);
    if (!asked->layers && !asked->quick) {
        const double baseline = time_rafter(p, baseline_settings).seconds;
        add_ratio(t, "Over a row each", baseline / plan.seconds);
        rival_seconds = rival_seconds > 0 ? rival_seconds : baseline;
    }
    add_traffic(s, p, &plan);
    snprintf(text, sizeof text, "%.2f → %.2f", plan.layout.imbalance_before,
             plan.layout.imbalance_after);
    add_text(t, "Imbalance", text);
    add_planning(s, p, &plan, rival_seconds);
    add_configuration(s, "Configuration", &plan.layout.choice);
    if (asked->tune_seconds > 0)
        add_tuned(s, p, plan.seconds);
    for (size_t i = 0; i < asked->settings.count; i++) {
        const int earlier = p->failures;
        const double seconds = time_rafter(p, asked->settings.items[i]).seconds;
        snprintf(text, sizeof text, "`%s`, µs", asked->settings.items[i]);
        add_number(t, text, seconds * 1e6, p->failures > earlier ? "WRONG" : "");
    }
    end_row(t);
}

static void add_matrix(suite *s, const char *name) {
    const bool has_f64 = rafter_device_describe(s->bed->device)->has_f64;
    host_matrix matrix = load_matrix(name);
    for (rafter_arithmetic type = RAFTER_F32; type <= (has_f64 ? RAFTER_F64 : RAFTER_F32); type++)
        for (size_t i = 0; s->request->types[type] && i < s->request->vectors.count; i++) {
            product p = open_product(s->bed, &matrix, type, s->request->vectors.items[i]);
            add_row(s, &p);
            s->failures += p.failures;
            close_product(&p);
        }
    free_matrix(&matrix);
}

static void print_title(const suite *s) {
    const rafter_device_info *info = rafter_device_describe(s->bed->device);
    printf("%s, %d compute units, through %s (%s); timed by %s.\n", info->name, info->compute_units,
           info->backend, info->driver, s->bed->stream ? "graph replays" : "the wall clock");
    int rivals = 0;
    for (const peer *each = s->peers; each->name && !s->request->no_peers; each++)
        if (each->is_rival && (each->takes_vectors || !s->request->layers))
            printf("%s%s", rivals++ ? " and " : "The speed-up is over the best of ", each->name);
    if (rivals)
        puts(".");
    fflush(stdout);
}

int run_suite(const request *r, const testbed *bed, const peer *peers) {
    suite s = {.request = r, .bed = bed, .peers = peers};
    print_title(&s);
    if (!r->quick)
        check(rafter_device_roofline(bed->device, false, &s.roofline));
    for (char **name = r->names; *name; name++) {
        const char *const *set = matrix_set(*name);
        if (!set) {
            add_matrix(&s, *name);
            continue;
        }
        end_table(&s.table);
        printf("\nThe set %s:\n", *name);
        while (*set)
            add_matrix(&s, *set++);
        end_table(&s.table);
    }
    end_table(&s.table);
    return s.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
