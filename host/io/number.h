/* The numbers in a line from lines.h, the same in every locale. */
#ifndef RF_NUMBER_H
#define RF_NUMBER_H

#include "host/io/lines.h"

#include <endian.h>
#include <rafter/roofline.h>
#include <string.h>

static inline bool rf_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Appends a run of digits to a number, which may wrap around, and gives the run's end. It takes
 * eight bytes at a time, so that no branch depends on the exact length. */
static inline const char *rf_scan_digits(const char *at, uint64_t *number) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101;
    for (;; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ '0' * ones;
        const uint64_t others = (word | (word + 6 * ones)) & 0xf0 * ones;
        const int count = others ? __builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
        *number = *number * scales[count] + (uint32_t)(word * 10000 + (word >> 32));
        if (others)
            return at + count;
    }
}

/* Moves past a word that is a whole number, or gives -1 and stays. From 10^18 on, it gives
 * INT64_MAX. */
static inline int64_t rf_parse_natural(const char **at) {
    const char *first = *at;
    if (*first == '+')
        first++;
    uint64_t number = 0;
    const char *end = rf_scan_digits(first, &number);
    if (end == first || !rf_ends_word(*end))
        return -1;
    *at = end;
    for (; end - first > 18; first++)
        if (*first != '0')
            return INT64_MAX;
    return (int64_t)number;
}

/* Moves past a word that is a number as C or Fortran writes them, and gives the nearest value of
 * `type`, RAFTER_F32 or RAFTER_F64. It fails if a finite number is too large for that. */
rafter_status rf_parse_real(const char **at, rafter_arithmetic type, double *value);

#endif
