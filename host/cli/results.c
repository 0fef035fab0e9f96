#include "host/cli/results.h"

#include "host/cli/cli.h"
#include "host/cli/progress.h"

#include <stdlib.h>

static void write_json(FILE *out, const input *source, size_t frame, const rafter_image *image,
                       rafter_boxes boxes) {
    /* Only the name needs escaping, and a crowded scene has too many boxes for a tree of values. */
    json_t *name = json_text(source->path);
    fputs("{\"image\": ", out);
    json_dumpf(name, out, JSON_ENCODE_ANY);
    json_decref(name);
    if (is_video(source))
        fprintf(out, ", \"frame\": %zu", frame);
    fprintf(out, ", \"width\": %d, \"height\": %d, \"boxes\": [", image->width, image->height);
    for (const rafter_box *box = boxes.items; box < boxes.items + boxes.count; box++)
        fprintf(out, "%s{\"x\": %d, \"y\": %d, \"width\": %d, \"height\": %d, \"neighbors\": %d}",
                box == boxes.items ? "" : ", ", box->x, box->y, box->width, box->height,
                box->neighbors);
    fputs("]}\n", out);
}

static void write_rows(FILE *out, const input *source, size_t frame, rafter_boxes boxes) {
    for (const rafter_box *box = boxes.items; box < boxes.items + boxes.count; box++) {
        for (const unsigned char *c = (const unsigned char *)source->path; *c; c++)
            fprintf(out, *c < ' ' ? "\\x%02x" : "%c", *c); /* so that a row stays one row */
        if (is_video(source))
            fprintf(out, ":%zu", frame);
        fprintf(out, "\t%d\t%d\t%d\t%d\t%d\n", box->x, box->y, box->width, box->height,
                box->neighbors);
    }
}

rafter_status format_boxes(result *outcome, const input *source, size_t frame,
                           const rafter_image *image, rafter_boxes boxes, bool json) {
    size_t length;
    FILE *out = open_memstream(&outcome->output, &length);
    if (!out)
        return RF_OUT_OF_MEMORY();
    outcome->boxes = boxes.count;
    if (json)
        write_json(out, source, frame, image, boxes);
    else
        write_rows(out, source, frame, boxes);
    const bool failed = ferror(out);
    return fclose(out) || failed ? RF_OUT_OF_MEMORY() : RAFTER_OK;
}

static void print_next(result_printer *printer) {
    result *next = printer->waiting;
    clear_progress();
    if (next->output)
        fputs(next->output, stdout);
    fflush(stdout);
    if (next->message)
        fprintf(stderr, "rafter: %s\n", next->message);
    printer->printed++;
    printer->boxes += next->boxes;
    printer->failures += next->failed;
    show_progress(
        printer->input_count > 1 ? (double)(next->input + 1) / (double)printer->input_count : -1,
        "%zu done, %zu boxes", printer->printed, printer->boxes);
    printer->waiting = next->next;
    free(next->output);
    free(next->message);
    free(next);
}

void submit_result(result_printer *printer, result *outcome) {
    pthread_mutex_lock(&printer->lock);
    result **place = &printer->waiting;
    while (*place && (*place)->number < outcome->number)
        place = &(*place)->next;
    outcome->next = *place;
    *place = outcome;
    while (printer->waiting && printer->waiting->number == printer->printed)
        print_next(printer);
    pthread_mutex_unlock(&printer->lock);
}
