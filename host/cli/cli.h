/* What the subcommands share. They reach the library through its public API alone; the command has
 * its own copy of base/, and so its own error message. */
#ifndef RF_CLI_H
#define RF_CLI_H

#include "base/error.h"

#include <argp.h>
#include <jansson.h>
#include <rafter/rafter.h>

enum { EXIT_USAGE = 2 };

typedef struct common_arguments {
    const char *device;
    bool json;
} common_arguments;

extern const struct argp common_argp;

typedef struct tune_arguments {
    common_arguments common;
    double budget_seconds;
} tune_arguments;

/* The options of `rafter tune`, which may also follow the command that it tunes. */
extern const struct argp tune_argp;

/* Each takes the arguments from its own name on, and returns the exit status. */
typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    int (*tune)(int argc, char **argv, tune_arguments *arguments); /* or NULL */
} command;

const command *find_command(const char *name);

int run_devices(int argc, char **argv);
int run_detect(int argc, char **argv);
int run_tune(int argc, char **argv);
int tune_detect(int argc, char **argv, tune_arguments *tuning);

/* Takes over the library's message where `status` is a failure. */
rafter_status from_library(rafter_status status);

/* Prints the message where `status` is a failure, and gives the exit status. */
int exit_status(rafter_status status);

/* Says so where the CPU is taken only because a GPU is out of reach. */
rafter_status open_device(const common_arguments *arguments, rafter_device **device);

/* Ends the program with a usage error unless all of `text` is a number. */
double parse_number(const struct argp_state *state, const char *option, const char *text);

/* A JSON string, also of a file name that is not UTF-8, whose other bytes become \xNN. */
json_t *json_text(const char *text);

/* Prints the value as one line, and releases it. */
void print_json(FILE *out, json_t *value);

/* Options that show progress, and let Ctrl-C end the search with what it has found. */
rafter_tune_options start_tuning(const tune_arguments *arguments, const char *fixed);
void print_tuning(const tune_arguments *arguments, const rafter_device *device,
                  const char *operation, const rafter_tune_report *report);

#endif
