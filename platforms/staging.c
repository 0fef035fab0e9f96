#include "platforms/staging.h"

#include "base/array.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

/* The host never reads these bytes again. Stores that go past its caches were measured at half of
 * memcpy's time on a Xeon server. */
static void copy(char *to, const char *from, size_t bytes) {
    const size_t vector = sizeof(__m128i);
    size_t done = RF_MIN(-(uintptr_t)to % vector, bytes);
    memcpy(to, from, done);
    for (; done + vector <= bytes; done += vector)
        _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
    memcpy(to + done, from + done, bytes - done);
}

#define finish_copies() _mm_sfence()
#else
#define copy memcpy
#define finish_copies() (void)0
#endif

void rf_stage_rows(void *to, const void *from, ptrdiff_t from_stride, size_t row_bytes,
                   size_t rows) {
    if (from_stride == (ptrdiff_t)row_bytes)
        copy(to, from, rows * row_bytes);
    else
        for (size_t row = 0; row < rows; row++)
            copy((char *)to + row * row_bytes, (const char *)from + (ptrdiff_t)row * from_stride,
                 row_bytes);
    finish_copies();
}
