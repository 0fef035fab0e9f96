#include "host/cascade/scanner.h"

#include "host/cascade/algorithms.h"
#include "host/cascade/source.h"
#include "platforms/program.h"

#include <stdlib.h>

constexpr int LINK_GROUP = 128;

static rafter_status write_text(const rafter_cascade *cascade, const rf_scores *scores,
                                const rf_layout *layout, char **text) {
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    rf_write_detector(draft.out, cascade, scores, layout);
    RF_TRY(rf_draft_close(&draft));
    *text = draft.text;
    return RAFTER_OK;
}

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    const rf_layout layout = rf_layout_for(problem, configuration);
    *source = (rf_source){.max_registers = layout.max_registers};
    rf_scores scores;
    rafter_status status = rf_scores_make(problem->subject, &scores);
    if (!status)
        status = write_text(problem->subject, &scores, &layout, &source->text);
    rf_scores_release(&scores);
    return status;
}

static rafter_status create_kernel(const rf_scanner *scanner, const char *name, int group,
                                   rf_kernel **kernel, size_t *limit) {
    return rf_kernel_for_group(scanner->device, scanner->module, name, (size_t)group, kernel,
                               limit);
}

rafter_status rf_kernels_create(const rf_scanner *scanner, rf_kernels *kernels) {
    *kernels = (rf_kernels){};
    size_t limit;
    RF_TRY(create_kernel(scanner, "scan", scanner->layout.group, &kernels->scan, &limit));
    RF_TRY(
        create_kernel(scanner, "finish", scanner->layout.finish_group, &kernels->finish, &limit));
    RF_TRY(create_kernel(scanner, "make_grey", 1, &kernels->make_grey, &limit));
    kernels->grey_group = RF_MIN((size_t)scanner->layout.group, limit);
    if (!scanner->layout.by_vectors)
        RF_TRY(create_kernel(scanner, "link_hits", 1, &kernels->link_hits, &limit));
    kernels->link_group = RF_MIN(LINK_GROUP, limit);
    return RAFTER_OK;
}

void rf_kernels_release(const rf_scanner *scanner, rf_kernels *kernels) {
    scanner->device->backend->kernel_destroy(kernels->make_grey);
    scanner->device->backend->kernel_destroy(kernels->scan);
    scanner->device->backend->kernel_destroy(kernels->finish);
    scanner->device->backend->kernel_destroy(kernels->link_hits);
}

static rafter_status upload_model(rf_scanner *scanner, const rafter_cascade *cascade) {
    rafter_device *device = scanner->device;
    const size_t bytes = rf_map_model(cascade, &scanner->layout).bytes;
    RF_TRY(rf_memory_create(device, bytes, &scanner->model));
    unsigned char *tables = malloc(bytes);
    if (!tables)
        return RF_OUT_OF_MEMORY();
    rf_pack_model(cascade, &scanner->scores, &scanner->layout, tables);
    rafter_status status = device->backend->write(device->queue, scanner->model, 0, tables, bytes);
    if (!status)
        status = device->backend->finish(device->queue);
    free(tables);
    return status;
}

static rafter_status set_up(rf_scanner *scanner, const rafter_cascade *cascade) {
    rf_kernels probe;
    const rafter_status status = rf_kernels_create(scanner, &probe);
    rf_kernels_release(scanner, &probe);
    RF_TRY(status);
    RF_TRY(rf_scores_make(cascade, &scanner->scores));
    return upload_model(scanner, cascade);
}

static void destroy(void *plan) {
    rf_scanner *scanner = plan;
    rf_memory_destroy(scanner->device, scanner->model);
    rf_scores_release(&scanner->scores);
    free(scanner);
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan) {
    const rafter_cascade *cascade = problem->subject;
    rf_scanner *scanner = malloc(sizeof *scanner);
    if (!scanner)
        return RF_OUT_OF_MEMORY();
    *scanner = (rf_scanner){.device = problem->device,
                            .module = module,
                            .layout = rf_layout_for(problem, configuration),
                            .window = cascade->window,
                            .stage_count = cascade->stages.count};
    const rafter_status status = set_up(scanner, cascade);
    if (status)
        destroy(scanner);
    else
        *plan = scanner;
    return status;
}

static const rf_algorithm *const algorithms[] = {&rf_groups_algorithm, &rf_vectors_algorithm};

static const rf_operation detect_operation = {
    .name = "detect",
    .kernel_version = 1,
    .algorithms = algorithms,
    .algorithm_count = RF_COUNT(algorithms),
    .write_source = write_source,
    .instantiate = instantiate,
    .destroy = destroy,
};

/* The image's size is no trait: one plan serves every size, so that a new one builds nothing. */
rf_problem rf_detect_problem(rafter_device *device, const rafter_cascade *cascade) {
    return (rf_problem){.operation = &detect_operation,
                        .device = device,
                        .subject = cascade,
                        .traits = {{"lbp", cascade->is_lbp, 16},
                                   {"tilted", cascade->has_tilted, 4},
                                   {"trees", cascade->has_trees, 1},
                                   {"width", cascade->window.width, 1},
                                   {"height", cascade->window.height, 1},
                                   {"nodes", (long)cascade->nodes.count, 0.25}}};
}
