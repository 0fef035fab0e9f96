/* Photos as people save them, decoded to upright 8-bit pixels. */
#ifndef RF_PHOTO_H
#define RF_PHOTO_H

#include "base/file.h"

#include <leptonica/allheaders.h>
#include <rafter/detect.h>

#define DAMAGE_WARNING "the decoder read past faults in the file"

/* Starts zeroed, and is released after any call, failed or not. */
typedef struct photo {
    rf_bytes file; /* until it is decoded */
    PIX *pix;      /* 8 or 32 bits a pixel, with bytes in memory order */
    rafter_image image;
    int format;   /* Leptonica's IFF_ value */
    bool damaged; /* the decoder had to skip or make up some data */
} photo;

/* Call it once, before any other. */
void init_photos(void);

/* In any letter case. */
bool has_extension(const char *name, const char *extension);
bool has_photo_extension(const char *name);

/* Reads the file and its header, which gives image.width and image.height. */
rafter_status open_photo(const char *path, photo *opened);
rafter_status decode_photo(const char *path, photo *opened);

/* Words a decoder's failure. */
rafter_status undecodable(const char *path, const char *cause);

/* A grey photo for the caller to fill, through pixGetData. */
rafter_status create_photo(int width, int height, photo *created);

void release_file(photo *decoded);
void release_photo(photo *released);

#endif
