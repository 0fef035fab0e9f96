/* The files that a command line names, with its folders opened up. */
#ifndef RF_INPUTS_H
#define RF_INPUTS_H

#include "base/array.h"

#include <sys/stat.h>

typedef struct input {
    char *path;     /* as it is shown; "-" for standard input */
    char *absolute; /* null for standard input */
    dev_t device;
    ino_t inode;
} input;

/* Starts zeroed. */
typedef struct input_list {
    RF_ARRAY(input) files;
    char *root;        /* the deepest folder that holds all arguments, with a slash at its end */
    size_t unreadable; /* arguments and folders that were reported and left out */
    bool has_video;
    void *identities; /* a search tree of the files */
} input_list;

/* Folders are walked in the order of their names, leaving out hidden entries, files that are no
 * photos by their extension, and the folder `except` (if not null). */
rafter_status list_inputs(char **arguments, size_t count, const char *except, input_list *inputs);
void release_inputs(input_list *inputs);

/* By any name or link. */
bool is_input(const input_list *inputs, const struct stat *file);

bool is_video(const input *source);

#endif
