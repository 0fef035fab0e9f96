#ifndef RF_STAGING_H
#define RF_STAGING_H

#include <stddef.h>

/* memcpy for rows that go to pinned memory, where they lie without gaps, for a device to fetch. */
void rf_stage_rows(void *to, const void *from, ptrdiff_t from_stride, size_t row_bytes,
                   size_t rows);

#endif
