/* rafter db */
#include "base/file.h"
#include "host/cli/cli.h"

#include <stdlib.h>
#include <string.h>

typedef struct db_arguments {
    common_arguments common;
    const struct action *action;
    const char *file;   /* or null */
    const char *device; /* part of a name, or null */
} db_arguments;

static void print_tuning_row(const rafter_tuning *tuning, void *context) {
    const db_arguments *arguments = context;
    if (arguments->common.json)
        print_json(stdout, json_pack("{s:o, s:o, s:o, s:o, s:i, s:o, s:f}", "device",
                                     json_text(tuning->device), "driver", json_text(tuning->driver),
                                     "operation", json_text(tuning->operation), "problem",
                                     json_text(tuning->problem), "kernel_version",
                                     tuning->kernel_version, "configuration",
                                     json_text(tuning->configuration), "seconds", tuning->seconds));
    else
        printf("%s\t%s\t%s\t%s\t%d\t%s\t%s\n", tuning->device, tuning->driver, tuning->operation,
               tuning->problem, tuning->kernel_version, in_units(tuning->seconds, "s").text,
               tuning->configuration);
}

static rafter_status list(const db_arguments *arguments) {
    if (!arguments->common.json)
        puts("device\tdriver\toperation\tproblem\tversion\ttime\tconfiguration");
    return from_library(
        rafter_database_list(arguments->device, print_tuning_row, (void *)arguments));
}

static bool names_a_file(const db_arguments *arguments) {
    return arguments->file && strcmp(arguments->file, "-") != 0;
}

static rafter_status export_all(const db_arguments *arguments) {
    rf_draft all;
    RF_TRY(rf_draft_open(&all));
    rafter_status status = from_library(rafter_database_export(arguments->device, all.out));
    if (!status && arguments->device && ftell(all.out) == 0)
        status = RF_FAIL(RAFTER_ERROR_NO_DEVICE, "the database has nothing for \"%s\"",
                         arguments->device);
    if (!status && names_a_file(arguments))
        return rf_draft_publish(&all, arguments->file);
    RF_TRY(rf_draft_close(&all));
    if (!status)
        fputs(all.text, stdout);
    free(all.text);
    return status;
}

static rafter_status import_file(const db_arguments *arguments) {
    size_t read;
    size_t taken;
    RF_TRY(from_library(
        rafter_database_import(names_a_file(arguments) ? arguments->file : "/dev/stdin",
                               arguments->device, &read, &taken)));
    if (arguments->common.json)
        print_json(stdout, json_pack("{s:I, s:I}", "read", (json_int_t)read, "imported",
                                     (json_int_t)taken));
    else
        printf("imported %zu of %zu entries%s\n", taken, read,
               taken < read ? "; for the others, the database had its own, and as fast" : "");
    return RAFTER_OK;
}

static rafter_status clear(const db_arguments *arguments) {
    size_t removed;
    RF_TRY(from_library(rafter_database_clear(arguments->device, &removed)));
    if (arguments->common.json)
        print_json(stdout, json_pack("{s:I}", "removed", (json_int_t)removed));
    else
        printf("removed %zu entries\n", removed);
    return RAFTER_OK;
}

static const struct action {
    const char *name;
    rafter_status (*run)(const db_arguments *arguments);
} actions[] = {{"list", list}, {"export", export_all}, {"import", import_file}, {"clear", clear}};

static error_t parse(int key, char *value, struct argp_state *state) {
    db_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = &arguments->common;
    } else if (key == ARGP_KEY_ARG && !arguments->action) {
        for (size_t i = 0; i < RF_COUNT(actions); i++)
            if (strcmp(actions[i].name, value) == 0)
                arguments->action = &actions[i];
        if (!arguments->action)
            argp_error(state, "\"%s\" is none of list, export, import and clear", value);
    } else if (key == 'o' || (key == ARGP_KEY_ARG && !arguments->file)) {
        arguments->file = value;
    } else if (key == ARGP_KEY_END && !arguments->action) {
        argp_error(state, "name one of list, export, import and clear");
    } else if (key == ARGP_KEY_END && arguments->action->run != export_all &&
               (arguments->action->run == import_file) != (arguments->file != nullptr)) {
        argp_error(state,
                   arguments->file ? "%s takes no file"
                                   : "%s needs a file, or - for standard input",
                   arguments->action->name);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int run_db(int argc, char **argv) {
    static const char help[] =
        "Show, share or remove your stored tunings: of all devices or, with --device, of one.\v"
        "Example: rafter db export --device gpu my-gpu.jsonl";
    const struct argp own = {
        .options =
            (struct argp_option[]){{"output", 'o', "FILE", 0, "The file to export to", 0}, {}},
        .parser = parse,
        .args_doc = "list\nexport [FILE]\nimport FILE\nclear"};
    db_arguments arguments = {};
    parse_command(argc, argv, help, own, &common_argp, &arguments);
    /* The database may hold devices that are not in this machine: those go by part of their name.
     */
    size_t index;
    arguments.device = arguments.common.device;
    if (arguments.device && rafter_device_find(arguments.device, &index) == RAFTER_OK)
        arguments.device = rafter_device_at(index)->name;
    return exit_status(arguments.action->run(&arguments));
}
