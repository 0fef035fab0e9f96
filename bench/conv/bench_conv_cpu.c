/* Convolutions and filters on a CPU, beside OpenCV, CLBlast and oneDNN. See --help. */
#include "bench/check.h"
#include "bench/conv/suite.h"

#include <omp.h>
#include <string.h>

int main(int argc, char **argv) {
    const request r = parse_request(argc, argv);
    testbed bed = open_testbed(r.device);
    const rafter_device_info *info = rafter_device_describe(bed.device);
    if (info->type != RAFTER_DEVICE_CPU)
        GIVE_UP("%s is no CPU", info->name);
    omp_set_num_threads(info->compute_units);
    printf("%s, %d compute units, through %s; timed by the wall clock.\n", info->name,
           info->compute_units, info->driver);
    suite s = {.request = &r, .bed = &bed};
    check(rafter_device_roofline(bed.device, false, &s.roofline));
    for (const char *const *name = r.suites; *name; name++)
        if (!strcmp(*name, "filters"))
            run_filters(&s);
        else
            run_layers(&s, *name);
    close_testbed(&bed);
    return s.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
