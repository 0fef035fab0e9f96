/* What the subcommands share. They reach the library through its public API alone; the command has
 * its own copy of base/, and so its own error message. */
#ifndef RF_CLI_H
#define RF_CLI_H

#include "base/file.h"
#include "host/report/json.h"
#include "host/report/words.h"

#include <argp.h>

constexpr int EXIT_USAGE = 2;

typedef struct common_arguments {
    const char *device;
    bool json;
} common_arguments;

extern const struct argp common_argp;

typedef struct tune_arguments tune_arguments;
typedef struct explain_arguments explain_arguments;

/* Each takes the arguments from its own name on, and returns the exit status. */
typedef struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    int (*tune)(int argc, char **argv, tune_arguments *arguments); /* or null, as then is: */
    int (*explain)(int argc, char **argv, explain_arguments *arguments);
} command;

/* Parses `options` into `arguments`, up to the name of a command that can be tuned. That is then
 * the first of the arguments left; if there is none, the result is null. */
const command *parse_up_to_command(int *argc, char ***argv, const char *help,
                                   const struct argp *options, void *arguments);

/* Parses a command's `own` options into `arguments`, and with them the `others` of the command that
 * it follows, whose input `own` sets. Ends the program after a usage error. */
void parse_command(int argc, char **argv, const char *help, struct argp own,
                   const struct argp *others, void *arguments);

int run_conv(int argc, char **argv);
int run_db(int argc, char **argv);
int run_detect(int argc, char **argv);
int run_devices(int argc, char **argv);
int run_explain(int argc, char **argv);
int run_filter(int argc, char **argv);
int run_kernel(int argc, char **argv);
int run_spmv(int argc, char **argv);
int run_tune(int argc, char **argv);
int tune_conv(int argc, char **argv, tune_arguments *tuning);
int tune_detect(int argc, char **argv, tune_arguments *tuning);
int tune_filter(int argc, char **argv, tune_arguments *tuning);
int tune_kernel(int argc, char **argv, tune_arguments *tuning);
int tune_spmv(int argc, char **argv, tune_arguments *tuning);
int explain_conv(int argc, char **argv, explain_arguments *explaining);
int explain_detect(int argc, char **argv, explain_arguments *explaining);
int explain_filter(int argc, char **argv, explain_arguments *explaining);
int explain_kernel(int argc, char **argv, explain_arguments *explaining);
int explain_spmv(int argc, char **argv, explain_arguments *explaining);

/* Takes over the library's message where `status` is a failure. */
rafter_status from_library(rafter_status status);

/* Prints the message where `status` is a failure, and gives the exit status. */
int exit_status(rafter_status status);

/* Says so where the CPU is taken only because a GPU is out of reach. */
void note_fallback(const common_arguments *arguments, const rafter_device *device);

/* With that note. */
rafter_status open_device(const common_arguments *arguments, rafter_device **device);

/* Ends the program with a usage error unless all of `text` is a number. */
double parse_number(const struct argp_state *state, const char *option, const char *text);

/* The same for a whole number from `least` to `most`. */
long parse_count(const struct argp_state *state, const char *option, const char *text, long least,
                 long most);

/* The same for one of the `names`, which end with null and match in any letter case. Gives its
 * index. */
int parse_choice(const struct argp_state *state, const char *option, const char *text,
                 const char *const names[]);

/* Whether `text` is two whole numbers of 0 or more, with one of the `separators` between them. */
bool read_pair(const char *text, const char *separators, int pair[2]);

/* Prints the value as one line, and releases it. */
void print_json(FILE *out, json_t *value);

#endif
