/* The formulas of a spec: Python's expressions, as T1 files hold them, without Python.
 * docs/kernels.md lists what they may use. All numbers are doubles. */
#ifndef RF_FORMULA_H
#define RF_FORMULA_H

#include "base/array.h"

/* A string has `text`, and a NaN for its number. */
typedef struct rf_value {
    double number;
    const char *text;
} rf_value;

/* A formula within its rf_formulas; 0 stands for none. */
typedef size_t rf_formula;

typedef struct rf_symbol {
    const char *name;
    rf_formula definition; /* or else its value comes from the scope, by these two: */
    int kind;
    size_t index;
} rf_symbol;

/* Starts zeroed. A formula may use the symbols that were there when it was parsed. */
typedef struct rf_formulas {
    RF_ARRAY(rf_symbol) symbols;
    RF_ARRAY(struct rf_formula_node) nodes;
} rf_formulas;

/* Of the identifier that `text` starts with; 0 if there is none. */
size_t rf_name_length(const char *text);

const rf_symbol *rf_find_symbol(const rf_formulas *formulas, const char *name, size_t length);

rafter_status rf_formula_parse(rf_formulas *formulas, const char *text, rf_formula *formula);
rafter_status rf_formula_constant(rf_formulas *formulas, double value, rf_formula *formula);
void rf_formulas_release(rf_formulas *formulas);

/* What symbols stand for. One may be both a value and a list. */
typedef struct rf_scope {
    const rf_formulas *formulas;
    const void *context;
    /* Each is false, or 0, for a symbol that is no such thing here. */
    bool (*value)(const void *context, const rf_symbol *symbol, rf_value *value);
    size_t (*length)(const void *context, const rf_symbol *symbol);
    rf_value (*element)(const void *context, const rf_symbol *symbol, size_t index);
} rf_scope;

/* Fails unless the result is a finite number. */
rafter_status rf_formula_number(const rf_scope *scope, rf_formula formula, double *number);

/* Fails unless the result is a list of at most `capacity` values. */
rafter_status rf_formula_list(const rf_scope *scope, rf_formula formula, rf_value *values,
                              size_t capacity, size_t *count);

#endif
