#include "bench/conv/samples.h"

#include "base/random.h"
#include "bench/check.h"

#include <math.h>

float *random_floats(size_t count, uint64_t seed) {
    float *values = allocate_plain(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * rf_random_fraction(&seed) - 1);
    return values;
}

bool are_all_written(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) < 1e30F))
            return false;
    return true;
}

int biased_to_ends(uint64_t *seed, int count) {
    const size_t choice = rf_random_below(seed, 8);
    return choice == 0 ? 0 : choice == 1 ? count - 1 : (int)rf_random_below(seed, (size_t)count);
}
