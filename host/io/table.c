/* Each thread takes a chunk from the file, parses it into a table of its own, waits for its turn to
 * be given a place in the result, and copies its records there. So reading and inflating, which
 * only one can do at a time, overlap with all the rest. */
#include "host/io/table.h"

#include "base/cores.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

constexpr int MAX_THREADS = 16;
constexpr int LARGE_BYTES = 4 << 20;

void rf_prefer_huge_pages(void *memory, size_t bytes) {
    if (bytes < LARGE_BYTES)
        return;
    const size_t offset = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - offset, offset + bytes, MADV_HUGEPAGE);
}

rafter_status rf_table_reserve(rf_table *table, size_t wanted) {
    if (wanted <= table->capacity)
        return RAFTER_OK;
    size_t capacity = wanted;
    for (int i = 0; i < RF_TABLE_COLUMNS; i++)
        if (table->widths[i] > 0) {
            capacity = table->capacity;
            RF_TRY(rf_reserve(&table->columns[i], &capacity, wanted, table->widths[i]));
            rf_prefer_huge_pages(table->columns[i], capacity * table->widths[i]);
        }
    table->capacity = capacity;
    return RAFTER_OK;
}

void rf_table_release(rf_table *table) {
    for (int i = 0; i < RF_TABLE_COLUMNS; i++)
        free(table->columns[i]);
}

typedef struct reading {
    const rf_grammar *grammar;
    const char *path;
    atomic_bool failed;

    pthread_mutex_t source_lock;
    rf_lines *lines;
    size_t chunks, helpers, most_helpers;
    bool exhausted;
    pthread_t threads[MAX_THREADS];

    pthread_mutex_t result_lock;
    pthread_cond_t changed;
    rf_table *result;
    size_t turn, copying;
    int64_t line_count, entries;
    rafter_status status; /* the first failure in the file's order */
    char message[RF_MESSAGE_SIZE];
} reading;

typedef struct chunk {
    size_t turn;
    rafter_status status;
    bool was_read;
    rf_bytes text;
    rf_table table;
    int64_t line_count, entries; /* after a failure, the last of those lines is to blame */
} chunk;

static rafter_status parse_chunk(const rf_grammar *grammar, int64_t most_entries, chunk *c) {
    c->table.count = 0;
    c->line_count = c->entries = 0;
    const char *end = c->text.items + c->text.count;
    for (const char *at = c->text.items; at < end; at = rf_skip_line(at)) {
        c->line_count++;
        at = rf_skip_blanks(at);
        if (rf_ends_line(*at) || *at == grammar->comment)
            continue;
        if (c->entries++ == most_entries)
            return RF_FAIL(RAFTER_ERROR_FORMAT,
                           "more entries than the %" PRId64 " that the header promises",
                           grammar->entries);
        RF_TRY(rf_table_reserve(&c->table, c->table.count + grammar->most_records));
        RF_TRY(grammar->parse(grammar->context, &at, &c->table));
        at = rf_skip_blanks(at);
        if (!rf_ends_line(*at) && *at != grammar->comment)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "expected the end of the line, found %s",
                           rf_quote_word(at).text);
    }
    return RAFTER_OK;
}

static void *work(void *context);

/* Each chunk that others follow starts one more thread, so that a small file starts none. */
static bool take_chunk(reading *r, chunk *c) {
    pthread_mutex_lock(&r->source_lock);
    const bool taken = !r->exhausted && !atomic_load(&r->failed);
    if (taken) {
        c->turn = r->chunks++;
        c->status = rf_next_chunk(r->lines, &c->text);
        c->was_read = c->status == RAFTER_OK;
        r->exhausted = !c->was_read || r->lines->ended;
        if (!r->exhausted && r->helpers < r->most_helpers &&
            pthread_create(&r->threads[r->helpers], nullptr, work, r) == 0)
            r->helpers++;
    }
    pthread_mutex_unlock(&r->source_lock);
    return taken;
}

/* In the chunk's turn, when the lines and entries before it are known. */
static rafter_status admit_chunk(reading *r, chunk *c) {
    const int64_t remaining = r->grammar->entries - r->entries;
    if (c->was_read && c->entries > remaining)
        c->status = parse_chunk(r->grammar, remaining, c);
    if (c->was_read && c->status)
        rf_set_error("%s:%" PRId64 ": %s", r->path, r->line_count + c->line_count, rf_error());
    RF_TRY(c->status);
    r->line_count += c->line_count;
    r->entries += c->entries;
    const size_t wanted = r->result->count + c->table.count;
    while (wanted > r->result->capacity && r->copying > 0) /* growing moves the columns */
        pthread_cond_wait(&r->changed, &r->result_lock);
    return rf_table_reserve(r->result, wanted);
}

static void deliver_chunk(reading *r, chunk *c) {
    pthread_mutex_lock(&r->result_lock);
    while (r->turn != c->turn)
        pthread_cond_wait(&r->changed, &r->result_lock);
    if (!r->status && (r->status = admit_chunk(r, c))) {
        snprintf(r->message, sizeof r->message, "%s", rf_error());
        atomic_store(&r->failed, true);
    }
    const size_t count = r->status ? 0 : c->table.count;
    const rf_table before = *r->result;
    r->result->count += count;
    r->copying++;
    r->turn++;
    pthread_cond_broadcast(&r->changed);
    pthread_mutex_unlock(&r->result_lock);

    for (int i = 0; i < RF_TABLE_COLUMNS; i++)
        if (count * before.widths[i] > 0)
            memcpy((char *)before.columns[i] + before.count * before.widths[i], c->table.columns[i],
                   count * before.widths[i]);

    pthread_mutex_lock(&r->result_lock);
    if (--r->copying == 0)
        pthread_cond_broadcast(&r->changed);
    pthread_mutex_unlock(&r->result_lock);
}

static void *work(void *context) {
    reading *r = context;
    chunk c = {};
    memcpy(c.table.widths, r->result->widths, sizeof c.table.widths);
    while (take_chunk(r, &c)) {
        if (c.was_read)
            c.status = parse_chunk(r->grammar, r->grammar->entries, &c);
        deliver_chunk(r, &c);
    }
    free(c.text.items);
    rf_table_release(&c.table);
    return nullptr;
}

rafter_status rf_read_table(rf_lines *lines, const rf_grammar *grammar, rf_table *table) {
    /* Growing holds up all threads, so there is room at once for as much of the promise as the
     * file's size makes likely. */
    const size_t likely = (size_t)RF_MIN(grammar->entries, lines->stream->stored_bytes / 2);
    RF_TRY(rf_table_reserve(table, likely * grammar->most_records));
    reading r = {.grammar = grammar,
                 .path = lines->stream->path,
                 .source_lock = PTHREAD_MUTEX_INITIALIZER,
                 .lines = lines,
                 .most_helpers = RF_MIN(rf_core_count(), MAX_THREADS) - 1,
                 .result_lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .result = table,
                 .line_count = lines->number};
    work(&r); /* once it is refused a chunk, no more threads start */
    for (size_t i = 0; i < r.helpers; i++)
        pthread_join(r.threads[i], nullptr);
    if (r.status)
        return RF_FAIL(r.status, "%s", r.message);
    if (r.entries < grammar->entries)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "%s:%" PRId64 ": the file ends after %" PRId64 " of the %" PRId64
                       " entries that its header promises",
                       r.path, r.line_count, r.entries, grammar->entries);
    return RAFTER_OK;
}
