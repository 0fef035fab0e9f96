/* Options that take several values. Wrong usage ends the program. */
#ifndef BENCH_LISTS_H
#define BENCH_LISTS_H

#include <argp.h>
#include <stddef.h>

constexpr int MOST_LISTED = 24;

typedef struct number_list {
    size_t items[MOST_LISTED], count;
} number_list;

typedef struct text_list {
    const char *items[MOST_LISTED];
    size_t count;
} text_list;

/* Numbers from 1 to `largest`, between commas. */
number_list parse_numbers(const struct argp_state *state, const char *option, char *text,
                          long largest);

/* For an option that may be repeated. */
void append_text(const struct argp_state *state, const char *option, const char *text,
                 text_list *list);

#endif
