#ifndef RF_CORES_H
#define RF_CORES_H

#include <sched.h>
#include <unistd.h>

/* Of those that the process may run on. */
static inline size_t rf_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

#endif
