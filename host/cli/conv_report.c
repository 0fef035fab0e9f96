#include "host/cli/conv_report.h"

#include "host/cli/arrays.h"
#include "host/cli/explain.h"
#include "host/cli/progress.h"

#include <string.h>

void print_conv_result(const rafter_device *device, const rafter_conv_summary *summary,
                       written_array output, bool as_json) {
    const rafter_device_info *info = rafter_device_describe(device);
    const char *chosen =
        summary->launches ? summary->choice.configuration : "nothing, as there is no work";
    clear_progress();
    if (as_json)
        print_json(stdout,
                   json_pack("{s:o, s:s, s:o, s:o, s:s, s:o}", "device", json_text(info->name),
                             "backend", info->backend, "output", json_text(output.path), "shape",
                             shape_as_json(output.shape), "dtype", output.type, "summary",
                             conv_summary_as_json(summary)));
    else
        printf("device   %s (%s)\nchosen   %s\nwritten  %s, %s values in %s\n", info->name,
               info->backend, chosen, output.path, describe_shape(output.shape).text, output.type);
}

static void print_summary(const rafter_conv_explanation *e) {
    const rafter_conv_summary *summary = &e->summary;
    printf("plan     %d launch%s, with work for %.0f%% of the device's lanes\n", summary->launches,
           summary->launches == 1 ? "" : "es", 100 * summary->utilisation);
    printf("memory   %s held; %s of the input loaded in a run\n",
           in_units(summary->held_bytes, "B").text, in_units(summary->loaded_bytes, "B").text);
    if (e->free_skip_seconds > 0)
        printf("zeros    %.1f%% of the multiplications skipped; %s predicted if zero weights cost "
               "nothing\n",
               100 * summary->skipped_share, in_units(e->free_skip_seconds, "s").text);
}

static void print_ways(const rafter_conv_explanation *e) {
    printf("weights  %.1f%% are zero", 100 * e->zero_share);
    if (e->summary.level != RAFTER_LEVEL_NONE)
        printf("; the others are compiled in at the %s level", rafter_level_name(e->summary.level));
    printf("\n\n%-16s %10s  %10s  %s\n", "algorithm", "predicted", "weights", "stored as");
    for (const rafter_conv_way *way = e->ways; way < e->ways + e->way_count; way++) {
        const char *name = strchr(way->configuration, '=') + 1;
        printf("%-16.*s %10s  %10s  %s", (int)strcspn(name, " "), name,
               in_units(way->predicted_seconds, "s").text, in_units(way->weight_bytes, "B").text,
               way->storage);
        if (way->level != RAFTER_LEVEL_NONE)
            printf(", after a build of about %s", in_units(way->making_seconds, "s").text);
        putchar('\n');
    }
    printf("\n%s\n", e->advice);
}

rafter_status print_conv_explanation(const explain_arguments *explaining,
                                     const rafter_device *device,
                                     const rafter_conv_explanation *explanation) {
    const rafter_status status =
        print_explanation(explaining, device, &explanation->run,
                          conv_explanation_as_json(rafter_device_describe(device), explanation));
    if (!explaining->common.json)
        print_summary(explanation);
    if (!explaining->common.json && explanation->advice)
        print_ways(explanation);
    return status;
}
