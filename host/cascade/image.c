#include "host/cascade/image.h"

#include "platforms/staging.h"

#include <stdlib.h>

/* The device takes one chunk while the host stages the next. An image larger than the staging
 * memory goes through it in turns. */
constexpr int CHUNK_BYTES = 512 << 10;
constexpr int STAGING_BYTES = 8 << 20;

/* Past this, picking a row's pixels out is faster than copying all that lies between them. */
constexpr int MAX_STAGED_PIXEL_BYTES = 8;

/* No sum of such strides overflows. */
static const ptrdiff_t MAX_STRIDE = PTRDIFF_MAX >> 18;

/* OpenCV's weights */
constexpr int RED = 9798;
constexpr int GREEN = 19235;
constexpr int BLUE = 3735;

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

static rafter_layout layout_of(const rafter_image *image) {
    const ptrdiff_t channels = formats[image->format].channels;
    rafter_layout layout = image->layout
                               ? *image->layout
                               : (rafter_layout){(ptrdiff_t)rf_image_stride(image), channels, 1};
    layout.channel = channels > 1 ? layout.channel : 0;
    return layout;
}

/* The bytes that are read of so many rows: from `before` the first pixel on. Alpha is not. */
typedef struct extent {
    size_t before, bytes;
} extent;

static extent extent_of(rafter_layout layout, int width, int rows) {
    const ptrdiff_t reaches[] = {layout.row * (rows - 1), layout.pixel * (width - 1),
                                 layout.channel * 2};
    extent all = {0, 1};
    for (size_t i = 0; i < RF_COUNT(reaches); i++) {
        all.before += (size_t)RF_MAX(-reaches[i], 0);
        all.bytes += (size_t)labs(reaches[i]);
    }
    return all;
}

void rf_gather_rows(const rafter_image *image, size_t first, size_t count, unsigned char *to) {
    const rafter_layout layout = layout_of(image);
    const ptrdiff_t channels = formats[image->format].channels;
    for (size_t y = first; y < first + count; y++, to += row_bytes(image)) {
        const unsigned char *row = (const unsigned char *)image->pixels + (ptrdiff_t)y * layout.row;
        for (ptrdiff_t c = 0; c < RF_MIN(channels, 3); c++)
            for (ptrdiff_t x = 0; x < image->width; x++)
                to[x * channels + c] = row[x * layout.pixel + c * layout.channel];
    }
}

static rafter_status check_buffer(const rafter_device *device, const rafter_image *image) {
    const rafter_buffer *buffer = image->buffer;
    RF_TRY(rf_expect_same_context(device, buffer->device));
    const extent read = extent_of(layout_of(image), image->width, image->height);
    if (image->offset < read.before || image->offset > buffer->bytes ||
        read.bytes > buffer->bytes - (image->offset - read.before))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "a %dx%d image with a stride of %td at offset %zu leaves its buffer of %zu "
                       "bytes",
                       image->width, image->height, layout_of(image).row, image->offset,
                       buffer->bytes);
    return RAFTER_OK;
}

static rafter_status check_strides(const rafter_image *image) {
    if (!image->layout &&
        (rf_image_stride(image) < row_bytes(image) || image->stride > PTRDIFF_MAX))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a stride of %td is less than a row's %zu bytes",
                       (ptrdiff_t)image->stride, row_bytes(image));
    const rafter_layout layout = layout_of(image);
    if (RF_MAX(RF_MAX(layout.row, layout.pixel), layout.channel) > MAX_STRIDE ||
        RF_MIN(RF_MIN(layout.row, layout.pixel), layout.channel) < -MAX_STRIDE)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a stride is past the limit of %td bytes",
                       MAX_STRIDE);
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
    RF_TRY(check_strides(image));
    if (!image->pixels == !image->buffer)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "an image needs either pixels or a buffer");
    return image->buffer ? check_buffer(device, image) : RAFTER_OK;
}

static rf_launch grey_launch(const rf_kernels *kernels, rf_memory *source, size_t offset,
                             rafter_layout layout, rf_band band, rf_memory *grey) {
    rf_launch launch = {
        .kernel = kernels->make_grey, .groups = {band.rows}, .group_size = {kernels->grey_group}};
    const int64_t places[] = {(int64_t)offset, layout.row, layout.pixel, layout.channel};
    RF_PASS(&launch, source);
    for (size_t i = 0; i < RF_COUNT(places); i++)
        RF_PASS(&launch, places[i]);
    RF_PASS(&launch, band);
    RF_PASS(&launch, grey);
    return launch;
}

rafter_status rf_take_from_buffer(const rf_kernels *kernels, const rf_upload *upload,
                                  const rafter_image *image) {
    const rafter_device *device = image->buffer->device;
    const rf_launch launch =
        grey_launch(kernels, image->buffer->memory, image->offset, layout_of(image),
                    rf_image_band(image), upload->grey.memory);
    return device->backend->launch(device->queue, &launch);
}

/* The copy stands between the caller's earlier and later work on the buffer. */
static rafter_status copy_from_buffer(rafter_device *device, rf_queue *queue,
                                      const rf_kernels *kernels, rf_upload *upload,
                                      const rafter_image *image) {
    const rf_backend *backend = device->backend;
    rf_event *copied;
    RF_TRY(rf_take_from_buffer(kernels, upload, image));
    RF_TRY(backend->event_record(image->buffer->device->queue, &copied));
    const rafter_status status = backend->queue_after(queue, copied);
    backend->event_destroy(copied);
    return status;
}

/* How rows lie in the staging memory: as the caller has them or else gathered, with no gaps. */
typedef struct staged_form {
    bool is_gathered;
    rafter_layout layout;
    size_t before; /* of a row's bytes, before its first pixel */
} staged_form;

static staged_form form_of(const rafter_image *image) {
    const rafter_layout given = layout_of(image);
    const extent row = extent_of(given, image->width, 1);
    if (row.bytes <= (size_t)image->width * MAX_STAGED_PIXEL_BYTES)
        return (staged_form){false, {(ptrdiff_t)row.bytes, given.pixel, given.channel}, row.before};
    const rafter_image dense = {image->width, image->height, .format = image->format};
    return (staged_form){true, layout_of(&dense), 0};
}

static void stage(const rafter_image *image, const staged_form *form, rf_band band,
                  unsigned char *to) {
    const ptrdiff_t stride = layout_of(image).row;
    if (form->is_gathered)
        rf_gather_rows(image, band.first_row, band.rows, to);
    else
        rf_stage_rows(to, (const char *)image->pixels + band.first_row * stride - form->before,
                      stride, (size_t)form->layout.row, band.rows);
}

static rafter_status copy_from_host(rafter_device *device, rf_queue *queue,
                                    const rf_kernels *kernels, rf_upload *upload,
                                    const rafter_image *image) {
    const rf_backend *backend = device->backend;
    const staged_form form = form_of(image);
    const bool is_ready = image->format == RAFTER_GREY && form.layout.pixel == 1;
    const size_t row = (size_t)RF_MAX(form.layout.row, 1);
    const size_t room = RF_MIN(row * (size_t)image->height, STAGING_BYTES);
    RF_TRY(rf_host_workspace_fit(device, &upload->staging, room));
    if (!is_ready)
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
        stage(image, &form, band, staged);
        if (is_ready) {
            RF_TRY(backend->write(queue, upload->grey.memory, band.first_row * row, staged, bytes));
        } else {
            const rf_launch launch = grey_launch(kernels, upload->colour.memory, at + form.before,
                                                 form.layout, band, upload->grey.memory);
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
