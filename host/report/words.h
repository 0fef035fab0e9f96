/* Names and numbers, as the command and the Python package both give them. Like those, this folder
 * uses the public API alone. */
#ifndef RF_WORDS_H
#define RF_WORDS_H

#include <rafter/rafter.h>

extern const char *const device_type_names[3]; /* by rafter_device_type */
extern const char *const arithmetic_names[3];  /* by rafter_arithmetic */
extern const char *const rate_units[3];        /* by rafter_arithmetic */
extern const char *const bound_names[2];       /* by rafter_bound */
extern const char *const chain_names[2];       /* by rafter_chain */
extern const char *const standing_names[4];    /* by rafter_cost_standing */

/* Each in a word or, with `in_full`, a phrase. */
const char *describe_origin(rafter_origin origin, bool in_full);
const char *describe_ending(rafter_ending ending, bool in_full);

/* Whether its cost is good enough to place it under the roofline. */
bool is_diagnosed(const rafter_explanation *explanation);

/* Three digits and a unit with its prefix, as in "2.98 TB/s". */
typedef struct amount {
    char text[32];
} amount;
amount in_units(double value, const char *unit);

#endif
