/* The outline of a JPEG file. */
#ifndef RF_JPEG_H
#define RF_JPEG_H

#include "base/file.h"

/* Where the data of its EXIF segment starts; the file's size if it has none. */
size_t jpeg_exif_start(const rf_bytes *file);

bool jpeg_is_cut_short(const rf_bytes *file);

#endif
