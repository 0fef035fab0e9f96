#include "platforms/build_log.h"

#include <stdlib.h>
#include <string.h>

#define WHOLE_SOURCE "<kernel>"
#define DIRECTIVE "#line "

static void write_place(FILE *out, const char *source, long place) {
    const char *name = WHOLE_SOURCE;
    long line = place;
    for (long number = 1; number < place && source; number++) {
        char *rest = nullptr;
        const long next = strncmp(source, DIRECTIVE, strlen(DIRECTIVE)) == 0
                              ? strtol(source + strlen(DIRECTIVE), &rest, 10)
                              : 0;
        if (next > 0 && strncmp(rest, " \"", 2) == 0) {
            name = rest + 2;
            line = next + (place - number - 1);
        }
        source = strchr(source, '\n');
        source = source ? source + 1 : nullptr;
    }
    fprintf(out, "%.*s:%ld", (int)strcspn(name, "\"\n"), name, line);
}

void rf_write_build_log(FILE *out, const char *log, const char *source) {
    for (const char *mark; (mark = strstr(log, WHOLE_SOURCE ":"));) {
        char *end;
        fwrite(log, 1, (size_t)(mark - log), out);
        write_place(out, source, strtol(mark + strlen(WHOLE_SOURCE ":"), &end, 10));
        log = end;
    }
    fputs(log, out);
}

void rf_write_nvrtc_log(FILE *out, const char *log) {
    for (; *log; log++) {
        const size_t digits = *log == '(' ? strspn(log + 1, "0123456789") : 0;
        const bool is_place = digits > 0 && strncmp(log + 1 + digits, "): ", 3) == 0;
        if (is_place)
            fprintf(out, ":%.*s", (int)digits, log + 1);
        else
            fputc(*log, out);
        log += is_place ? digits + 1 : 0;
    }
}
