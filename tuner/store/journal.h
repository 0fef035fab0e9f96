/* The trials of one problem on one sample and device, kept as they happen, for a later search to go
 * on from. They are only a cache: a journal that cannot be read or written is not an error. */
#ifndef RF_JOURNAL_H
#define RF_JOURNAL_H

#include "tuner/trial/trial.h"

#include <jansson.h>

typedef struct rf_journal {
    const rf_problem *problem;
    char path[PATH_MAX];  /* "" if nothing is kept */
    json_t *trials;       /* T4 results, by their settings */
    char boot[40];        /* tells this start of the machine from others */
    double seconds_spent; /* by earlier searches */
} rf_journal;

/* Without `on_disk`, it starts empty and lives in memory. */
void rf_journal_open(rf_journal *journal, const rf_problem *problem, const rf_task *task,
                     bool on_disk);
void rf_journal_close(rf_journal *journal);

/* `seconds` is 0 for a trial that was rejected. */
typedef rafter_status rf_trial_visitor(const rf_configuration *configuration, double seconds,
                                       void *context);
rafter_status rf_journal_visit(const rf_journal *journal, rf_trial_visitor *visit, void *context);

/* The same for one configuration, or -1 if it was not tried. */
double rf_journal_seconds(const rf_journal *journal, const rf_configuration *configuration);

/* Forgets the rejections that deserve another try: those given less time than this, and all if none
 * was good, since then the fault may have lain elsewhere. */
void rf_journal_reconsider(rf_journal *journal, double timeout_seconds);

/* A trial during which the machine twice went down counts as crashed. */
void rf_journal_begin(rf_journal *journal, const rf_trial *trials, size_t count);

/* Also for a trial that was given up. `spent` is this search's time so far. */
void rf_journal_end(rf_journal *journal, const rf_trial *trial, double spent);

/* Those of devices with `device` in their name. */
rafter_status rf_journals_remove(const char *device);

#endif
