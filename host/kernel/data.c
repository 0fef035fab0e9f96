#include "host/kernel/data.h"

#include "base/clock.h"
#include "base/random.h"
#include "tuner/trial/guard.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

constexpr int USUAL_INTEGER_END = 100;
constexpr int TYPICAL_SAMPLES = 1024;

static rafter_status read_raw(const rf_fill *fill, void *data, size_t bytes) {
    FILE *file = fopen(fill->path, "rbe");
    if (!file)
        return RF_FAIL(RAFTER_ERROR_FILE, "%s: %s: %s", fill->rule.field, fill->path,
                       strerror(errno));
    const bool fits = fread(data, 1, bytes, file) == bytes && fgetc(file) == EOF;
    fclose(file);
    return fits ? RAFTER_OK
                : RF_FAIL(RAFTER_ERROR_FORMAT,
                          "%s: %s does not hold exactly the argument's %zu bytes", fill->rule.field,
                          fill->path, bytes);
}

static rafter_status generate(const rf_binding *binding, const rf_type *type, const rf_fill *fill,
                              rf_array *to) {
    double value = 0;
    if (fill->kind != RF_FILL_FORMULA && fill->rule.formula)
        RF_TRY(rf_evaluate(binding, fill->rule, &value));
    const double end = value != 0 ? value : type->kind == RF_FLOATING ? 1 : USUAL_INTEGER_END;
    uint64_t random = fill->seed;
    size_t i = 0;
    rf_binding at_index = *binding;
    at_index.index = &i;
    for (; i < to->scalars; i++) {
        if (fill->kind == RF_FILL_FORMULA)
            RF_TRY(rf_evaluate(&at_index, fill->rule, &value));
        rf_scalar_set(type, to->data, i,
                      fill->kind == RF_FILL_RANDOM ? end * rf_random_fraction(&random) : value);
    }
    return RAFTER_OK;
}

rafter_status rf_fill_array(const rf_binding *binding, const rf_argument *argument,
                            const rf_fill *fill, rf_array *to) {
    const size_t bytes = to->scalars * argument->type.scalar_bytes;
    if (fill->kind == RF_FILL_GIVEN && fill->bytes != bytes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s has %zu bytes, but %zu were given for it",
                       argument->name, bytes, fill->bytes);
    to->data = malloc(bytes);
    if (!to->data)
        return RF_OUT_OF_MEMORY();
    if (fill->kind == RF_FILL_FILE)
        return read_raw(fill, to->data, bytes);
    if (fill->kind != RF_FILL_GIVEN)
        return generate(binding, &argument->type, fill, to);
    memcpy(to->data, fill->data, bytes);
    return RAFTER_OK;
}

static bool is_poison(const rf_type *type, const void *data, size_t index) {
    for (size_t byte = index * type->scalar_bytes; byte < (index + 1) * type->scalar_bytes; byte++)
        if (((const unsigned char *)data)[byte] != rf_poison_at(byte))
            return false;
    return true;
}

bool rf_has_numbers(const rf_argument *argument, const rf_array *array) {
    for (size_t i = 0; i < array->scalars; i++)
        if (!is_poison(&argument->type, array->data, i) &&
            !isnan(rf_scalar_get(&argument->type, array->data, i)))
            return true;
    return false;
}

/* The median, so that a few huge elements do not excuse errors in all the others. */
static double typical_size(const rf_type *type, const rf_array *array) {
    double sizes[TYPICAL_SAMPLES];
    size_t count = 0;
    uint64_t random = 0;
    for (int i = 0; i < TYPICAL_SAMPLES; i++) {
        sizes[count] =
            fabs(rf_scalar_get(type, array->data, rf_random_below(&random, array->scalars)));
        count += isfinite(sizes[count]) != 0;
    }
    return count ? rf_median(sizes, count) : 0;
}

static rafter_status mismatch(const rf_argument *argument, const void *found, const void *expected,
                              size_t i) {
    const rf_type *type = &argument->type;
    const int digits = type->kind == RF_FLOATING && type->scalar_bytes < 8 ? 9 : 17;
    if (is_poison(type, found, i))
        return RF_FAIL(RAFTER_ERROR_DEVICE, "%s[%zu] was never written", argument->name, i);
    if (is_poison(type, expected, i))
        return RF_FAIL(RAFTER_ERROR_DEVICE, "%s[%zu] was written, which the reference leaves alone",
                       argument->name, i);
    return RF_FAIL(RAFTER_ERROR_DEVICE, "%s[%zu] is %.*g, and should be %.*g", argument->name, i,
                   digits, rf_scalar_get(type, found, i), digits, rf_scalar_get(type, expected, i));
}

rafter_status rf_compare_arrays(const rf_argument *argument, const void *found,
                                const rf_array *expected) {
    const rf_type *type = &argument->type;
    const rf_tolerance *tolerance = &argument->tolerance;
    const size_t width = type->scalar_bytes;
    if (memcmp(found, expected->data, expected->scalars * width) == 0)
        return RAFTER_OK;
    double allowed = tolerance->absolute + tolerance->typical * typical_size(type, expected);
    const bool must_be_equal =
        type->kind != RF_FLOATING && allowed == 0 && tolerance->relative == 0;
    for (size_t i = 0; i < expected->scalars; i++) {
        const double is = rf_scalar_get(type, found, i);
        const double should_be = rf_scalar_get(type, expected->data, i);
        bool agrees;
        if (must_be_equal) { /* doubles do not hold all of 64 bits */
            agrees = memcmp((const char *)found + i * width,
                            (const char *)expected->data + i * width, width) == 0;
        } else if (isfinite(should_be)) {
            agrees = fabs(is - should_be) <= allowed + tolerance->relative * fabs(should_be);
            allowed -= tolerance->is_total ? fabs(is - should_be) : 0;
        } else {
            agrees = is == should_be ||
                     (isnan(is) && isnan(should_be) &&
                      is_poison(type, found, i) == is_poison(type, expected->data, i));
        }
        if (!agrees)
            return mismatch(argument, found, expected->data, i);
    }
    return RAFTER_OK;
}
