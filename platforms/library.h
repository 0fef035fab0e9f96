/* Libraries that are loaded at run time. */
#ifndef RF_LIBRARY_H
#define RF_LIBRARY_H

typedef struct rf_import {
    const char *symbol;
    void *function_pointer; /* the address of one */
} rf_import;

/* Sets each pointer, up to a null symbol. False if `library`, from dlopen, is null or lacks one. */
bool rf_import_all(void *library, const rf_import *imports);

#endif
