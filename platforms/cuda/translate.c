/* The few forms of OpenCL C that mean something else in C++, and that no macro can mend. It works
 * on tokens, before macros are expanded. What it cannot decide is written so that it does not
 * compile. */
#include "platforms/cuda/translate.h"

#include "platforms/backend.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A word, a quotation or one character, which may be a line's end. It is empty at the text's end.
 */
typedef struct token {
    const char *start, *end;
} token;

static const char *skip_comment(const char *at) {
    const char *close = strstr(at + 2, "*/");
    return close ? close + 2 : at + strlen(at);
}

static const char *skip_gap(const char *at) {
    for (;;) {
        if (strncmp(at, "/*", 2) == 0)
            at = skip_comment(at);
        else if (strncmp(at, "//", 2) == 0)
            at += strcspn(at, "\n");
        else if (strncmp(at, "\\\n", 2) == 0 || strncmp(at, "\\\r\n", 3) == 0)
            at = strchr(at, '\n') + 1;
        else if (strspn(at, " \t\r") > 0)
            at += strspn(at, " \t\r");
        else
            return at;
    }
}

static token next(token before) {
    const char *start = skip_gap(before.end);
    const char *end = start + RF_MAX(strspn(start, WORD_CHARACTERS), (size_t)(*start != '\0'));
    if (*start == '"' || *start == '\'') {
        while (*end && *end != '\n' && *end != *start)
            end += 1 + (end[0] == '\\' && end[1]);
        end += *end == *start;
    }
    return (token){start, end};
}

static int length(token t) {
    return (int)(t.end - t.start);
}

static bool is(token t, const char *text) {
    return (size_t)length(t) == strlen(text) && strncmp(t.start, text, strlen(text)) == 0;
}

static bool is_word(token t) {
    return length(t) > 0 && strchr(WORD_CHARACTERS, *t.start);
}

static bool is_one_of(token t, const char *characters) {
    return length(t) == 0 || strchr(characters, *t.start);
}

/* Keywords may go without their underscores. */
static bool is_keyword(token t, const char *underscored) {
    return is(t, underscored) || is(t, underscored + 2);
}

/* The first of `characters` after `t` that is not within brackets opened after it. */
static token find(token t, const char *characters) {
    for (int depth = 0;;) {
        t = next(t);
        if (length(t) == 0 || (depth <= 0 && is_one_of(t, characters)))
            return t;
        depth += (is(t, "(") || is(t, "[")) - (is(t, ")") || is(t, "]"));
    }
}

typedef struct signature {
    enum { NONE, IN_THE_OPEN, IN_A_MACRO } place;
    bool is_of_entry;
    size_t argument; /* the one that is being read */
    token local_names[RF_MAX_ARGUMENTS];
} signature;

typedef struct translator {
    FILE *out;
    const char *entry;
    uint32_t local_arguments; /* of the entry */
    token previous;
    bool in_directive;
    signature kernel;
} translator;

/* Local memory */

static bool declares_pointer(token t, const char *ends) {
    for (t = next(t); !is_one_of(t, ends); t = next(t)) {
        if (is(t, "*") || (is(t, "[") && is(next(t), "]")))
            return true;
        if (is(t, "[") || (is(t, "(") && !is(next(t), "*")))
            t = find(t, "])");
    }
    return false;
}

/* As in `__local float *p, a[4];`. Where a type follows the comma, that is another argument. */
static bool mixes_declarators(token keyword, bool is_pointer) {
    for (token t = find(keyword, ",;)}"); is(t, ","); t = find(t, ",;)}")) {
        const bool is_name = is_word(next(t)) && is_one_of(next(next(t)), "[;,=");
        if (!is_name && !is(next(t), "*"))
            return false;
        if (is_name == is_pointer)
            return true;
    }
    return false;
}

/* `__local` qualifies either a variable, which becomes shared, or what a pointer points to, which
 * CUDA works out by itself. */
static const char *translate_local(translator *state, token keyword) {
    const char *ends = state->in_directive ? ";,=)\n" : ";,=)";
    const bool is_pointer = declares_pointer(keyword, ends);
    const bool is_unknown = is(find(keyword, ends), "\n") || is(state->previous, "typedef");
    if (is_pointer ? mixes_declarators(keyword, true)
                   : is_unknown || mixes_declarators(keyword, false))
        return "on_cuda_give_each___local_its_own_declaration";
    signature *kernel = &state->kernel;
    for (token t = keyword; kernel->place && !is_one_of(t, "[,)"); t = next(t))
        if (is_word(t) && kernel->argument < RF_MAX_ARGUMENTS)
            kernel->local_names[kernel->argument] = t;
    return is_pointer ? "" : "__shared__";
}

static void open_kernel(translator *state) {
    for (size_t i = 0; i < RF_MAX_ARGUMENTS; i++) {
        const token name = state->kernel.local_names[i];
        if (!name.start)
            continue;
        fprintf(state->out, " %.*s = sized_at_launch(%.*s);", length(name), name.start,
                length(name), name.start);
        state->local_arguments |= (uint32_t)state->kernel.is_of_entry << i;
    }
}

/* Expressions */

/* To C++, `(float4)(a, b, c, d)` is a cast of `d`. Macros may hide the type and the commas, so
 * every `(T)(…)` is rewritten, but for a cast that applies to more than its parentheses. */
static bool starts_literal(token previous, token open) {
    const bool is_call = is_word(previous) && previous.end == open.start && !is(previous, "return");
    const bool is_test = is(previous, "if") || is(previous, "while");
    const token type = next(open);
    if (is_call || is_test || !is_word(type) || is(type, "void") || !is_one_of(next(type), "()"))
        return false;
    const token close = find(open, ",)");
    if (!is(close, ")") || !is(next(close), "("))
        return false;
    const token end = find(next(close), ",)");
    const char *rest = next(end).start;
    const bool goes_on = strspn(rest, "[.") > 0 || strncmp(rest, "->", 2) == 0 ||
                         strncmp(rest, "++", 2) == 0 || strncmp(rest, "--", 2) == 0;
    return is(end, ",") || !goes_on;
}

static token translate_shift(FILE *out, token first) {
    const bool assigns = first.start[2] == '=';
    fprintf(out, assigns ? "%.2s= rf_wrap =" : "%.2s rf_wrap %.2s", first.start, first.start);
    return (token){first.start, first.start + 2 + assigns};
}

static bool is_sequence(token *t, const char *const *words) {
    for (; is(*t, *words); *t = next(*t))
        if (!*++words)
            return true;
    return false;
}

/* Writes what stands for `t`, and gives the last token that this takes in. */
static token translate_token(translator *state, token t) {
    static const char *const unfused[] = {"#", "pragma", "OPENCL", "FP_CONTRACT", "OFF", nullptr};
    token last = t;
    if (is_sequence(&last, unfused)) {
        fputs("static_assert(RF_UNFUSED, \"" RF_WANTS_UNFUSED "\");", state->out);
        return last;
    }
    if (is(t, "(") && starts_literal(state->previous, t)) {
        last = find(t, ")");
        fprintf(state->out, " rf_type<%.*s>", (int)(last.start - t.end), t.end);
        return last;
    }
    if (strncmp(t.start, "<<", 2) == 0 || strncmp(t.start, ">>", 2) == 0)
        return translate_shift(state->out, t);
    if (is_keyword(t, "__local"))
        fputs(translate_local(state, t), state->out);
    else if (is(t, "kernel") || is(t, "global") || is(t, "constant") || is(t, "private"))
        fprintf(state->out, "__%.*s", length(t), t.start);
    else
        fwrite(t.start, 1, (size_t)length(t), state->out);
    if (is(t, "{"))
        open_kernel(state);
    return t;
}

static void follow_structure(translator *state, token t) {
    signature *kernel = &state->kernel;
    const bool ends_directive = state->in_directive && is(t, "\n");
    if (is_keyword(t, "__kernel"))
        kernel->place = state->in_directive ? IN_A_MACRO : IN_THE_OPEN;
    kernel->argument += kernel->place && is(t, ",");
    if (kernel->place && state->entry && is(t, state->entry) && is(next(t), "("))
        *kernel = (signature){kernel->place, .is_of_entry = true};
    if (kernel->place && (is_one_of(t, "{;") || (ends_directive && kernel->place == IN_A_MACRO)))
        *kernel = (signature){.place = NONE};
    state->in_directive = is(t, "#") || (state->in_directive && !ends_directive);
    state->previous = t;
}

uint32_t rf_cuda_translate(FILE *out, const char *text, const char *entry) {
    translator state = {.out = out, .entry = entry, .previous = {text, text}};
    for (token t = next(state.previous); length(t) > 0; t = next(state.previous)) {
        fwrite(state.previous.end, 1, (size_t)(t.start - state.previous.end), out);
        follow_structure(&state, translate_token(&state, t));
    }
    return state.local_arguments;
}
