#include "host/kernel/specialised.h"

#include "base/clock.h"
#include "host/kernel/build.h"
#include "tuner/levels.h"
#include "tuner/specialiser.h"

#include <stdlib.h>

struct rf_specialised {
    rafter_device *device;
    rf_launch portable;
    const rf_vector_use *vectors, *constants;
    size_t count;
    rf_source source; /* the portable one, whose strings are its own */
    rf_specialiser *specialiser;
    /* Two copies of the caller's latest buffers, for the portable kernel and a patched one. */
    rf_memory *copies[2][RF_MAX_ARGUMENTS];
};

rafter_status rf_specialised_create(rafter_device *device, const rafter_kernel *kernel,
                                    const int *values, const rf_launch *portable,
                                    const rf_vector_use *vectors, size_t count,
                                    rf_specialised **specialised) {
    rf_specialised *s = *specialised = calloc(1, sizeof *s);
    if (!s)
        return RF_OUT_OF_MEMORY();
    *s = (rf_specialised){device, *portable, vectors, vectors, .count = count};
    while (!s->constants->is_constant)
        s->constants++;
    RF_TRY(rf_write_entry_point(kernel, &kernel->tuned, values, &s->source));
    s->source.options = strdup(s->source.options);
    s->source.entry = strdup(s->source.entry);
    return s->source.options && s->source.entry ? RAFTER_OK : RF_OUT_OF_MEMORY();
}

static void drop_copies(rf_specialised *s) {
    for (size_t i = 0; i < s->count; i++) {
        for (int side = 0; side < 2; side++) {
            rf_memory_destroy(s->device, s->copies[side][i]);
            s->copies[side][i] = nullptr;
        }
    }
}

void rf_specialised_destroy(rf_specialised *s) {
    if (!s)
        return;
    rf_specialiser_destroy(s->specialiser);
    drop_copies(s);
    free(s->source.text);
    free((void *)s->source.options);
    free((void *)s->source.entry);
    free(s);
}

static rafter_status write_source(void *context, const float *values, bool has_markers,
                                  rf_source *source) {
    const rf_specialised *s = context;
    rf_draft text;
    RF_TRY(rf_draft_open(&text));
    fputs(has_markers ? "#define RF_HAS_MARKERS" : "#define RF_CONSTANT_BITS ", text.out);
    for (size_t i = 0; !has_markers && i < s->constants->bytes / sizeof *values; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        fprintf(text.out, "%uu,", bits);
    }
    fprintf(text.out, "\n%s", s->source.text);
    RF_TRY(rf_draft_close(&text));
    *source = s->source;
    source->text = text.text;
    return RAFTER_OK;
}

static rafter_status run_on_copies(const rf_specialised *s, rf_queue *queue, rf_kernel *kernel,
                                   int side) {
    rf_launch launch = s->portable;
    launch.kernel = kernel;
    for (size_t i = 0; i < s->count; i++)
        memcpy(launch.arguments[s->vectors[i].argument].value,
               &s->copies[s->vectors[i].is_written ? side : 0][i], sizeof(rf_memory *));
    RF_TRY(s->device->backend->launch(queue, &launch));
    return s->device->backend->finish(queue);
}

static rafter_status compare_copies(const rf_specialised *s, rf_queue *queue, size_t vector) {
    const size_t bytes = s->vectors[vector].bytes;
    char *both = malloc(2 * bytes);
    rafter_status status = both ? RAFTER_OK : RF_OUT_OF_MEMORY();
    for (int side = 0; !status && side < 2; side++)
        status =
            s->device->backend->read(queue, s->copies[side][vector], 0, both + side * bytes, bytes);
    const rafter_status finished = s->device->backend->finish(queue);
    if (!status && (finished || memcmp(both, both + bytes, bytes) != 0))
        status = RF_FAIL(RAFTER_ERROR_DEVICE, "the patched kernel differs from the portable one");
    free(both);
    return status;
}

/* The portable kernel has run on its copies by now. */
static rafter_status check(void *context, rf_queue *queue, rf_kernel *patched) {
    const rf_specialised *s = context;
    RF_TRY(run_on_copies(s, queue, patched, 1));
    for (size_t i = 0; i < s->count; i++)
        if (s->vectors[i].is_written)
            RF_TRY(compare_copies(s, queue, i));
    return RAFTER_OK;
}

/* Copies the buffers, and gives the time of the portable kernel on them. */
static rafter_status rehearse(rf_specialised *s, rafter_buffer *const *buffers, double *seconds) {
    rf_queue *queue = buffers[0]->device->queue;
    for (size_t i = 0; i < s->count; i++) {
        for (int side = 0; side <= s->vectors[i].is_written; side++) {
            if (!s->copies[side][i])
                RF_TRY(rf_memory_create(s->device, s->vectors[i].bytes, &s->copies[side][i]));
            RF_TRY(s->device->backend->copy(queue, s->copies[side][i], buffers[i]->memory,
                                            s->vectors[i].bytes));
        }
    }
    RF_TRY(s->device->backend->finish(queue));
    const double start = rf_seconds();
    RF_TRY(run_on_copies(s, queue, s->portable.kernel, 0));
    *seconds = rf_seconds() - start;
    return RAFTER_OK;
}

/* Without their loads and tests, the terms that stay are taken to need half of their time. */
static rafter_status choose_level(rf_specialised *s, const float *values, size_t count,
                                  const rafter_constant_options *options, double portable_seconds) {
    double non_zeros = 0;
    for (size_t i = 0; i < count; i++)
        non_zeros += values[i] != 0;
    const rf_level_choice choice =
        rf_cheapest_level(s->device, options, (rf_code_size){(double)count, (double)count});
    const double gain = portable_seconds * (1 - non_zeros / (double)count / 2);
    if (choice.level == RAFTER_LEVEL_NONE ||
        (options->level == RAFTER_LEVEL_AUTO && choice.seconds >= gain))
        return RAFTER_OK;
    const rf_specialty specialty = {s->source.entry,        0, count,        choice.level,
                                    options->in_background, s, write_source, check};
    return rf_specialiser_create(s->device, &specialty, &s->specialiser);
}

rafter_status rf_specialised_set(rf_specialised *s, rafter_buffer *const *buffers,
                                 const rafter_constant_options *options) {
    const size_t count = s->constants->bytes / sizeof(float);
    rafter_level level;
    double seconds;
    if (count > RAFTER_MAX_KERNEL_CONSTANTS)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%zu constants are past the limit of %d", count,
                       RAFTER_MAX_KERNEL_CONSTANTS);
    (void)rf_specialised_wait(s, &level); /* whose outcome is of the old values */
    RF_TRY(rehearse(s, buffers, &seconds));
    float *values = malloc(s->constants->bytes);
    rafter_status status = values ? rafter_buffer_read(buffers[s->constants - s->vectors], 0,
                                                       values, s->constants->bytes)
                                  : RF_OUT_OF_MEMORY();
    if (!status && !s->specialiser)
        status = choose_level(s, values, count, options, seconds);
    if (!status && s->specialiser)
        status = rf_specialiser_set(s->specialiser, values);
    free(values);
    return status;
}

rf_kernel *rf_specialised_kernel(const rf_specialised *s) {
    return s && s->specialiser ? rf_specialiser_kernel(s->specialiser) : nullptr;
}

rafter_status rf_specialised_wait(rf_specialised *s, rafter_level *level) {
    *level = RAFTER_LEVEL_NONE;
    return s && s->specialiser ? rf_specialiser_wait(s->specialiser, level) : RAFTER_OK;
}
