#include "base/error.h"

const char *rafter_last_error(void) {
    return rf_error();
}

const char *rafter_version(void) {
    return RAFTER_VERSION;
}
