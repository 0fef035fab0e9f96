/* In the benchmarks, any failure ends the program. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include <rafter/status.h>
#include <stdio.h>
#include <stdlib.h>

void check(rafter_status status);

/* Both take a literal format and its arguments. */
#define COMPLAIN(...) (fprintf(stderr, "bench: " __VA_ARGS__), fputc('\n', stderr))
#define GIVE_UP(...) (COMPLAIN(__VA_ARGS__), exit(EXIT_FAILURE))

/* Both are zeroed, and never null. The first asks for huge pages; the second is for the data of a
 * peer that is timed on the host, which gets the pages that the library does. */
[[gnu::returns_nonnull]] void *allocate(size_t count, size_t item_bytes);
[[gnu::returns_nonnull]] void *allocate_plain(size_t bytes);

#endif
