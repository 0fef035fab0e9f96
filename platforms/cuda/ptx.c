#include "platforms/cuda/ptx.h"

#include "cl-kernels/markers.h"

#include <stdlib.h>
#include <string.h>

#define SPACE " \t"
#define TERM "fma.rn.f32 "

/* The assembler moves sums from register to register, unless their instructions have a condition.
 * This one always holds. Loops stay rolled, so that no marker is copied. */
static const char marked_start[] = ".pragma \"nounroll\";\n"
                                   ".reg .pred rf_always;\n"
                                   ".reg .u32 rf_bytes;\n"
                                   "mov.u32 rf_bytes,%dynamic_smem_size;\n"
                                   "setp.ne.u32 rf_always,rf_bytes,-1;\n";

typedef struct word {
    const char *text;
    int length;
} word;

/* Of a register %fN or %rN, in the present function. */
typedef struct assignment {
    uint32_t count, bits; /* the latter are 0 unless it is of a number */
} assignment;

typedef struct rewriter {
    FILE *out;
    const float *values; /* or else: */
    uint32_t *uses;
    size_t count;
    RF_ARRAY(assignment) assignments;
} rewriter;

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Also passes the separator after it. */
static word next_word(const char **at) {
    const char *start = *at + strspn(*at, SPACE);
    const word found = {start, (int)strcspn(start, SPACE ",;\n")};
    *at = start + found.length + (start[found.length] == ',');
    return found;
}

/* Its place among the assignments; 0 for anything else. */
static size_t register_number(word w) {
    if (w.length < 3 || w.text[0] != '%' || !strchr("fr", w.text[1]) ||
        !strchr("0123456789", w.text[2]))
        return 0;
    return 2 * strtoul(w.text + 2, nullptr, 10) + (w.text[1] == 'f') + 1;
}

static uint32_t literal_bits(word w) {
    return (uint32_t)(starts_with(w.text, "0f") ? strtoul(w.text + 2, nullptr, 16)
                                                : strtoul(w.text, nullptr, 0));
}

/* The compiler hands a marker to its term in a register. */
static rafter_status find_assignments(rewriter *r, const char *function) {
    r->assignments.count = 0;
    for (const char *line = function; *line && !starts_with(line, "\n}"); line = next_line(line)) {
        const char *at = line;
        word operation = next_word(&at);
        const bool is_move = starts_with(operation.text, "mov.");
        if (*operation.text == '@')
            operation = next_word(&at);
        const size_t number = register_number(next_word(&at));
        if (!number || *operation.text == '.')
            continue;
        while (r->assignments.count <= number)
            RF_TRY(RF_APPEND(r->assignments, (assignment){}));
        r->assignments.items[number].count++;
        r->assignments.items[number].bits = is_move ? literal_bits(next_word(&at)) : 0;
    }
    return RAFTER_OK;
}

static uint32_t operand_bits(const rewriter *r, word operand) {
    const size_t number = register_number(operand);
    if (!number)
        return literal_bits(operand);
    return number < r->assignments.count && r->assignments.items[number].count == 1
               ? r->assignments.items[number].bits
               : 0;
}

static rafter_status write_term(const rewriter *r, const char *operands) {
    const word sum = next_word(&operands);
    const word input = next_word(&operands);
    uint32_t bits = operand_bits(r, next_word(&operands));
    const uint32_t index = bits - RF_MARKER(0);
    if (index >= r->count)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "the index of a constant is not known when the kernel is compiled, or is "
                       "not under %zu",
                       r->count);
    if (r->values && r->values[index] == 0)
        return RAFTER_OK;
    if (r->values)
        memcpy(&bits, &r->values[index], sizeof bits);
    if (r->uses)
        r->uses[index]++;
    fprintf(r->out, "%s" TERM "%.*s,%.*s,0f%08X,%.*s;\n", r->uses ? "@rf_always " : "", sum.length,
            sum.text, input.length, input.text, bits, sum.length, sum.text);
    return RAFTER_OK;
}

static rafter_status rewrite_lines(rewriter *r, const char *ptx) {
    static const char tag[] = RF_TERM_TAG "\n";
    bool awaits_body = false;
    for (const char *line = ptx, *end; *line; line = end) {
        end = next_line(line);
        const size_t length = (size_t)(end - line);
        const char *start = line + strspn(line, SPACE);
        if (starts_with(start, TERM) && length > strlen(tag) &&
            starts_with(end - strlen(tag), tag)) {
            RF_TRY(write_term(r, start + strlen(TERM)));
            continue;
        }
        fwrite(line, 1, length, r->out);
        awaits_body |= *line == '.' &&
                       (memmem(line, length, ".entry ", 7) || memmem(line, length, ".func ", 6));
        awaits_body &= *line != ';';
        if (awaits_body && *line == '{') {
            awaits_body = false;
            RF_TRY(find_assignments(r, line));
            fputs(r->uses ? marked_start : "", r->out);
        }
    }
    return RAFTER_OK;
}

static rafter_status rewrite(rewriter r, const char *ptx) {
    const rafter_status status = rewrite_lines(&r, ptx);
    free(r.assignments.items);
    return status;
}

rafter_status rf_ptx_specialise(const char *ptx, const float *values, size_t count, FILE *out) {
    return rewrite((rewriter){out, .values = values, .count = count}, ptx);
}

rafter_status rf_ptx_mark(const char *ptx, uint32_t *uses, size_t count, FILE *out) {
    return rewrite((rewriter){out, .uses = uses, .count = count}, ptx);
}
