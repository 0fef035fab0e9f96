#include "host/cli/photo/jpeg.h"

#include <string.h>

constexpr int MARKER = 0xff;
constexpr int APP1 = 0xe1;
constexpr int START_OF_SCAN = 0xda;
constexpr int HEAD_BYTES = 4;

/* The data of the first segment of a kind that starts with `prefix`, up to the first scan. */
static size_t find_segment(const rf_bytes *file, int kind, const char *prefix) {
    const unsigned char *bytes = (const unsigned char *)file->items;
    for (size_t at = 2; at + HEAD_BYTES <= file->count;) {
        const unsigned char *head = bytes + at;
        if (head[0] != MARKER || head[1] == MARKER || head[1] == 0)
            at++; /* padding, or stray bytes */
        else if (head[1] == kind &&
                 strncmp(file->items + at + HEAD_BYTES, prefix, strlen(prefix)) == 0)
            return at + HEAD_BYTES;
        else if (head[1] == START_OF_SCAN)
            break;
        else
            at += 2 + (size_t)(head[2] << 8 | head[3]);
    }
    return file->count;
}

size_t jpeg_exif_start(const rf_bytes *file) {
    return find_segment(file, APP1, "Exif");
}

/* Compressed data never holds the marker for the image's end. */
bool jpeg_is_cut_short(const rf_bytes *file) {
    const size_t scan = find_segment(file, START_OF_SCAN, "");
    return !memmem(file->items + scan, file->count - scan, "\xff\xd9", 2);
}
