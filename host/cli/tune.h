/* What a command needs to be tuned. */
#ifndef RF_CLI_TUNE_H
#define RF_CLI_TUNE_H

#include "host/cli/cli.h"

struct tune_arguments {
    common_arguments common;
    rafter_tune_options options;
    const char *label;                /* for the progress line, or null */
    bool shown[RAFTER_OUTCOME_COUNT]; /* a rejection of each kind */
};

/* The options of `rafter tune`, which may also follow the command that it tunes. */
extern const struct argp tune_argp;

/* Options that show progress and rejections, and let Ctrl-C end the search with what it found. */
rafter_tune_options start_tuning(tune_arguments *arguments, const char *fixed);

/* With --json, it adds the members of `more`, if that is not null, and releases it. */
void print_tuning(const tune_arguments *arguments, const rafter_device *device,
                  const rafter_tune_report *report, json_t *more);

#endif
