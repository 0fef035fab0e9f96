/* The caller's pixels: checking them, and getting them onto the device as grey. */
#ifndef RF_IMAGE_H
#define RF_IMAGE_H

#include "cl-kernels/cascade/records.h"
#include "host/cascade/scanner.h"
#include "platforms/workspace.h"

#include <rafter/detect.h>

rafter_status rf_check_image(const rafter_device *device, const rafter_image *image);

/* Of an image with no `layout`. */
size_t rf_image_stride(const rafter_image *image);

/* The whole image as one band. */
rf_band rf_image_band(const rafter_image *image);

/* Copies rows of an image in host memory, to lie without gaps. */
void rf_gather_rows(const rafter_image *image, size_t first, size_t count, unsigned char *to);

/* Starts zeroed. */
typedef struct rf_upload {
    rf_workspace grey;   /* the result, in rows without gaps; the caller sizes it */
    rf_workspace colour; /* the device's copy of the staging memory */
    rf_host_workspace staging;
} rf_upload;

/* No earlier image may be in flight. Later work on `queue` sees the grey image, and the caller's
 * pixels are free. */
rafter_status rf_upload_image(rafter_device *device, rf_queue *queue, const rf_kernels *kernels,
                              rf_upload *upload, const rafter_image *image);

/* For an image in a buffer: makes it grey, on the queue of that buffer's device handle. */
rafter_status rf_take_from_buffer(const rf_kernels *kernels, const rf_upload *upload,
                                  const rafter_image *image);

void rf_upload_release(rafter_device *device, rf_upload *upload);

#endif
