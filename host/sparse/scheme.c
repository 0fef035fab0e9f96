#include "host/sparse/scheme.h"

#include <math.h>

constexpr int MOST_PADDED = 4; /* times the entries, beside what any device can spare: */
constexpr int SPARE_STEPS = 1 << 20;
constexpr int MOST_WORDS_AT_ONCE = 128; /* that a work-item holds of the matrix and of x */

rf_outline rf_outline_of(const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_row_survey *survey = &job->census.survey;
    const double block = scheme->savings.block;
    const double longest = survey->longest / block;
    rf_outline outline = {.most_steps = fmin(longest, scheme->depth),
                          .has_giants = longest > scheme->depth * rf_tile(scheme)};
    for (int c = 0; c < RF_LENGTH_CLASSES; c++) {
        if (survey->rows[c] == 0)
            continue;
        const double length = survey->entries[c] / block / survey->rows[c];
        outline.pieces +=
            survey->rows[c] / block * exp2(ceil(log2(fmax(1, length / scheme->depth))));
    }
    const double tight = job->matrix.entries / (block * block);
    const double as_they_lie = (double)survey->bundle_steps * RF_BUNDLE / (block * block);
    const double rounding = fmin(outline.pieces, tight) * (scheme->width - 1) / 2;
    const double even = outline.pieces * ceil(outline.most_steps / scheme->width) * scheme->width;
    const double uneven = scheme->window || rf_height(scheme) == 1 ? tight : as_they_lie;
    outline.steps = scheme->even ? even : fmin(even, uneven + rounding);
    return outline;
}

size_t rf_scheme_local_bytes(const rf_sparse_job *job, const rf_scheme *scheme) {
    const size_t real_bytes = rf_real_bytes(job->matrix.type);
    if (scheme->method == RF_BY_PATH)
        return (size_t)(scheme->group * (scheme->depth + 1) + 1) * (real_bytes + RF_WORD);
    const int sums = rf_splits_rows(job, scheme) ? scheme->savings.block * scheme->spread : 1;
    return (size_t)(sums * scheme->group + scheme->savings.hot + 1) * real_bytes;
}

static const char *object_to_savings(const rf_sparse_job *job, rf_savings savings) {
    const rf_matrix_census *census = &job->census;
    if (savings.values != RF_PLAIN && job->values_change)
        return "the values are to change";
    if (savings.values == RF_DICTIONARY && !census->values.count)
        return "the matrix has over 255 distinct values";
    if (savings.values == RF_UNIFORM && census->values.count != 1)
        return "the values are not all equal";
    if (!(census->blocks >> savings.block & 1))
        return "the matrix is not made of such dense blocks";
    if (savings.columns == RF_PATTERNS && !census->patterns.count)
        return "the rows have over 255 patterns, or one has over 128 entries";
    if (savings.columns == RF_PATTERNS && savings.block > 1)
        return "patterns and blocks do not go together";
    if (savings.hot && (savings.columns != RF_WIDE || savings.block > 1))
        return "hot columns are wide ones, without blocks";
    if ((uint32_t)savings.hot > job->matrix.columns)
        return "the matrix has fewer columns than are to be hot";
    return nullptr;
}

/* Of all slices together, at the worst. */
static double most_slice_steps(const rf_sparse_job *job, const rf_scheme *scheme,
                               rf_outline outline) {
    const double slices = (outline.pieces + rf_tile(scheme)) / rf_height(scheme);
    const double longest = slices * outline.most_steps;
    const double apart =
        (double)job->matrix.entries / (scheme->savings.block * scheme->savings.block);
    return (scheme->even ? longest : fmin(longest, apart)) + slices * (scheme->width - 1);
}

static const char *object_to_format(const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_outline outline = rf_outline_of(job, scheme);
    const int block = scheme->savings.block;
    if (scheme->method != RF_BY_DENSE && scheme->depth * block > RF_PLAIN_TERMS)
        return "a piece's sum would be too long to stay accurate";
    if (scheme->savings.columns == RF_PATTERNS && (rf_splits_rows(job, scheme) || scheme->window))
        return "rows with patterns are neither split nor sorted";
    if (rf_needs_bases(&job->matrix, scheme) && (scheme->even || rf_height(scheme) == 1))
        return "such slices have narrow columns only in a matrix of up to 65,535 columns";
    if (scheme->even && scheme->window)
        return "even slices gain nothing from sorting: set even=0 or window=0";
    if (outline.pieces > INT_MAX / 2 || most_slice_steps(job, scheme, outline) > INT_MAX)
        return "the matrix would have too many pieces or steps";
    if ((rf_height(scheme) > 1 || scheme->even) &&
        outline.steps > MOST_PADDED * (double)job->matrix.entries / (block * block) + SPARE_STEPS)
        return "it would be mostly padding";
    return nullptr;
}

static const char *object_to_loads(const rf_sparse_job *job, const rf_scheme *scheme) {
    const int block = scheme->savings.block;
    const int steps = scheme->width * scheme->batch;
    const int numbers = block * block + block * scheme->spread * scheme->repeat;
    if (steps > scheme->depth)
        return "a batch is longer than a piece";
    if (steps > 1 && steps * numbers * (int)rf_real_words(job->matrix.type) > MOST_WORDS_AT_ONCE)
        return "a batch does not fit in registers";
    return nullptr;
}

static const char *object_to_groups(const rf_problem *problem, const rf_scheme *scheme) {
    const rafter_device *device = problem->device;
    const size_t local_bytes = rf_scheme_local_bytes(problem->subject, scheme);
    if (scheme->group > rf_group_limit(problem))
        return "the group is larger than the device allows";
    if (scheme->team > scheme->group)
        return "a team cannot be larger than the group";
    if (local_bytes > device->info.local_bytes ||
        local_bytes * (size_t)scheme->persistent > (size_t)device->unit.local_bytes)
        return "it does not fit in local memory";
    if (scheme->persistent * scheme->group > device->unit.items)
        return "a compute unit does not hold so many groups";
    if (scheme->savings.hot && !scheme->persistent)
        return "hot columns need persistent groups";
    if (scheme->registers && !device->info.limits_registers)
        return "the device's compiler takes no cap on registers";
    if (scheme->registers * scheme->group * RF_MAX(scheme->persistent, 1) > device->unit.registers)
        return "a compute unit does not have so many registers";
    if (scheme->overlap && !device->unit.overlaps_launches)
        return "the device cannot overlap launches";
    if (scheme->stream && !device->unit.has_ptx)
        return "streaming loads are NVIDIA's";
    if (scheme->method == RF_BY_SIMD && device->backend->language != RF_OPENCL_C)
        return "it needs OpenCL";
    return nullptr;
}

static const char *object_to_spread(const rf_sparse_job *job, const rf_scheme *scheme) {
    if (job->vectors % (uint32_t)scheme->spread != 0)
        return "the spread does not divide the columns of x";
    if (scheme->method == RF_BY_DENSE &&
        (uint32_t)(scheme->team * scheme->repeat * scheme->spread) > job->vectors)
        return "a strip is wider than x";
    if (!rf_is_cpu(job->shop->device) &&
        (size_t)scheme->spread * rf_real_bytes(job->matrix.type) > RF_WIDEST_LOAD)
        return "a GPU loads at most 16 bytes at once";
    return nullptr;
}

const char *rf_object_to_scheme(const rf_problem *problem, rf_scheme scheme) {
    const rf_sparse_job *job = problem->subject;
    const char *objection = object_to_savings(job, scheme.savings);
    if (!objection)
        objection = object_to_spread(job, &scheme);
    if (!objection)
        objection = object_to_groups(problem, &scheme);
    if (!objection && rf_is_merged(&scheme))
        objection = object_to_loads(job, &scheme);
    if (!objection && rf_is_merged(&scheme))
        objection = object_to_format(job, &scheme);
    return objection;
}
