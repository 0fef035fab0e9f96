#include "host/cascade/image.h"

#include "platforms/staging.h"

/* The device takes one chunk while the host stages the next. An image larger than the staging
 * memory goes through it in turns. */
enum { CHUNK_BYTES = 512 << 10, STAGING_BYTES = 8 << 20 };

enum { RED = 9798, GREEN = 19235, BLUE = 3735 }; /* OpenCV's weights */

static const rf_band formats[] = {
    [RAFTER_GREY] = {.channels = 1, .weights = {RED + GREEN + BLUE, 0, 0}},
    [RAFTER_RGB] = {.channels = 3, .weights = {RED, GREEN, BLUE}},
    [RAFTER_BGR] = {.channels = 3, .weights = {BLUE, GREEN, RED}},
    [RAFTER_RGBA] = {.channels = 4, .weights = {RED, GREEN, BLUE}},
    [RAFTER_BGRA] = {.channels = 4, .weights = {BLUE, GREEN, RED}},
};

static size_t row_bytes(const rafter_image *image) {
    return (size_t)image->width * formats[image->format].channels;
}

size_t rf_image_stride(const rafter_image *image) {
    return image->stride ? image->stride : row_bytes(image);
}

rf_band rf_image_band(const rafter_image *image) {
    rf_band band = formats[image->format];
    band.width = (uint32_t)image->width;
    band.rows = (uint32_t)image->height;
    return band;
}

static rafter_status check_buffer(const rafter_device *device, const rafter_image *image) {
    const rafter_buffer *buffer = image->buffer;
    if (buffer->device != device)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the image's buffer belongs to another device handle");
    size_t end;
    if (__builtin_mul_overflow(rf_image_stride(image), (size_t)image->height - 1, &end) ||
        __builtin_add_overflow(end, row_bytes(image), &end) ||
        __builtin_add_overflow(end, image->offset, &end) || end > buffer->bytes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "a %dx%d image with a stride of %zu at offset %zu leaves its buffer of %zu "
                       "bytes",
                       image->width, image->height, rf_image_stride(image), image->offset,
                       buffer->bytes);
    return RAFTER_OK;
}

rafter_status rf_check_image(const rafter_device *device, const rafter_image *image) {
    if (image->width < 1 || image->height < 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the image is empty: %dx%d", image->width,
                       image->height);
    if (RF_MAX(image->width, image->height) > RAFTER_MAX_IMAGE_SIDE ||
        (int64_t)image->width * image->height > RAFTER_MAX_IMAGE_PIXELS)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "the image is %dx%d, past the limits of %d a side and %d megapixels",
                       image->width, image->height, RAFTER_MAX_IMAGE_SIDE,
                       RAFTER_MAX_IMAGE_PIXELS / 1000000);
    if ((size_t)image->format >= RF_COUNT(formats))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%d is no pixel format", (int)image->format);
    if (rf_image_stride(image) < row_bytes(image) || image->stride > PTRDIFF_MAX)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a stride of %td is less than a row's %zu bytes",
                       (ptrdiff_t)image->stride, row_bytes(image));
    if (!image->pixels == !image->buffer)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "an image needs either pixels or a buffer");
    return image->buffer ? check_buffer(device, image) : RAFTER_OK;
}

static rf_launch grey_launch(const rf_kernels *kernels, rf_memory *source, uint64_t offset,
                             uint64_t stride, rf_band band, rf_memory *grey) {
    rf_launch launch = {
        .kernel = kernels->make_grey, .groups = {band.rows}, .group_size = {kernels->grey_group}};
    RF_PASS(&launch, source);
    RF_PASS(&launch, offset);
    RF_PASS(&launch, stride);
    RF_PASS(&launch, band);
    RF_PASS(&launch, grey);
    return launch;
}

/* The copy goes on the device's queue, between the caller's earlier and later work on the buffer.
 */
static rafter_status copy_from_buffer(rafter_device *device, rf_queue *queue,
                                      const rf_kernels *kernels, rf_upload *upload,
                                      const rafter_image *image) {
    const rf_backend *backend = device->backend;
    const rf_launch launch =
        grey_launch(kernels, image->buffer->memory, image->offset, rf_image_stride(image),
                    rf_image_band(image), upload->grey.memory);
    rf_event *copied;
    RF_TRY(backend->launch(device->queue, &launch));
    RF_TRY(backend->event_record(device->queue, &copied));
    const rafter_status status = backend->queue_after(queue, copied);
    backend->event_destroy(copied);
    return status;
}

static rafter_status copy_from_host(rafter_device *device, rf_queue *queue,
                                    const rf_kernels *kernels, rf_upload *upload,
                                    const rafter_image *image) {
    const rf_backend *backend = device->backend;
    const bool is_grey = image->format == RAFTER_GREY;
    const size_t row = row_bytes(image);
    const size_t stride = rf_image_stride(image);
    const size_t room = RF_MIN(row * (size_t)image->height, STAGING_BYTES);
    RF_TRY(rf_host_workspace_fit(device, &upload->staging, room));
    if (!is_grey)
        RF_TRY(rf_workspace_fit(device, &upload->colour, room));

    size_t at = 0;
    for (rf_band band = rf_image_band(image); band.first_row < (uint32_t)image->height;
         band.first_row += band.rows) {
        band.rows = (uint32_t)RF_MIN(rf_divide_up(CHUNK_BYTES, row),
                                     (size_t)image->height - band.first_row);
        const size_t bytes = band.rows * row;
        if (at + bytes > room) {
            RF_TRY(backend->finish(queue));
            at = 0;
        }
        unsigned char *staged = (unsigned char *)upload->staging.pinned.host + at;
        rf_stage_rows(staged, (const char *)image->pixels + band.first_row * stride, stride, row,
                      band.rows);
        if (is_grey) {
            RF_TRY(backend->write(queue, upload->grey.memory, band.first_row * row, staged, bytes));
        } else {
            const rf_launch launch =
                grey_launch(kernels, upload->colour.memory, at, row, band, upload->grey.memory);
            RF_TRY(backend->write(queue, upload->colour.memory, at, staged, bytes));
            RF_TRY(backend->launch(queue, &launch));
        }
        RF_TRY(backend->flush(queue));
        at += bytes;
    }
    return RAFTER_OK;
}

rafter_status rf_upload_image(rafter_device *device, rf_queue *queue, const rf_kernels *kernels,
                              rf_upload *upload, const rafter_image *image) {
    return (image->buffer ? copy_from_buffer : copy_from_host)(device, queue, kernels, upload,
                                                               image);
}

void rf_upload_release(rafter_device *device, rf_upload *upload) {
    rf_workspace_release(device, &upload->grey);
    rf_workspace_release(device, &upload->colour);
    rf_host_workspace_release(device, &upload->staging);
}
