/* The numbers in a line from lines.h, the same in every locale. */
#ifndef RF_NUMBER_H
#define RF_NUMBER_H

#include "host/io/lines.h"

#include <rafter/roofline.h>

static inline bool rf_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Moves past a word that is a whole number, or gives -1 and stays. A huge one gives INT64_MAX. */
static inline int64_t rf_parse_natural(const char **at) {
    const char *first = *at + (**at == '+');
    const char *next = first;
    int64_t number = 0;
    for (; rf_is_digit(*next); next++)
        number = number < INT64_MAX / 10 ? number * 10 + (*next - '0') : INT64_MAX;
    if (next == first || !rf_ends_word(*next))
        return -1;
    *at = next;
    return number;
}

/* Moves past a word that is a number as C or Fortran writes them, and gives the nearest value of
 * `type`, RAFTER_F32 or RAFTER_F64. It fails if a finite number is too large for that. */
rafter_status rf_parse_real(const char **at, rafter_arithmetic type, double *value);

#endif
