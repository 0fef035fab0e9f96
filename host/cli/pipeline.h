/* Running a detector over many inputs: all cores decode and draw while the device works. */
#ifndef RF_PIPELINE_H
#define RF_PIPELINE_H

#include "host/cli/results.h"

typedef struct detect_job {
    const input_list *inputs;
    rafter_detector *detector;
    rafter_detect_options options;
    const char *draw_folder; /* or null */
    bool json;
} detect_job;

/* An input that fails is a result like any other; the rest go on. */
rafter_status run_pipeline(const detect_job *job, result_printer *printer);

#endif
