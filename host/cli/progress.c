#include "host/cli/progress.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static bool shown;

void show_progress(double fraction, const char *format, ...) {
    if (!isatty(STDERR_FILENO))
        return;
    char text[52]; /* with the bar, it stays on one line of 80 */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    static const char full[] = "########################";
    const int width = sizeof full - 1;
    if (fraction < 0)
        fprintf(stderr, ERASE_LINE "%s", text);
    else
        fprintf(stderr, ERASE_LINE "[%-*.*s] %s", width, (int)(fmin(fraction, 1) * width), full,
                text);
    shown = true;
}

void clear_progress(void) {
    if (shown)
        fputs(ERASE_LINE, stderr);
    shown = false;
}
