/* Lists are never built: each is walked, value by value. The first fault ends all loops. */
#include "host/kernel/formula/node.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

constexpr int MAX_STEPS = 1 << 30;

typedef struct evaluator {
    const rf_scope *scope;
    const rf_formula_node *nodes;
    rf_value variables[RF_MAX_LOOPS];
    long steps;
    bool failed;
} evaluator;

static rf_value of_number(double number) {
    return (rf_value){number, nullptr};
}

static rf_value fault(evaluator *e, const char *name, const char *cause) {
    if (!e->failed)
        rf_set_error("%s%s", name, cause);
    e->failed = true;
    return of_number(0);
}

static rf_value value_of(evaluator *e, rf_formula formula);

static double number_of(evaluator *e, rf_formula formula) {
    const rf_value value = value_of(e, formula);
    return value.text ? fault(e, value.text, " is a string, where a number is needed").number
                      : value.number;
}

static bool is_true(rf_value value) {
    return value.text ? *value.text : value.number != 0;
}

static bool are_equal(rf_value a, rf_value b) {
    return a.text && b.text ? strcmp(a.text, b.text) == 0 : a.number == b.number;
}

static const rf_symbol *symbol_of(const evaluator *e, const rf_formula_node *node) {
    return &e->scope->formulas->symbols.items[node->slot];
}

/* Lists */

typedef struct walk {
    rf_operator op;  /* what is made of the values; RF_OP_LIST collects them */
    rf_value sought; /* for RF_OP_IN and RF_OP_INDEX */
    rf_value result;
    size_t count;
    rf_value *values; /* for RF_OP_LIST, as is: */
    size_t capacity;
    const rf_formula_node *loop; /* for RF_OP_LOOP, which passes its values on to: */
    struct walk *outer;
} walk;

static void take(evaluator *e, walk *w, rf_value value) {
    if (w->op == RF_OP_LOOP) {
        const rf_value shadowed = e->variables[w->loop->slot];
        e->variables[w->loop->slot] = value;
        const bool passes = !w->loop->c || is_true(value_of(e, w->loop->c));
        const rf_value made = passes ? value_of(e, w->loop->a) : value;
        e->variables[w->loop->slot] = shadowed;
        if (passes)
            take(e, w->outer, made);
    } else if (w->op == RF_OP_LIST) {
        if (w->count < w->capacity)
            w->values[w->count] = value;
        else
            fault(e, "", "the list is too long");
    } else if (w->op == RF_OP_IN) {
        w->result.number = w->result.number != 0 || are_equal(value, w->sought);
    } else if (w->op == RF_OP_SUM) {
        w->result.number += value.number;
    } else if (w->op == RF_OP_INDEX
                   ? (double)w->count == w->sought.number
                   : w->count == 0 || (w->op == RF_OP_MIN ? value.number < w->result.number
                                                          : value.number > w->result.number)) {
        w->result = value;
    }
    w->count++;
    if (++e->steps > MAX_STEPS)
        fault(e, "", "it takes too many steps");
}

static void walk_range(evaluator *e, const rf_formula_node *node, walk *w) {
    const double start = number_of(e, node->a);
    const double end = number_of(e, node->b);
    const double step = node->c ? number_of(e, node->c) : 1;
    if (step == 0 || !((end - start) / step < MAX_STEPS))
        fault(e, "", "a range is endless, or too long");
    for (long i = 0; !e->failed && (double)i < (end - start) / step; i++)
        take(e, w, of_number(start + (double)i * step));
}

static void walk_list(evaluator *e, rf_formula formula, walk *w) {
    const rf_formula_node *node = &e->nodes[formula];
    const rf_scope *scope = e->scope;
    const size_t length =
        node->op == RF_OP_SYMBOL ? scope->length(scope->context, symbol_of(e, node)) : 0;
    if (e->failed || ++e->steps > MAX_STEPS) {
        fault(e, "", "it takes too many steps");
    } else if (length > 0) {
        for (size_t i = 0; !e->failed && i < length; i++)
            take(e, w, scope->element(scope->context, symbol_of(e, node), i));
    } else if (node->op == RF_OP_LIST) {
        for (rf_formula item = node->a; item; item = e->nodes[item].next)
            take(e, w, value_of(e, item));
    } else if (node->op == RF_OP_RANGE) {
        walk_range(e, node, w);
    } else if (node->op == RF_OP_LOOP) {
        walk_list(e, node->b, &(walk){RF_OP_LOOP, .loop = node, .outer = w});
    } else if (node->op == RF_OP_SAME || node->op == RF_OP_ADD) {
        walk_list(e, node->a, w);
        if (node->b)
            walk_list(e, node->b, w);
    } else if (node->op == RF_OP_CHOOSE) {
        walk_list(e, is_true(value_of(e, node->b)) ? node->a : node->c, w);
    } else {
        fault(e, node->op == RF_OP_SYMBOL ? symbol_of(e, node)->name : "a single value",
              " is not a list here");
    }
}

static rf_value reduce(evaluator *e, const rf_formula_node *node) {
    walk w = {.op = node->op};
    walk_list(e, node->a, &w);
    if (w.count == 0 && (node->op == RF_OP_MIN || node->op == RF_OP_MAX))
        return fault(e, "", "an empty list has no least or greatest value");
    return node->op == RF_OP_LENGTH ? of_number((double)w.count) : w.result;
}

/* A negative index, which Python counts from the end, is far likelier a slip in a reference. */
static rf_value element_of(evaluator *e, const rf_formula_node *node) {
    const double index = number_of(e, node->b);
    const rf_formula_node *list = &e->nodes[node->a];
    const rf_scope *scope = e->scope;
    walk w = {RF_OP_INDEX, of_number(index),
              .count =
                  list->op == RF_OP_SYMBOL ? scope->length(scope->context, symbol_of(e, list)) : 0};
    const bool is_direct = w.count > 0;
    if (!is_direct)
        walk_list(e, node->a, &w);
    if (!(index >= 0 && index < (double)w.count && index == (double)(size_t)index))
        return fault(e, list->op == RF_OP_SYMBOL ? symbol_of(e, list)->name : "a list",
                     " has no element at that index");
    return is_direct ? scope->element(scope->context, symbol_of(e, list), (size_t)index) : w.result;
}

/* Numbers */

static int64_t bits_of(evaluator *e, double number) {
    if (fabs(number) < 0x1p63 && number == floor(number))
        return (int64_t)number;
    return (int64_t)fault(e, "", "bits are taken of a number that is not whole").number;
}

static double calculate(evaluator *e, rf_operator op, double a, double b) {
    if (b == 0 && (op == RF_OP_DIVIDE || op == RF_OP_FLOOR_DIVIDE || op == RF_OP_MODULO))
        return fault(e, "", "division by zero").number;
    switch (op) {
    case RF_OP_LESS:
        return a < b;
    case RF_OP_AT_MOST:
        return a <= b;
    case RF_OP_GREATER:
        return a > b;
    case RF_OP_AT_LEAST:
        return a >= b;
    case RF_OP_BIT_OR:
        return (double)(bits_of(e, a) | bits_of(e, b));
    case RF_OP_BIT_XOR:
        return (double)(bits_of(e, a) ^ bits_of(e, b));
    case RF_OP_BIT_AND:
        return (double)(bits_of(e, a) & bits_of(e, b));
    case RF_OP_SHIFT_LEFT:
        return a * exp2(b);
    case RF_OP_SHIFT_RIGHT:
        return floor(a / exp2(b));
    case RF_OP_ADD:
        return a + b;
    case RF_OP_SUBTRACT:
        return a - b;
    case RF_OP_MULTIPLY:
        return a * b;
    case RF_OP_DIVIDE:
        return a / b;
    case RF_OP_FLOOR_DIVIDE:
        return floor(a / b);
    case RF_OP_MODULO:
        return a - b * floor(a / b);
    default:
        return pow(a, b);
    }
}

static rf_value value_of(evaluator *e, rf_formula formula) {
    const rf_formula_node *node = &e->nodes[formula];
    rf_value value;
    if (e->failed || ++e->steps > MAX_STEPS)
        return fault(e, "", "it takes too many steps");
    switch (node->op) {
    case RF_OP_CONSTANT:
        return node->constant;
    case RF_OP_SYMBOL:
        return e->scope->value(e->scope->context, symbol_of(e, node), &value)
                   ? value
                   : fault(e, symbol_of(e, node)->name, " has no single value here");
    case RF_OP_VARIABLE:
        return e->variables[node->slot];
    case RF_OP_SAME:
        return value_of(e, node->a);
    case RF_OP_LIST:
    case RF_OP_LOOP:
    case RF_OP_RANGE:
        return fault(e, "", "a list stands where one value is needed");
    case RF_OP_CHOOSE:
        return value_of(e, is_true(value_of(e, node->b)) ? node->a : node->c);
    case RF_OP_INDEX:
        return element_of(e, node);
    case RF_OP_OR:
    case RF_OP_AND:
        value = value_of(e, node->a);
        return is_true(value) == (node->op == RF_OP_OR) ? value : value_of(e, node->b);
    case RF_OP_NOT:
        return of_number(!is_true(value_of(e, node->a)));
    case RF_OP_IN:
    case RF_OP_NOT_IN: {
        walk search = {RF_OP_IN, .sought = value_of(e, node->a)};
        walk_list(e, node->b, &search);
        return of_number(is_true(search.result) == (node->op == RF_OP_IN));
    }
    case RF_OP_EQUAL:
    case RF_OP_UNEQUAL:
        value = value_of(e, node->a);
        return of_number(are_equal(value, value_of(e, node->b)) == (node->op == RF_OP_EQUAL));
    case RF_OP_FUNCTION:
        return of_number(node->function(number_of(e, node->a)));
    case RF_OP_MIN:
    case RF_OP_MAX:
    case RF_OP_SUM:
    case RF_OP_LENGTH:
        return reduce(e, node);
    default:
        value.number = number_of(e, node->a);
        return of_number(calculate(e, node->op, value.number, number_of(e, node->b)));
    }
}

rafter_status rf_formula_number(const rf_scope *scope, rf_formula formula, double *number) {
    evaluator e = {.scope = scope, .nodes = scope->formulas->nodes.items};
    *number = number_of(&e, formula);
    if (!isfinite(*number))
        fault(&e, "", "the result is not a finite number");
    return e.failed ? RAFTER_ERROR_FORMAT : RAFTER_OK;
}

rafter_status rf_formula_list(const rf_scope *scope, rf_formula formula, rf_value *values,
                              size_t capacity, size_t *count) {
    evaluator e = {.scope = scope, .nodes = scope->formulas->nodes.items};
    walk all = {RF_OP_LIST, .values = values, .capacity = capacity};
    walk_list(&e, formula, &all);
    *count = all.count;
    return e.failed ? RAFTER_ERROR_FORMAT : RAFTER_OK;
}
