#include "tests/support/matrices.h"

#include <math.h>

constexpr int RANDOM_BITS = 27;
constexpr int ROWS_OF_A_RUN = 70;

void free_matrix(test_matrix *matrix) {
    free(matrix->entries.items);
    *matrix = (test_matrix){};
}

double random_real(void) {
    const double high = random_between(0, (1 << RANDOM_BITS) - 1);
    const double low = random_between(0, (1 << RANDOM_BITS) - 1);
    return ldexp(high + ldexp(low, -RANDOM_BITS), 1 - RANDOM_BITS) - 1;
}

void add_entry(test_matrix *matrix, int row, int column) {
    EXPECT_OK(RF_APPEND(matrix->entries, (matrix_entry){row, column, random_real()}));
}

test_matrix random_matrix(int rows, int columns, int shortest, int longest) {
    test_matrix matrix = {rows, columns, {}};
    for (int row = 0; row < rows; row++)
        for (int left = random_between(shortest, longest); left > 0; left--)
            add_entry(&matrix, row, random_between(0, columns - 1));
    return matrix;
}

test_matrix skewed_matrix(int rows, int columns, int longest) {
    test_matrix matrix = {rows, columns, {}};
    for (int row = 0; row < rows; row++) {
        const int rank = 2 * abs(row - rows / 2) + (row < rows / 2);
        const int length = rank % 3 == 1 ? 0 : (int)ceil(longest / pow(1 + rank / 2.0, 1.5));
        for (int i = 0; i < length; i++)
            add_entry(&matrix, row, random_between(0, random_between(0, columns - 1)));
    }
    return matrix;
}

test_matrix stencil_matrix(int width, int height) {
    static const int steps[][2] = {{0, -1}, {-1, 0}, {0, 0}, {1, 0}, {0, 1}};
    test_matrix matrix = {width * height, width * height, {}};
    for (int row = 0; row < matrix.rows; row++) {
        for (size_t i = 0; i < RF_COUNT(steps); i++) {
            const int x = row % width + steps[i][0];
            const int y = row / width + steps[i][1];
            if (x >= 0 && x < width && y >= 0 && y < height)
                add_entry(&matrix, row, y * width + x);
        }
    }
    return matrix;
}

test_matrix far_matrix(int rows, int columns, int reach) {
    test_matrix matrix = {rows, columns, {}};
    for (int row = 0; row < rows; row++) {
        const int run = row / ROWS_OF_A_RUN;
        const int first = run % 3 == 0 ? columns - reach : run % 3 == 1 ? 0 : (columns - reach) / 2;
        const int last = run % 3 == 1 ? columns - 1 : first + reach - 1;
        add_entry(&matrix, row, first);
        for (int left = random_between(0, 3); left > 0; left--)
            add_entry(&matrix, row, random_between(first, last));
        add_entry(&matrix, row, last);
    }
    return matrix;
}

void make_blocks(test_matrix *matrix, int side) {
    test_matrix blocks = {matrix->rows * side, matrix->columns * side, {}};
    const matrix_entry *entries = matrix->entries.items;
    for (size_t start = 0, end = 0; start < matrix->entries.count; start = end) {
        while (end < matrix->entries.count && entries[end].row == entries[start].row)
            end++;
        for (int line = 0; line < side; line++)
            for (size_t i = start; i < end; i++)
                for (int j = 0; j < side; j++)
                    add_entry(&blocks, entries[i].row * side + line, entries[i].column * side + j);
    }
    free_matrix(matrix);
    *matrix = blocks;
}

void shuffle_entries(test_matrix *matrix) {
    matrix_entry *entries = matrix->entries.items;
    for (int i = (int)matrix->entries.count - 1; i > 0; i--) {
        const int other = random_between(0, i);
        const matrix_entry kept = entries[i];
        entries[i] = entries[other];
        entries[other] = kept;
    }
}

/* The last entry's value is its own, so that no sample of the others shows it. */
void draw_values(test_matrix *matrix, int distinct) {
    const double first = random_real();
    const size_t count = matrix->entries.count;
    const size_t common = (size_t)RF_MAX(distinct - 1, 1);
    for (size_t i = 0; i < count; i++) {
        const size_t code = i + 1 == count && distinct > 1 ? common : i % common;
        matrix->entries.items[i].value = distinct ? first + (double)code / 64 : random_real();
    }
}
