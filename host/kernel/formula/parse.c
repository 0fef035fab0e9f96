/* Precedence climbing. After the first error every function returns at once, with formula 0. */
#include "host/kernel/formula/node.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

constexpr int MAX_DEPTH = 200;
constexpr int MAX_NODES = 1 << 18;

typedef enum level {
    ANY,
    OR,
    AND,
    NOT,
    COMPARISON,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    SHIFT,
    SUM,
    PRODUCT,
    SIGN,
    POWER
} level;

/* Where one starts with another, the longer comes first. C's spellings serve too. */
static const struct {
    const char *token;
    level level;
    rf_operator op;
} infixes[] = {
    {"or", OR, RF_OP_OR},
    {"||", OR, RF_OP_OR},
    {"and", AND, RF_OP_AND},
    {"&&", AND, RF_OP_AND},
    {"<<", SHIFT, RF_OP_SHIFT_LEFT},
    {">>", SHIFT, RF_OP_SHIFT_RIGHT},
    {"not in", COMPARISON, RF_OP_NOT_IN},
    {"in", COMPARISON, RF_OP_IN},
    {"==", COMPARISON, RF_OP_EQUAL},
    {"!=", COMPARISON, RF_OP_UNEQUAL},
    {"<=", COMPARISON, RF_OP_AT_MOST},
    {">=", COMPARISON, RF_OP_AT_LEAST},
    {"<", COMPARISON, RF_OP_LESS},
    {">", COMPARISON, RF_OP_GREATER},
    {"|", BIT_OR, RF_OP_BIT_OR},
    {"^", BIT_XOR, RF_OP_BIT_XOR},
    {"&", BIT_AND, RF_OP_BIT_AND},
    {"+", SUM, RF_OP_ADD},
    {"-", SUM, RF_OP_SUBTRACT},
    {"**", POWER, RF_OP_POWER},
    {"*", PRODUCT, RF_OP_MULTIPLY},
    {"//", PRODUCT, RF_OP_FLOOR_DIVIDE},
    {"/", PRODUCT, RF_OP_DIVIDE},
    {"%", PRODUCT, RF_OP_MODULO},
};

static const struct {
    const char *name;
    rf_operator op;
    double (*function)(double);
} functions[] = {
    {"abs", RF_OP_FUNCTION, fabs},    {"int", RF_OP_FUNCTION, trunc},
    {"round", RF_OP_FUNCTION, rint},  {"ceil", RF_OP_FUNCTION, ceil},
    {"floor", RF_OP_FUNCTION, floor}, {"sqrt", RF_OP_FUNCTION, sqrt},
    {"log2", RF_OP_FUNCTION, log2},   {"log", RF_OP_FUNCTION, log},
    {"exp", RF_OP_FUNCTION, exp},     {"sin", RF_OP_FUNCTION, sin},
    {"cos", RF_OP_FUNCTION, cos},     {"float", RF_OP_SAME, nullptr},
    {"list", RF_OP_SAME, nullptr},    {"pow", RF_OP_POWER, nullptr},
    {"range", RF_OP_RANGE, nullptr},  {"min", RF_OP_MIN, nullptr},
    {"max", RF_OP_MAX, nullptr},      {"sum", RF_OP_SUM, nullptr},
    {"len", RF_OP_LENGTH, nullptr},
};

typedef struct word {
    const char *start;
    size_t length;
} word;

typedef struct parser {
    rf_formulas *formulas;
    const char *text, *at;
    locale_t plain;
    rafter_status status;
    int nesting;
    word variables[RF_MAX_LOOPS];
    size_t variable_count;
} parser;

static rf_formula fail(parser *p, const char *cause, word subject) {
    if (!p->status)
        p->status =
            RF_FAIL(RAFTER_ERROR_FORMAT, "%s%.*s, at character %td of \"%.200s\"", cause,
                    (int)RF_MIN(subject.length, 64), subject.start, p->at - p->text + 1, p->text);
    return 0;
}

static rf_formula complain(parser *p, const char *cause) {
    return fail(p, cause, (word){"", 0});
}

static rf_formula_node *node_at(const parser *p, rf_formula formula) {
    return &p->formulas->nodes.items[formula];
}

static rf_formula add(parser *p, rf_formula_node node) {
    rf_formulas *formulas = p->formulas;
    if (!p->status)
        p->status = RF_RESERVE(formulas->nodes, formulas->nodes.count + 2);
    if (p->status)
        return 0;
    if (formulas->nodes.count == 0)
        formulas->nodes.items[formulas->nodes.count++] = (rf_formula_node){};
    int deepest = RF_MAX(node_at(p, node.b)->depth, node_at(p, node.c)->depth);
    for (rf_formula item = node.a; item; item = node_at(p, item)->next)
        deepest = RF_MAX(deepest, node_at(p, item)->depth);
    node.depth = deepest + 1;
    if (node.depth > MAX_DEPTH || formulas->nodes.count > MAX_NODES)
        return complain(p, "the formula is too long or too deeply nested");
    formulas->nodes.items[formulas->nodes.count] = node;
    return formulas->nodes.count++;
}

static rf_formula number(parser *p, double value) {
    return add(p, (rf_formula_node){RF_OP_CONSTANT, .constant = {value, nullptr}});
}

static rf_formula combine(parser *p, rf_operator op, rf_formula a, rf_formula b) {
    return add(p, (rf_formula_node){op, .a = a, .b = b});
}

/* Tokens */

static bool looks_at(parser *p, const char *token) {
    p->at += strspn(p->at, " \t\r\n");
    const size_t length = strlen(token);
    return !p->status && strncmp(p->at, token, length) == 0 &&
           !(strspn(token, LETTERS) && strspn(p->at + length, LETTERS DIGITS));
}

static bool accept(parser *p, const char *token) {
    const bool found = looks_at(p, token);
    p->at += found ? strlen(token) : 0;
    return found;
}

static void expect(parser *p, const char *token) {
    if (!accept(p, token))
        fail(p, "expected ", (word){token, strlen(token)});
}

size_t rf_name_length(const char *text) {
    return strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS) : 0;
}

static word take_name(parser *p) {
    const word name = {p->at, rf_name_length(p->at)};
    p->at += name.length;
    return name;
}

static bool is_named(word name, const char *text, size_t length) {
    return name.length == length && memcmp(name.start, text, length) == 0;
}

const rf_symbol *rf_find_symbol(const rf_formulas *formulas, const char *name, size_t length) {
    for (size_t i = 0; i < formulas->symbols.count; i++) {
        const rf_symbol *symbol = &formulas->symbols.items[i];
        if (is_named((word){name, length}, symbol->name, strlen(symbol->name)))
            return symbol;
    }
    return nullptr;
}

/* The grammar */

static rf_formula parse_from(parser *p, level least);

/* A loop's variable is used before it is named, so this looks ahead within the brackets. */
static word find_loop_variable(const parser *p) {
    parser ahead = *p;
    for (int open = 0; open >= 0 && !ahead.status;) {
        if (open == 0 && accept(&ahead, "for") && looks_at(&ahead, ""))
            return take_name(&ahead);
        if (!*ahead.at)
            break;
        if (take_name(&ahead).length == 0) {
            open += !!strchr("([", *ahead.at) - !!strchr(")]", *ahead.at);
            ahead.at++;
        }
    }
    return (word){};
}

static rf_formula parse_loop(parser *p, word variable) {
    if (p->variable_count == RF_MAX_LOOPS)
        return complain(p, "loops are too deeply nested");
    rf_formula_node loop = {RF_OP_LOOP, .slot = p->variable_count};
    p->variables[p->variable_count++] = variable;
    loop.a = parse_from(p, ANY);
    expect(p, "for");
    if (looks_at(p, ""))
        take_name(p);
    expect(p, "in");
    p->variable_count--;
    loop.b = parse_from(p, OR);
    p->variables[p->variable_count++] = variable;
    loop.c = accept(p, "if") ? parse_from(p, OR) : 0;
    p->variable_count--;
    return add(p, loop);
}

typedef struct items {
    rf_formula first[3]; /* each on its own */
    size_t count;
    rf_formula list; /* all of them */
    bool is_plain;   /* one, with no comma: in round brackets, that makes no list */
} items;

static items parse_items(parser *p, const char *closing) {
    items found = {};
    const word variable = find_loop_variable(p);
    if (variable.length) {
        found = (items){{parse_loop(p, variable)}, 1, 0, true};
        found.list = found.first[0];
    } else {
        rf_formula head = 0;
        bool comma = true;
        for (rf_formula last = 0; comma && !looks_at(p, closing); found.count++) {
            const rf_formula item = parse_from(p, ANY);
            const rf_formula link = combine(p, RF_OP_SAME, item, 0);
            if (found.count < RF_COUNT(found.first))
                found.first[found.count] = item;
            *(last ? &node_at(p, last)->next : &head) = link;
            last = link;
            comma = accept(p, ",");
        }
        found.is_plain = found.count == 1 && !comma;
        found.list = combine(p, RF_OP_LIST, head, 0);
    }
    expect(p, closing);
    return found;
}

static rf_formula parse_call(parser *p, word name) {
    size_t i = 0;
    while (i < RF_COUNT(functions) && !is_named(name, functions[i].name, strlen(functions[i].name)))
        i++;
    if (i == RF_COUNT(functions))
        return fail(p, "there is no function ", name);
    const items given = parse_items(p, ")");
    rf_formula_node call = {functions[i].op, given.first[0], given.first[1], given.first[2],
                            .function = functions[i].function};
    if (given.count > 1 && (call.op == RF_OP_MIN || call.op == RF_OP_MAX))
        return combine(p, call.op, given.list, 0);
    if (call.op == RF_OP_RANGE && given.count == 1) {
        call.b = call.a;
        call.a = number(p, 0);
    }
    const bool fits = call.op == RF_OP_RANGE ? given.count >= 1 && given.count <= 3
                                             : given.count == (call.op == RF_OP_POWER ? 2U : 1U);
    return fits ? add(p, call) : fail(p, "the wrong number of arguments for ", name);
}

static rf_formula parse_name(parser *p) {
    p->at += strncmp(p->at, "math.", 5) == 0 ? 5 : 0;
    const word name = take_name(p);
    if (accept(p, "("))
        return parse_call(p, name);
    for (size_t slot = p->variable_count; slot-- > 0;)
        if (is_named(name, p->variables[slot].start, p->variables[slot].length))
            return add(p, (rf_formula_node){RF_OP_VARIABLE, .slot = slot});
    const rf_symbol *symbol = rf_find_symbol(p->formulas, name.start, name.length);
    if (symbol && symbol->definition)
        return combine(p, RF_OP_SAME, symbol->definition, 0);
    if (symbol)
        return add(p, (rf_formula_node){RF_OP_SYMBOL,
                                        .slot = (size_t)(symbol - p->formulas->symbols.items)});
    p->at = name.start;
    return fail(p, "nothing is named ", name);
}

static rf_formula parse_string(parser *p) {
    const char *end = strchr(p->at + 1, *p->at);
    if (!end)
        return complain(p, "a string has no end");
    char *text = strndup(p->at + 1, (size_t)(end - p->at - 1));
    if (!text)
        p->status = RF_OUT_OF_MEMORY();
    const rf_formula string = add(p, (rf_formula_node){RF_OP_CONSTANT, .constant = {NAN, text}});
    if (!string)
        free(text);
    p->at = end + 1;
    return string;
}

static rf_formula parse_atom(parser *p) {
    if (accept(p, "["))
        return parse_items(p, "]").list;
    if (accept(p, "(")) {
        const items inside = parse_items(p, ")");
        return inside.is_plain ? inside.first[0] : inside.list;
    }
    if (accept(p, "True") || accept(p, "true"))
        return number(p, 1);
    if (accept(p, "False") || accept(p, "false"))
        return number(p, 0);
    if (looks_at(p, "'") || looks_at(p, "\""))
        return parse_string(p);
    if (strspn(p->at, LETTERS))
        return parse_name(p);
    char *end;
    const double value = strtod_l(p->at, &end, p->plain);
    if (end == p->at)
        return complain(p, "expected a number, a name or a bracket");
    p->at = end;
    return number(p, value);
}

static rf_formula parse_operand(parser *p) {
    if (accept(p, "not"))
        return combine(p, RF_OP_NOT, parse_from(p, NOT), 0);
    if (accept(p, "!"))
        return combine(p, RF_OP_NOT, parse_from(p, SIGN), 0);
    if (looks_at(p, "-") || looks_at(p, "+") || looks_at(p, "~")) {
        const char sign = *p->at++;
        const rf_formula origin = number(p, sign == '~' ? -1 : 0);
        return combine(p, sign == '+' ? RF_OP_ADD : RF_OP_SUBTRACT, origin, parse_from(p, SIGN));
    }
    rf_formula operand = parse_atom(p);
    while (accept(p, "[")) {
        operand = combine(p, RF_OP_INDEX, operand, parse_from(p, ANY));
        expect(p, "]");
    }
    return operand;
}

static rf_formula parse_infixes(parser *p, level least) {
    rf_formula left = parse_operand(p);
    rf_formula compared = 0; /* in a < b < c, the b */
    for (;;) {
        size_t i = 0;
        while (i < RF_COUNT(infixes) && !looks_at(p, infixes[i].token))
            i++;
        if (i == RF_COUNT(infixes) || infixes[i].level < least)
            return left;
        accept(p, infixes[i].token);
        const level own = infixes[i].level;
        const rf_formula right = parse_from(p, own == POWER ? SIGN : own + 1);
        left = own == COMPARISON && compared
                   ? combine(p, RF_OP_AND, left, combine(p, infixes[i].op, compared, right))
                   : combine(p, infixes[i].op, left, right);
        compared = own == COMPARISON ? right : 0;
    }
}

static rf_formula parse_from(parser *p, level least) {
    if (p->status || p->nesting == MAX_DEPTH)
        return complain(p, "the formula is too deeply nested");
    p->nesting++;
    rf_formula result = parse_infixes(p, least);
    if (least == ANY && accept(p, "if")) {
        rf_formula_node choice = {RF_OP_CHOOSE, .a = result, .b = parse_from(p, OR)};
        expect(p, "else");
        choice.c = parse_from(p, ANY);
        result = add(p, choice);
    }
    p->nesting--;
    return result;
}

rafter_status rf_formula_parse(rf_formulas *formulas, const char *text, rf_formula *formula) {
    parser p = {formulas, text, text, .plain = newlocale(LC_ALL_MASK, "C", nullptr)};
    if (!p.plain)
        return RF_OUT_OF_MEMORY();
    *formula = parse_from(&p, ANY);
    if (looks_at(&p, "") && *p.at)
        complain(&p, "expected an operator");
    freelocale(p.plain);
    return p.status;
}

rafter_status rf_formula_constant(rf_formulas *formulas, double value, rf_formula *formula) {
    parser p = {.formulas = formulas, .text = "", .at = ""};
    *formula = number(&p, value);
    return p.status;
}

void rf_formulas_release(rf_formulas *formulas) {
    for (size_t i = 0; i < formulas->nodes.count; i++)
        free((void *)formulas->nodes.items[i].constant.text);
    free(formulas->nodes.items);
    free(formulas->symbols.items);
}
