/* Statuses and error messages. The library never prints, exits or changes the locale. */
#ifndef RAFTER_STATUS_H
#define RAFTER_STATUS_H

#ifdef __cplusplus
#define RAFTER_API extern "C" __attribute__((visibility("default")))
#else
#define RAFTER_API __attribute__((visibility("default")))
#endif

typedef enum rafter_status {
    RAFTER_OK = 0,
    RAFTER_ERROR_ARGUMENT,    /* the call breaks a rule of the API */
    RAFTER_ERROR_FILE,        /* a file cannot be found, read or written */
    RAFTER_ERROR_FORMAT,      /* a file's content is malformed */
    RAFTER_ERROR_UNSUPPORTED, /* valid, but past a limit of Rafter or of the device */
    RAFTER_ERROR_MEMORY,      /* the host or the device is out of memory */
    RAFTER_ERROR_NO_DEVICE,   /* no device matches */
    RAFTER_ERROR_DEVICE       /* the driver failed */
} rafter_status;

/* The cause of the calling thread's latest failure. Valid until its next Rafter call. */
RAFTER_API const char *rafter_last_error(void);

/* The library's version, such as "0.1.0". */
RAFTER_API const char *rafter_version(void);

#endif
