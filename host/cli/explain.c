/* rafter explain */
#include "host/cli/explain.h"

#include "base/file.h"
#include "host/cli/progress.h"
#include "host/report/chart.h"

enum { SVG = 0x400, MEASURE };

static error_t parse_option(int key, char *value, struct argp_state *state) {
    explain_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->common;
        return 0;
    case SVG:
        arguments->svg_file = value;
        return 0;
    case MEASURE:
        arguments->measure_again = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"svg", SVG, "FILE", 0, "Draw the roofline to FILE", 0},
    {"measure", MEASURE, nullptr, 0, "Measure the roofline again, in place of the stored one", 0},
    {}};
static const struct argp_child children[] = {{.argp = &common_argp}, {}};

const struct argp explain_argp = {.options = options, .parser = parse_option, .children = children};

static rafter_status get_roofline(const explain_arguments *arguments, rafter_device *device,
                                  rafter_roofline *roofline) {
    if (arguments->svg_file)
        RF_TRY(rf_check_output(arguments->svg_file));
    show_progress(-1, "measuring the roofline (only the first time)");
    return from_library(rafter_device_roofline(device, arguments->measure_again, roofline));
}

rafter_status start_explaining(const explain_arguments *arguments, rafter_device *device) {
    RF_TRY(get_roofline(arguments, device, &(rafter_roofline){}));
    show_progress(-1, "verifying and timing");
    return RAFTER_OK;
}

/* The device alone */

static void print_roofline(const rafter_device_info *device, const rafter_roofline *roofline) {
    printf("device         %s\n", device->name);
    printf("global memory  %s copying, %s reading\n",
           in_units(roofline->global_bandwidth, "B/s").text,
           in_units(roofline->read_bandwidth, "B/s").text);
    printf("cache          %s, up to about %.0f MiB\n",
           in_units(roofline->cache_bandwidth, "B/s").text, roofline->cache_bytes / (1 << 20));
    printf("local memory   %s\n", in_units(roofline->local_bandwidth, "B/s").text);
    for (int i = 0; i <= RAFTER_INTEGER; i++)
        printf("%-14s %s\n", arithmetic_names[i],
               roofline->rates[i] > 0 ? in_units(roofline->rates[i], rate_units[i]).text : "none");
    printf("launch         %s\n", in_units(roofline->launch_seconds, "s").text);
    printf("ridge          %.3g f32 operations a byte: memory-bound below, compute-bound above\n",
           roofline->rates[RAFTER_F32] / roofline->global_bandwidth);
    for (const rafter_ceiling *c = roofline->ceilings;
         c < roofline->ceilings + RAFTER_CEILING_COUNT; c++) {
        if (c == roofline->ceilings || c[-1].chain != c->chain)
            printf("\nUnder the %s roof, the %s chain:\n", bound_names[c->roof],
                   chain_names[c->chain]);
        printf("  %-25s %3.0f%%  %s\n", c->lack, 100 * c->share_of_roof,
               in_units(c->height, c->roof == RAFTER_MEMORY_BOUND ? "B/s" : "FLOP/s").text);
    }
}

static rafter_status explain_device(const explain_arguments *arguments, rafter_device *device) {
    rafter_roofline roofline;
    RF_TRY(get_roofline(arguments, device, &roofline));
    clear_progress();
    if (arguments->common.json)
        print_json(stdout, roofline_as_json(rafter_device_describe(device), &roofline));
    else
        print_roofline(rafter_device_describe(device), &roofline);
    return save_roofline(arguments->svg_file, rafter_device_describe(device)->name, &roofline,
                         nullptr);
}

/* A command */

static void print_bound(const rafter_explanation *e) {
    printf("work     %s", in_units(e->bytes, "B").text);
    if (e->operations > 0)
        printf(" and %s %s operations", in_units(e->operations, "").text,
               arithmetic_names[e->arithmetic]);
    puts(e->cost == RAFTER_COST_BYTES_ASSUMED || e->cost == RAFTER_COST_MISSING
             ? ", if each argument moves once"
             : "");
    if (!is_diagnosed(e)) {
        printf("bound    unknown, as the cost is %s\n", standing_names[e->cost]);
        printf("roof     that would be %s of %s\n", in_units(e->bytes / e->seconds, "B/s").text,
               in_units(e->roof_bandwidth, "B/s").text);
        return;
    }
    printf("bound    %s-bound: %.4g operations a byte, against the device's %.3g\n",
           bound_names[e->bound], e->operations / e->bytes, e->roof_rate / e->roof_bandwidth);
    const bool by_memory = e->bound == RAFTER_MEMORY_BOUND;
    const double roof = by_memory ? e->roof_bandwidth : e->roof_rate;
    const char *unit = by_memory ? "B/s" : rate_units[e->arithmetic];
    printf("roof     %.0f%% reached: %s of %s%s\n", 100 * e->share_of_roof,
           in_units(roof * e->share_of_roof, unit).text, in_units(roof, unit).text,
           by_memory && e->fits_in_cache ? ", the cache's, in which the data fits" : "");
    if (e->nearest_ceiling < 0) {
        puts("ceiling  none is left between it and the roof");
        return;
    }
    const rafter_ceiling *ceiling = &e->roofline.ceilings[e->nearest_ceiling];
    printf("ceiling  %s, at %s (%s chain)\n", ceiling->lack, in_units(ceiling->height, unit).text,
           chain_names[ceiling->chain]);
}

rafter_status print_explanation(const explain_arguments *arguments, const rafter_device *device,
                                const rafter_explanation *e, json_t *more) {
    const rafter_device_info *info = rafter_device_describe(device);
    clear_progress();
    if (arguments->common.json) {
        json_t *line = explanation_as_json(info, e);
        json_object_update_new(line, more);
        print_json(stdout, line);
        return save_roofline(arguments->svg_file, info->name, &e->roofline, e);
    }
    json_decref(more);
    printf("device   %s (%s)\nproblem  %s %s\n", info->name, info->backend, e->operation,
           e->problem);
    printf("chosen   %s\nfrom     %s", e->choice.configuration,
           describe_origin(e->choice.origin, true));
    if (e->choice.origin == RAFTER_ORIGIN_NEAREST)
        printf(": %s", e->choice.source);
    printf("\ntime     %s measured; %s predicted, ", in_units(e->seconds, "s").text,
           in_units(e->predicted_seconds, "s").text);
    if (e->calibration_runs)
        printf("from %d run%s of other configurations\n", e->calibration_runs,
               e->calibration_runs > 1 ? "s" : "");
    else
        puts("from the roofline alone");
    if (e->usage.registers > 0)
        printf("usage    %d registers; %d bytes of spill stores, %d of spill loads, %d of stack\n",
               e->usage.registers, e->usage.spill_store_bytes, e->usage.spill_load_bytes,
               e->usage.stack_bytes);
    print_bound(e);
    if (is_diagnosed(e))
        printf("busiest  %s\n", e->busiest);
    printf("next     %s\n", e->next_step);
    if (*e->next_setting)
        printf("try      --config \"%s\", for a predicted %s\n", e->next_setting,
               in_units(e->next_seconds, "s").text);
    return save_roofline(arguments->svg_file, info->name, &e->roofline, e);
}

int run_explain(int argc, char **argv) {
    explain_arguments arguments = {};
    const command *explained = parse_up_to_command(
        &argc, &argv,
        "Show a command's configuration, its place under the roofline and the next step to try or, "
        "alone, the device's roofline.\v"
        "Examples:\n"
        "  rafter explain --svg roofline.svg\n"
        "  rafter explain detect photo.jpg\n"
        "  rafter explain filter photo.jpg blur.npy\n"
        "  rafter explain spmv A.mtx\n"
        "  rafter explain kernel examples/kernels/gemm.json",
        &explain_argp, &arguments);
    if (explained)
        return explained->explain(argc, argv, &arguments);
    rafter_device *device;
    rafter_status status = open_device(&arguments.common, &device);
    if (!status)
        status = explain_device(&arguments, device);
    rafter_device_close(device);
    return exit_status(status);
}
