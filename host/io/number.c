/* The first 19 digits times 64 bits of a power of ten bound the number closely on both sides. Where
 * both bounds round alike, which is nearly always, that is the result; strtod decides the rest. */
#include "host/io/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

/* Within these, the result is a normal double. */
constexpr int MAX_DIGITS = 19;
constexpr int MAX_POWER = 280;

typedef struct decimal {
    uint64_t digits;
    int64_t exponent;
    bool truncated;
} decimal;

/* A power of ten is bits * 2^exponent, where the top bit is set and the last is off by about 1. */
static struct power {
    uint64_t bits;
    int exponent;
} powers[2 * MAX_POWER + 1];

static locale_t c_locale;
static pthread_once_t prepared = PTHREAD_ONCE_INIT;

static void prepare(void) {
    /* leaves room for a factor of 10, and 60 bits for errors to gather in */
    constexpr int TOP = 123;
    c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    for (int step = -1; step <= 1; step += 2) {
        uint128 bits = (uint128)1 << TOP;
        int exponent = -63;
        for (int power = 0; abs(power) <= MAX_POWER; power += step) {
            powers[MAX_POWER + power] = (struct power){(uint64_t)(bits >> (TOP - 63)), exponent};
            bits = step > 0 ? bits * 10 : bits / 10;
            for (; bits >> TOP > 1; exponent++)
                bits >>= 1;
            for (; bits >> TOP < 1; exponent--)
                bits <<= 1;
        }
    }
}

static void keep_leading_digits(const char *at, const char *end, decimal *number) {
    number->digits = 0;
    for (int kept = 0; at < end; at++) {
        if (*at == '.')
            continue;
        if (kept == MAX_DIGITS) {
            number->exponent++;
            number->truncated = true;
        } else {
            number->digits = number->digits * 10 + (uint64_t)(*at - '0');
            kept += number->digits > 0;
        }
    }
}

/* Gives the end of the digits and their point, or null if there are none. */
static const char *scan_significand(const char *start, decimal *number) {
    const char *at = start;
    for (; rf_is_digit(*at); at++)
        number->digits = number->digits * 10 + (uint64_t)(*at - '0');
    int64_t count = at - start;
    if (*at == '.') {
        const char *fraction = at + 1;
        at = rf_scan_digits(fraction, &number->digits);
        number->exponent = fraction - at;
        count += at - fraction;
    }
    if (count > MAX_DIGITS)
        keep_leading_digits(start, at, number);
    return count > 0 ? at : nullptr;
}

/* Gives its end, or null if it is malformed. Fortran writes D for E, and leaves the letter out
 * before three digits. */
static const char *scan_exponent(const char *at, int64_t *exponent) {
    const bool lettered = (*at | ' ') == 'e' || (*at | ' ') == 'd';
    at += lettered;
    const bool negative = *at == '-';
    const bool has_sign = negative || *at == '+';
    at += has_sign;
    const char *first = at;
    for (; rf_is_digit(*at); at++)
        *exponent = RF_MIN(*exponent * 10 + (*at - '0'), INT32_MAX);
    *exponent = negative ? -*exponent : *exponent;
    return (lettered ? at > first : has_sign && at - first == 3) ? at : nullptr;
}

static bool round_quickly(const decimal *number, double *value) {
    if (number->exponent == 0 && !number->truncated && number->digits <= INT64_MAX) {
        *value = (double)(int64_t)number->digits;
        return true;
    }
    *value = 0;
    if (number->digits == 0)
        return true;
    if (llabs(number->exponent) > MAX_POWER)
        return false;
    const struct power *power = &powers[MAX_POWER + number->exponent];
    const int shift = __builtin_clzll(number->digits);
    const int64_t product = (int64_t)((uint128)(number->digits << shift) * power->bits >> 66);
    /* Dropped digits add less than one part in 10^18, which is 4.7 of these units. */
    const double low = (double)(product - 1);
    const double high = (double)(product + (number->truncated ? 7 : 2));
    const uint64_t scale_bits = (uint64_t)(DBL_MAX_EXP - 1 + power->exponent + 66 - shift) << 52;
    double scale;
    memcpy(&scale, &scale_bits, sizeof scale);
    *value = low * scale;
    return low == high;
}

/* Rounding twice is right unless the first rounding ends halfway between two floats. */
static bool narrow_quickly(double *value) {
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    const bool safe = *value == 0 ||
                      (*value >= FLT_MIN && *value <= FLT_MAX && (bits & 0x1fffffff) != 0x10000000);
    if (safe)
        *value = (float)*value;
    return safe;
}

static rafter_status round_slowly(const char *start, const char *end, int64_t exponent,
                                  rafter_arithmetic type, double *value) {
    char *text;
    if (!c_locale || asprintf(&text, "%.*se%d", (int)(end - start), start, (int)exponent) < 0)
        return RF_OUT_OF_MEMORY();
    *value =
        type == RAFTER_F32 ? strtof_l(text, nullptr, c_locale) : strtod_l(text, nullptr, c_locale);
    free(text);
    return RAFTER_OK;
}

/* Of what is no decimal number. */
static rafter_status parse_name(const char **at, const char *name, double *value) {
    const bool infinite = rf_word_is(name, "inf") || rf_word_is(name, "infinity");
    if (!infinite && !rf_word_is(name, "nan"))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "expected a number, found %s", rf_quote_word(*at).text);
    *value = copysign(infinite ? INFINITY : NAN, **at == '-' ? -1 : 1);
    *at = rf_skip_word(name);
    return RAFTER_OK;
}

rafter_status rf_parse_real(const char **at, rafter_arithmetic type, double *value) {
    pthread_once(&prepared, prepare);
    const bool negative = **at == '-';
    const char *start = *at + (negative | (**at == '+'));
    decimal number = {};
    int64_t exponent = 0;
    const char *significand_end = scan_significand(start, &number);
    const char *end = significand_end;
    if (end && !rf_ends_word(*end))
        end = scan_exponent(end, &exponent);
    if (!end || !rf_ends_word(*end))
        return parse_name(at, start, value);
    number.exponent += exponent;

    if (!round_quickly(&number, value) || (type == RAFTER_F32 && !narrow_quickly(value))) {
        RF_TRY(round_slowly(start, significand_end, exponent, type, value));
        if (isinf(*value))
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s is too large for %s",
                           rf_quote_word(*at).text, type == RAFTER_F32 ? "f32" : "f64");
    }
    *value *= 1 - 2 * negative; /* no branch, as signs come at random */
    *at = end;
    return RAFTER_OK;
}
