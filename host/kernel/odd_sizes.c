#include "host/kernel/odd_sizes.h"

#include "host/kernel/operation.h"

constexpr int USUAL_TILE = 32;
constexpr int MAX_RAISE = 8192;

/* 0 where the sizes give no launch. */
static double group_count(const rafter_kernel *kernel, const int *values, const rf_sizes *sizes) {
    rf_launch launch;
    if (rf_launch_shape(&(rf_binding){.kernel = kernel, .sizes = sizes, .values = values},
                        &kernel->tuned, &launch))
        return 0;
    return (double)launch.groups[0] * (double)launch.groups[1] * (double)launch.groups[2];
}

/* The most of a size that needs no more groups than the least does. */
static long tile_along(const rafter_kernel *kernel, const int *values, size_t axis) {
    rf_sizes sizes = kernel->sizes;
    sizes.of[axis] = 1;
    const double fewest = group_count(kernel, values, &sizes);
    long fits = 1;
    for (long step = 1L << 20; step > 0; step /= 2) {
        sizes.of[axis] = fits + step;
        if (group_count(kernel, values, &sizes) <= fewest)
            fits += step;
    }
    return fits > 1L << 20 ? USUAL_TILE : fits;
}

static bool is_admitted(const rf_runner *runner, const int *values, const rf_sizes *sizes) {
    const rafter_kernel *kernel = runner->kernel;
    rf_binding binding = {.kernel = kernel, .sizes = sizes, .values = values};
    if (rf_kernel_objection(runner->device, &binding))
        return false;
    size_t bytes;
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].placement == RF_VECTOR &&
            rf_argument_bytes(&binding, &kernel->arguments[i], &bytes))
            return false;
    if (!runner->reference)
        return true;
    binding.values = runner->reference->values;
    return runner->reference_entry == &kernel->tuned
               ? !rf_kernel_objection(runner->device, &binding)
               : !rf_launch_make(&binding, runner->reference_entry, &(rf_launch){});
}

/* The sizes are admitted before, and after. */
static void lower_toward(const rf_runner *runner, const int *values, rf_sizes *sizes, size_t axis,
                         long target) {
    const long real = sizes->of[axis];
    for (sizes->of[axis] = RF_MAX(target, 1); sizes->of[axis] < RF_MIN(real, target + MAX_RAISE);
         sizes->of[axis]++)
        if (is_admitted(runner, values, sizes))
            return;
    sizes->of[axis] = real;
}

size_t rf_odd_sizes(const rf_runner *runner, const int *values, rf_sizes odd[RF_ODD_SIZES]) {
    static const long primes[RF_MAX_SIZES] = {131, 67, 37, 13, 11, 7, 5, 3};
    const rafter_kernel *kernel = runner->kernel;
    const size_t axes = kernel->size_count;
    long tiles[RF_MAX_SIZES];
    for (size_t axis = 0; axis < axes; axis++)
        tiles[axis] = tile_along(kernel, values, axis);
    size_t count = 0;
    for (size_t kind = 0; kind < RF_ODD_SIZES; kind++) {
        odd[count] = kernel->sizes;
        for (size_t axis = 0; axis < axes; axis++)
            lower_toward(runner, values, &odd[count], axis,
                         (long[]){1, primes[axis], tiles[axis] - 1, tiles[axis] + 1}[kind]);
        bool is_new = memcmp(&odd[count], &kernel->sizes, sizeof *odd) != 0;
        for (size_t earlier = 0; earlier < count; earlier++)
            is_new &= memcmp(&odd[count], &odd[earlier], sizeof *odd) != 0;
        count += is_new;
    }
    return count;
}
