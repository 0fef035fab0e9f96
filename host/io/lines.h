/* A text file in chunks of whole lines, which end in LF, CRLF or CR. */
#ifndef RF_LINES_H
#define RF_LINES_H

#include "base/file.h"
#include "host/io/stream.h"

/* Starts zeroed but for the stream. */
typedef struct rf_lines {
    rf_stream *stream;
    int64_t number;      /* of the line that rf_next_line gave last */
    rf_bytes ahead;      /* read from the stream */
    size_t taken, whole; /* the bytes of that which were given out, and which are whole lines */
    bool ended;          /* the stream has */
} rf_lines;

void rf_lines_release(rf_lines *lines);

/* Every line that is given out has its end, and so many readable bytes after that. */
constexpr int RF_LINE_PADDING = 8;

/* Gives null after the last line. A line lasts until the next call. */
rafter_status rf_next_line(rf_lines *lines, const char **line);

/* Fills `chunk` with lines that follow, or with none after the last. */
rafter_status rf_next_chunk(rf_lines *lines, rf_bytes *chunk);

static inline bool rf_ends_line(char c) {
    return c == '\n' || c == '\r';
}

static inline bool rf_ends_word(char c) {
    return c == ' ' || c == '\t' || rf_ends_line(c);
}

static inline const char *rf_skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static inline const char *rf_skip_word(const char *at) {
    while (!rf_ends_word(*at))
        at++;
    return at;
}

static inline const char *rf_skip_line(const char *at) {
    while (!rf_ends_line(*at))
        at++;
    return at + 1 + (at[0] == '\r' && at[1] == '\n');
}

/* In any case. `name` is in lower case. */
bool rf_word_is(const char *at, const char *name);

typedef struct rf_quote {
    char text[48];
} rf_quote;

/* For messages: the start of the word at `at`, in quotes, or "the end of the line". */
rf_quote rf_quote_word(const char *at);

#endif
