/* Turns the lines of a text file into the columns of a table, on all cores and in their order. */
#ifndef RF_TABLE_H
#define RF_TABLE_H

#include "host/io/lines.h"

/* Spares an array that is about to be filled most of its page faults, where the system can. */
void rf_prefer_huge_pages(void *memory, size_t bytes);

constexpr int RF_TABLE_COLUMNS = 3;

/* Starts zeroed but for the widths. */
typedef struct rf_table {
    size_t widths[RF_TABLE_COLUMNS]; /* in bytes; a column of width 0 stays null */
    void *columns[RF_TABLE_COLUMNS];
    size_t count, capacity;
} rf_table;

/* Makes room for `wanted` records in all. */
rafter_status rf_table_reserve(rf_table *table, size_t wanted);
void rf_table_release(rf_table *table);

/* An entry is a line that is neither blank nor a comment. */
typedef struct rf_grammar {
    /* Adds the records of the entry at `*at`, for which there is room, and moves past its words.
     * It runs on many threads at once. Its message is given the file and the line. */
    rafter_status (*parse)(const void *context, const char **at, rf_table *table);
    const void *context;
    char comment;        /* starts one, which lasts to the end of the line */
    size_t most_records; /* of one entry */
    int64_t entries;     /* that the file promises */
} rf_grammar;

/* Reads all the remaining lines. Memory grows with the file, not with what it promises.
 * The caller releases the table, on failure too. */
rafter_status rf_read_table(rf_lines *lines, const rf_grammar *grammar, rf_table *table);

#endif
