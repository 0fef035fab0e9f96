/* A worker process. Its program is compiled into the library and started from memory, so that there
 * is no file to install or to find, and never one of another version. */
#ifndef RF_PROCESS_H
#define RF_PROCESS_H

#include "tuner/trial/trial.h"

#include <sys/types.h>

/* The worker's program and its task, as files in memory that all workers share. */
typedef struct rf_launcher {
    int program, task;
    const char *workload;
    char device[32]; /* its spec */
} rf_launcher;

/* The caller closes it, on failure too. */
rafter_status rf_launcher_open(rf_launcher *launcher, const rafter_device *device,
                               const rf_task *task);
void rf_launcher_close(rf_launcher *launcher);

typedef struct rf_process {
    pid_t pid; /* 0 while there is none */
    int socket;
    int errors; /* a file with what it wrote to standard error */
} rf_process;

rafter_status rf_process_start(const rf_launcher *launcher, rf_process *process);

/* Tells it to end, so that several can do so at once before they are ended here. */
void rf_process_kill(const rf_process *process);

/* Kills it, if there is one, and gives the signal that it died of, or 0. `how`, if not null, gets
 * the way in which it ended, for a message. */
int rf_process_end(rf_process *process, char how[RF_MESSAGE_SIZE]);

#endif
