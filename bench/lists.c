#include "bench/lists.h"

#include <stdlib.h>

number_list parse_numbers(const struct argp_state *state, const char *option, char *text,
                          long largest) {
    number_list list = {};
    do {
        const long number = strtol(text, &text, 10);
        if (number < 1 || number > largest || (*text && *text != ',') || list.count == MOST_LISTED)
            argp_error(state, "%s takes up to %d numbers from 1 to %ld", option, MOST_LISTED,
                       largest);
        else
            list.items[list.count++] = (size_t)number;
    } while (*text++);
    return list;
}

void append_text(const struct argp_state *state, const char *option, const char *text,
                 text_list *list) {
    if (list->count == MOST_LISTED)
        argp_error(state, "%s may be given %d times", option, MOST_LISTED);
    else
        list->items[list->count++] = text;
}
