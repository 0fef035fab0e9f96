/* Markdown tables that are printed row by row, and end with summaries of their ratios. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include "base/array.h"

#include <rafter/tune.h>

constexpr int MOST_CELLS = 64;

typedef struct table_row {
    char group[RAFTER_NAME_SIZE];
    double ratios[MOST_CELLS]; /* 0 for any other cell */
} table_row;

/* Starts zeroed. Every row has the same cells, and the first gives the headings. */
typedef struct table {
    RF_ARRAY(table_row) rows;
    RF_ARRAY(char) headings, line;
    size_t cells;
} table;

/* The first two cells. Rows of one group, such as "f32", are summed up together. */
void begin_row(table *t, const char *name_heading, const char *name, const char *group_heading,
               const char *group);

void add_text(table *t, const char *heading, const char *text);

/* These show three digits or more, or a dash unless the number is finite and above 0. A note that
 * is not empty follows in brackets. */
void add_number(table *t, const char *heading, double number, const char *note);
void add_ratio(table *t, const char *heading, double ratio);

void end_row(table *t);

/* Prints the geometric means and the extremes, and leaves the table zeroed. */
void end_table(table *t);

#endif
