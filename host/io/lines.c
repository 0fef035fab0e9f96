#include "host/io/lines.h"

#include <stdlib.h>
#include <string.h>

constexpr int CHUNK_BYTES = 1 << 18;
constexpr int MAX_LINE_BYTES = 16 << 20;

void rf_lines_release(rf_lines *lines) {
    free(lines->ahead.items);
}

static rafter_status append(rf_bytes *text, const char *bytes, size_t count) {
    RF_TRY(RF_RESERVE(*text, text->count + count));
    memcpy(text->items + text->count, bytes, count);
    text->count += count;
    return RAFTER_OK;
}

/* Of the whole lines, if the last of them ends at or after `from`; else 0. */
static size_t whole_length(const rf_bytes *text, size_t from) {
    /* A CR in the last place may be half of a CRLF. */
    size_t length = text->count - (text->count > 0 && text->items[text->count - 1] == '\r');
    while (length > from && !rf_ends_line(text->items[length - 1]))
        length--;
    return length > from ? length : 0;
}

/* Adds to `text` until it holds a whole line, or the stream ends. */
static rafter_status read_lines(rf_lines *lines, rf_bytes *text, size_t *whole) {
    *whole = whole_length(text, 0);
    while (*whole == 0 && !lines->ended) {
        if (text->count > MAX_LINE_BYTES)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: a line is longer than the limit of %d MB",
                           lines->stream->path, MAX_LINE_BYTES >> 20);
        const size_t searched = text->count - (text->count > 0);
        size_t got;
        RF_TRY(RF_RESERVE(*text, text->count + CHUNK_BYTES));
        RF_TRY(rf_stream_read(lines->stream, text->items + text->count, CHUNK_BYTES, &got));
        text->count += got;
        lines->ended = got < CHUNK_BYTES;
        *whole = whole_length(text, searched);
    }
    if (lines->ended) {
        if (text->count > 0 && text->items[text->count - 1] != '\n')
            RF_TRY(append(text, "\n", 1));
        *whole = text->count;
    }
    return RAFTER_OK;
}

static rafter_status pad(rf_bytes *text) {
    RF_TRY(RF_RESERVE(*text, text->count + RF_LINE_PADDING));
    memset(text->items + text->count, 0, RF_LINE_PADDING);
    return RAFTER_OK;
}

rafter_status rf_next_chunk(rf_lines *lines, rf_bytes *chunk) {
    rf_bytes *ahead = &lines->ahead;
    chunk->count = 0;
    RF_TRY(RF_RESERVE(*ahead, 1));
    RF_TRY(append(chunk, ahead->items + lines->taken, ahead->count - lines->taken));
    ahead->count = lines->taken = lines->whole = 0;
    size_t whole;
    RF_TRY(read_lines(lines, chunk, &whole));
    RF_TRY(append(ahead, chunk->items + whole, chunk->count - whole));
    chunk->count = whole;
    return pad(chunk);
}

rafter_status rf_next_line(rf_lines *lines, const char **line) {
    rf_bytes *ahead = &lines->ahead;
    if (lines->taken >= lines->whole) {
        if (lines->taken > 0)
            memmove(ahead->items, ahead->items + lines->taken, ahead->count -= lines->taken);
        lines->taken = 0;
        RF_TRY(read_lines(lines, ahead, &lines->whole));
        RF_TRY(pad(ahead));
    }
    *line = nullptr;
    if (lines->whole == 0)
        return RAFTER_OK;
    *line = ahead->items + lines->taken;
    lines->taken = (size_t)(rf_skip_line(*line) - ahead->items);
    if (lines->number++ == 0 && strncmp(*line, "\xef\xbb\xbf", 3) == 0)
        *line += 3;
    return RAFTER_OK;
}

bool rf_word_is(const char *at, const char *name) {
    for (; *name && (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) == *name; name++)
        at++;
    return !*name && rf_ends_word(*at);
}

rf_quote rf_quote_word(const char *at) {
    if (rf_ends_line(*at))
        return (rf_quote){"the end of the line"};
    rf_quote quote = {"'"};
    size_t length = 1;
    for (; !rf_ends_word(*at) && length + sizeof "\\xff...'" <= sizeof quote.text; at++)
        length += (size_t)snprintf(quote.text + length, sizeof "\\xff",
                                   *at > ' ' && *at <= '~' ? "%c" : "\\x%02x", (unsigned char)*at);
    snprintf(quote.text + length, sizeof quote.text - length, rf_ends_word(*at) ? "'" : "...'");
    return quote;
}
