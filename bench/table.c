#include "bench/table.h"

#include "bench/check.h"

#include <math.h>
#include <string.h>

#define APPEND_CELL(line, text)                                                      \
    do {                                                                             \
        check(RF_RESERVE(line, (line).count + strlen(text) + sizeof "  |"));         \
        (line).count += (size_t)sprintf((line).items + (line).count, " %s |", text); \
    } while (0)

typedef enum summary { GEOMETRIC_MEAN, LEAST, MOST, SUMMARY_COUNT } summary;

void begin_row(table *t, const char *name_heading, const char *name, const char *group_heading,
               const char *group) {
    table_row row = {};
    snprintf(row.group, sizeof row.group, "%s", group);
    check(RF_APPEND(t->rows, row));
    t->cells = t->line.count = 0;
    add_text(t, name_heading, name);
    add_text(t, group_heading, group);
}

void add_text(table *t, const char *heading, const char *text) {
    if (t->cells++ == MOST_CELLS)
        GIVE_UP("a table has over %d columns", MOST_CELLS);
    if (t->rows.count == 1)
        APPEND_CELL(t->headings, heading);
    APPEND_CELL(t->line, text);
}

static bool is_shown(double number) {
    return isfinite(number) && number > 0;
}

static int decimals(double number) {
    return number >= 100 ? 0 : number >= 10 ? 1 : 2;
}

void add_number(table *t, const char *heading, double number, const char *note) {
    char text[2 * RAFTER_NAME_SIZE] = "-";
    if (is_shown(number))
        snprintf(text, sizeof text, *note ? "%.*f (%s)" : "%.*f%s", decimals(number), number, note);
    add_text(t, heading, text);
}

void add_ratio(table *t, const char *heading, double ratio) {
    add_number(t, heading, ratio, "");
    t->rows.items[t->rows.count - 1].ratios[t->cells - 1] = is_shown(ratio) ? ratio : 0;
}

void end_row(table *t) {
    if (t->rows.count == 1) {
        printf("\n|%s\n|", t->headings.items);
        for (size_t i = 0; i < t->cells; i++)
            fputs("---|", stdout);
        putchar('\n');
    }
    printf("|%s\n", t->line.items);
    fflush(stdout);
}

/* Of the rows of `group`, or without one of all rows; 0 if they have no ratio there. */
static double sum_up(const table *t, const char *group, size_t cell, summary kind) {
    double logs = 0, least = INFINITY, most = 0, count = 0;
    for (const table_row *row = t->rows.items; row < t->rows.items + t->rows.count; row++)
        if (row->ratios[cell] > 0 && (!group || !strcmp(row->group, group))) {
            logs += log(row->ratios[cell]);
            least = fmin(least, row->ratios[cell]);
            most = fmax(most, row->ratios[cell]);
            count++;
        }
    return count == 0 ? 0 : kind == LEAST ? least : kind == MOST ? most : exp(logs / count);
}

static void print_summary(const table *t, const char *group, summary kind) {
    static const char *const names[SUMMARY_COUNT] = {"Geometric mean", "Least", "Most"};
    printf("| **%s** | %s |", names[kind], group ? group : "all");
    for (size_t cell = 2; cell < t->cells; cell++) {
        const double value = sum_up(t, group, cell, kind);
        if (value > 0)
            printf(" **%.*f**", decimals(value), value);
        fputs(" |", stdout);
    }
    putchar('\n');
}

static bool opens_group(const table *t, size_t row) {
    for (size_t earlier = 0; earlier < row; earlier++)
        if (!strcmp(t->rows.items[earlier].group, t->rows.items[row].group))
            return false;
    return true;
}

void end_table(table *t) {
    size_t groups = 0;
    for (size_t row = 0; row < t->rows.count; row++)
        groups += opens_group(t, row);
    for (size_t row = 0; groups > 1 && groups < t->rows.count && row < t->rows.count; row++)
        if (opens_group(t, row))
            print_summary(t, t->rows.items[row].group, GEOMETRIC_MEAN);
    for (summary kind = 0; t->rows.count > 1 && kind < SUMMARY_COUNT; kind++)
        print_summary(t, nullptr, kind);
    fflush(stdout);
    free(t->rows.items);
    free(t->headings.items);
    free(t->line.items);
    *t = (table){};
}
