#ifndef RF_BUILD_LOG_H
#define RF_BUILD_LOG_H

#include <stdio.h>

/* NVIDIA's OpenCL compiler ignores #line, and gives places as "<kernel>:LINE" of the whole source.
 * This writes a log with each of those as the file and line that it stands for. */
void rf_write_build_log(FILE *out, const char *log, const char *source);

/* Writes NVRTC's log with its places, "FILE(LINE):", in the form of all others, "FILE:LINE:". */
void rf_write_nvrtc_log(FILE *out, const char *log);

#endif
