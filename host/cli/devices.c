/* rafter devices */
#include "host/cli/cli.h"

static const char *const type_names[] = {
    [RAFTER_DEVICE_CPU] = "cpu", [RAFTER_DEVICE_GPU] = "gpu", [RAFTER_DEVICE_OTHER] = "other"};

static void print_device(size_t index, const rafter_device_info *info, bool chosen, bool json) {
    size_t stored;
    size_t shipped;
    rafter_count_tunings(info, &stored, &shipped);
    if (json) {
        print_json(
            stdout,
            json_pack(
                "{s:I, s:o, s:s, s:s, s:o, s:b, s:i, s:I, s:I, s:I, s:I, s:b, s:I, s:I}", "index",
                (json_int_t)index, "name", json_text(info->name), "backend", info->backend, "type",
                type_names[info->type], "driver", json_text(info->driver), "chosen", chosen,
                "compute_units", info->compute_units, "max_group_size",
                (json_int_t)info->max_group_size, "local_bytes", (json_int_t)info->local_bytes,
                "global_bytes", (json_int_t)info->global_bytes, "max_buffer_bytes",
                (json_int_t)info->max_buffer_bytes, "tuned", stored + shipped > 0, "stored_tunings",
                (json_int_t)stored, "shipped_tunings", (json_int_t)shipped));
        return;
    }
    const double gib = 1 << 30;
    printf("%zu: %s (%s, %s)%s\n", index, info->name, type_names[info->type], info->backend,
           chosen ? ", chosen" : "");
    printf("   driver  %s\n", info->driver);
    printf("   limits  %d compute units, groups of %zu, %.0f KiB local, %.1f GiB global "
           "(%.1f GiB a buffer)\n",
           info->compute_units, info->max_group_size, (double)info->local_bytes / 1024,
           (double)info->global_bytes / gib, (double)info->max_buffer_bytes / gib);
    if (stored + shipped > 0)
        printf("   tuned   yes: %zu shipped tunings, %zu of your own\n", shipped, stored);
    else
        printf("   tuned   no; try: rafter tune --device %zu\n", index);
}

int run_devices(int argc, char **argv) {
    const struct argp argp = {.doc = "List the devices, their limits and their tunings.\v"
                                     "Example: rafter devices --json",
                              .children = (struct argp_child[]){{.argp = &common_argp}, {0}}};
    common_arguments arguments = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &arguments);

    size_t chosen;
    const rafter_status status = from_library(rafter_device_find(arguments.device, &chosen));
    for (size_t i = 0; rafter_device_at(i); i++)
        print_device(i, rafter_device_at(i), !status && i == chosen, arguments.json);
    fflush(stdout);
    const char *advice = status ? NULL : rafter_device_advice(); /* an error includes it */
    if (advice)
        fprintf(stderr, "%s\n", advice);
    return exit_status(status);
}
