#include "platforms/library.h"

#include <dlfcn.h>
#include <string.h>

bool rf_import_all(void *library, const rf_import *imports) {
    for (; imports->symbol; imports++) {
        void *address = library ? dlsym(library, imports->symbol) : nullptr;
        if (!address)
            return false;
        memcpy(imports->function_pointer, &address, sizeof address);
    }
    return true;
}
