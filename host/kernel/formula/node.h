/* The tree that parse.c makes of a formula, and evaluate.c walks. */
#ifndef RF_FORMULA_NODE_H
#define RF_FORMULA_NODE_H

#include "host/kernel/formula/formula.h"

constexpr int RF_MAX_LOOPS = 8;

/* a, b and c are a node's operands. */
typedef enum rf_operator {
    RF_OP_CONSTANT,
    RF_OP_SYMBOL,   /* number `slot` */
    RF_OP_VARIABLE, /* of the loop `slot` deep */
    RF_OP_SAME,     /* as a */
    RF_OP_LIST,     /* a is the first of its items, which `next` links */
    RF_OP_LOOP,     /* [a for variable `slot` in b if c] */
    RF_OP_CHOOSE,   /* a if b else c */
    RF_OP_INDEX,
    RF_OP_OR,
    RF_OP_AND,
    RF_OP_NOT,
    RF_OP_IN,
    RF_OP_NOT_IN,
    RF_OP_EQUAL,
    RF_OP_UNEQUAL,
    RF_OP_LESS,
    RF_OP_AT_MOST,
    RF_OP_GREATER,
    RF_OP_AT_LEAST,
    RF_OP_BIT_OR,
    RF_OP_BIT_XOR,
    RF_OP_BIT_AND,
    RF_OP_SHIFT_LEFT,
    RF_OP_SHIFT_RIGHT,
    RF_OP_ADD,
    RF_OP_SUBTRACT,
    RF_OP_MULTIPLY,
    RF_OP_DIVIDE,
    RF_OP_FLOOR_DIVIDE,
    RF_OP_MODULO,
    RF_OP_POWER,
    RF_OP_FUNCTION, /* of a */
    RF_OP_RANGE,    /* from a to b by c */
    RF_OP_MIN,      /* this and those after it: of the list a */
    RF_OP_MAX,
    RF_OP_SUM,
    RF_OP_LENGTH
} rf_operator;

typedef struct rf_formula_node {
    rf_operator op;
    rf_formula a, b, c, next;
    size_t slot;
    int depth;
    rf_value constant; /* it owns the text */
    double (*function)(double);
} rf_formula_node;

#endif
