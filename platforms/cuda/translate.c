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

static const char *skip_gap(const char *at) {
    for (;;) {
        if (strncmp(at, "/*", 2) == 0)
            at = strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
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

/* From an opening parenthesis: the first comma of its own, or else the closing one. */
static token end_of_item(token open) {
    token t = open;
    for (int depth = 1; length(t) > 0 && depth > 0 && !(depth == 1 && is(t, ","));) {
        t = next(t);
        depth += is(t, "(") - is(t, ")");
    }
    return t;
}

typedef struct translator {
    FILE *out;
    token previous;
    bool in_directive;
    enum { NONE, IN_THE_OPEN, IN_A_MACRO } signature; /* the kernel's that is being read */
    token local_arguments[RF_MAX_ARGUMENTS];
    size_t local_count;
} translator;

/* `__local` qualifies either a variable, which becomes shared, or what a pointer points to, which
 * CUDA works out by itself. */
static const char *translate_local(translator *state, token keyword) {
    const char *ends = state->in_directive ? "*[;,=)\n" : "*[;,=)";
    token t = next(keyword);
    for (; !is_one_of(t, ends); t = next(t))
        if (is(t, "(") && !is(next(t), "*"))
            t = end_of_item(t);
    if (is(t, "\n") || (!is(t, "*") && is(state->previous, "typedef")))
        return "on_cuda_write___local_in_each_declaration";
    if (!is(t, "*") && !(is(t, "[") && is(next(t), "]")))
        return "__shared__";
    token name = keyword;
    for (t = next(keyword); state->signature && !is_one_of(t, "[,)"); t = next(t))
        name = is_word(t) ? t : name;
    if (state->signature && state->local_count < RF_MAX_ARGUMENTS)
        state->local_arguments[state->local_count++] = name;
    return "";
}

static void open_kernel(translator *state) {
    for (size_t i = 0; i < state->local_count; i++) {
        const token name = state->local_arguments[i];
        fprintf(state->out, " %.*s = sized_at_launch(%.*s);", length(name), name.start,
                length(name), name.start);
    }
}

/* To C++, `(float4)(a, b, c, d)` is a cast of `d`. The type may come from a macro with arguments.
 */
static bool starts_literal(const translator *state, token open) {
    const bool follows_a_name = is_word(state->previous) && state->previous.end == open.start &&
                                !is(state->previous, "return");
    const token type = next(open);
    if (follows_a_name || !is_word(type) || !is_one_of(next(type), "()"))
        return false;
    const token list = next(end_of_item(open));
    return is(end_of_item(open), ")") && is(list, "(") && is(end_of_item(list), ",");
}

static bool is_sequence(token *t, const char *const *words) {
    for (; is(*t, *words); *t = next(*t))
        if (!*++words)
            return true;
    return false;
}

/* Writes what stands for `t`, and gives the last token that this takes in. */
static token translate_token(translator *state, token t) {
    static const char *const unfused[] = {"#", "pragma", "OPENCL", "FP_CONTRACT", "OFF", NULL};
    token last = t;
    if (is_sequence(&last, unfused)) {
        fputs("static_assert(RF_UNFUSED, \"" RF_WANTS_UNFUSED "\");", state->out);
        return last;
    }
    if (is(t, "(") && starts_literal(state, t)) {
        last = end_of_item(t);
        fprintf(state->out, " %.*s", (int)(last.start - t.end), t.end);
        return last;
    }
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
    const bool ends_directive = state->in_directive && is(t, "\n");
    if (is_keyword(t, "__kernel"))
        state->signature = state->in_directive ? IN_A_MACRO : IN_THE_OPEN;
    if (is(t, "{") || is(t, ";") || (ends_directive && state->signature == IN_A_MACRO)) {
        state->signature = NONE;
        state->local_count = 0;
    }
    state->in_directive = is(t, "#") || (state->in_directive && !ends_directive);
    state->previous = t;
}

void rf_cuda_translate(FILE *out, const char *text) {
    translator state = {.out = out, .previous = {text, text}};
    for (token t = next(state.previous); length(t) > 0; t = next(state.previous)) {
        fwrite(state.previous.end, 1, (size_t)(t.start - state.previous.end), out);
        follow_structure(&state, translate_token(&state, t));
    }
}
