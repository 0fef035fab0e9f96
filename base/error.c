#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static thread_local char last_error[RF_MESSAGE_SIZE];

void rf_set_error(const char *format, ...) {
    char message[RF_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *rf_error(void) {
    return last_error;
}
