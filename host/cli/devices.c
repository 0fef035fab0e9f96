/* rafter devices */
#include "host/cli/cli.h"

static void print_device(size_t index, const rafter_device_info *info, bool chosen) {
    size_t stored;
    size_t shipped;
    rafter_count_tunings(info, &stored, &shipped);
    const double gib = 1 << 30;
    printf("%zu: %s (%s, %s)%s\n", index, info->name, device_type_names[info->type], info->backend,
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
    static const char help[] = "List the devices, their limits and their tunings.\v"
                               "Example: rafter devices --json";
    common_arguments arguments = {};
    parse_command(argc, argv, help, (struct argp){}, &common_argp, &arguments);

    size_t chosen;
    const rafter_status status = from_library(rafter_device_find(arguments.device, &chosen));
    for (size_t i = 0; rafter_device_at(i); i++) {
        if (arguments.json)
            print_json(stdout, device_as_json(i, !status && i == chosen));
        else
            print_device(i, rafter_device_at(i), !status && i == chosen);
    }
    fflush(stdout);
    const char *advice = status ? nullptr : rafter_device_advice(); /* an error includes it */
    if (advice)
        fprintf(stderr, "%s\n", advice);
    return exit_status(status);
}
