/* Files that the build compiles into the library. Each list ends with a null name. */
#ifndef RF_EMBEDDED_H
#define RF_EMBEDDED_H

#include <stddef.h>

typedef struct rf_embedded_file {
    const char *name;
    const char *text;
} rf_embedded_file;

extern const rf_embedded_file rf_kernel_files[]; /* cl-kernels/ */
extern const rf_embedded_file rf_table_files[];  /* platforms/tables/ */

/* The program that trials run in. The worker itself is linked without it. */
extern const unsigned char rf_worker_program[];
extern const size_t rf_worker_program_bytes;

#endif
