/* Raising and passing on errors. */
#ifndef RF_ERROR_H
#define RF_ERROR_H

#include <rafter/status.h>

constexpr int RF_MESSAGE_SIZE = 4096;

/* The thread's message. */
const char *rf_error(void);

/* Arguments may include rf_error(), to add context. */
[[gnu::format(printf, 1, 2)]] void rf_set_error(const char *format, ...);

#define RF_FAIL(status, ...) (rf_set_error(__VA_ARGS__), (rafter_status)(status))

#define RF_OUT_OF_MEMORY() RF_FAIL(RAFTER_ERROR_MEMORY, "out of host memory")

/* Returns on failure: only for functions that own nothing at that point. */
#define RF_TRY(call)                        \
    do {                                    \
        const rafter_status tried = (call); \
        if (tried != RAFTER_OK)             \
            return tried;                   \
    } while (0)

#define RF_REQUIRE(pointer)                                                              \
    do {                                                                                 \
        if (!(pointer))                                                                  \
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #pointer); \
    } while (0)

#endif
