#include "host/cli/y4m.h"

#include <string.h>

#define MALFORMED(...) RF_FAIL(RAFTER_ERROR_FORMAT, "standard input: " __VA_ARGS__)

constexpr int MAX_LINE = 4096;
constexpr int SCRATCH_BYTES = 2 * (RAFTER_MAX_IMAGE_SIDE + 1);

typedef struct sampling {
    const char *name;
    size_t planes, across, down; /* besides the luma, and how much smaller they are */
} sampling;

static const sampling samplings[] = {{"444alpha", 3, 1, 1}, {"444", 2, 1, 1}, {"422", 2, 2, 1},
                                     {"420", 2, 2, 2},      {"411", 2, 4, 1}, {"mono", 0, 1, 1}};

/* After the sampling may come a depth, as in 420p10 and mono16, or a siting, as in 420paldv. */
static rafter_status set_colour_space(y4m *video, const char *name, const char *range) {
    for (const sampling *s = samplings; s < samplings + RF_COUNT(samplings); s++) {
        if (strncmp(name, s->name, strlen(s->name)) != 0)
            continue;
        const char *rest = name + strlen(s->name);
        const long bits = strtol(rest + (*rest == 'p'), nullptr, 10);
        if (bits != 0 && (bits < 8 || bits > 16))
            break;
        video->bits = bits ? (int)bits : 8;
        video->chroma_bytes = s->planes * rf_divide_up((size_t)video->width, s->across) *
                              rf_divide_up((size_t)video->height, s->down) * (bits > 8 ? 2 : 1);
        /* Unlabelled, colour video has studio range and grey video has not, as FFmpeg has it. */
        video->full_range = range ? strcmp(range, "FULL") == 0 : s->planes == 0;
        return RAFTER_OK;
    }
    return MALFORMED("the Y4M colour space \"%s\" is not known", name);
}

static int parse_side(const char *text) {
    const long side = strtol(text, nullptr, 10);
    return (int)RF_MIN(RF_MAX(side, 0), INT_MAX);
}

static rafter_status read_header(y4m *video) {
    static const char magic[] = "YUV4MPEG2 ";
    static const char range_tag[] = "XCOLORRANGE=";
    char line[MAX_LINE];
    if (!fgets(line, sizeof line, video->stream))
        return MALFORMED("it is empty, where Y4M video was expected");
    if (strncmp(line, magic, strlen(magic)) != 0 || !strchr(line, '\n'))
        return MALFORMED("not Y4M video; convert it with: ffmpeg -i VIDEO -f yuv4mpegpipe -");
    const char *colour_space = "420";
    const char *range = nullptr;
    char *rest = line + strlen(magic);
    for (const char *field; (field = strsep(&rest, " \r\n"));) {
        if (*field == 'W')
            video->width = parse_side(field + 1);
        else if (*field == 'H')
            video->height = parse_side(field + 1);
        else if (*field == 'C')
            colour_space = field + 1;
        else if (strncmp(field, range_tag, strlen(range_tag)) == 0)
            range = field + strlen(range_tag);
    }
    if (video->width == 0 || video->height == 0)
        return MALFORMED("the Y4M header gives no width or no height");
    video->scratch = malloc(SCRATCH_BYTES);
    return video->scratch ? set_colour_space(video, colour_space, range) : RF_OUT_OF_MEMORY();
}

static rafter_status read_bytes(const y4m *video, void *to, size_t bytes) {
    if (fread(to, 1, bytes, video->stream) != bytes)
        return MALFORMED("the video is truncated in frame %zu", video->frames);
    return RAFTER_OK;
}

/* (luma - 16) * 255 / 219, rounded, in the 16-bit arithmetic that compilers vectorise. */
static void expand_range(unsigned char *row, size_t width) {
    for (size_t x = 0; x < width; x++) {
        const uint16_t above_black = (uint16_t)(RF_MIN(RF_MAX(row[x], 16), 235) - 16);
        row[x] = (unsigned char)(above_black + (uint16_t)(above_black * 12 + 36) / 73);
    }
}

static void narrow_row(const y4m *video, unsigned char *row) {
    const int shift = video->bits - 8;
    const int black = video->full_range ? 0 : 16 << shift;
    const int range = video->full_range ? (1 << video->bits) - 1 : 219 << shift;
    for (size_t x = 0; x < (size_t)video->width; x++) {
        const int luma = (video->scratch[2 * x] | video->scratch[2 * x + 1] << 8) - black;
        row[x] = (unsigned char)((RF_MIN(RF_MAX(luma, 0), range) * 255 + range / 2) / range);
    }
}

static rafter_status read_planes(const y4m *video, photo *frame) {
    const size_t width = (size_t)video->width;
    unsigned char *row = (unsigned char *)pixGetData(frame->pix);
    for (int y = 0; y < video->height; y++, row += frame->image.stride) {
        if (video->bits > 8) {
            RF_TRY(read_bytes(video, video->scratch, 2 * width));
            narrow_row(video, row);
            continue;
        }
        RF_TRY(read_bytes(video, row, width));
        if (!video->full_range)
            expand_range(row, width);
    }
    for (size_t done = 0; done < video->chroma_bytes; done += SCRATCH_BYTES)
        RF_TRY(
            read_bytes(video, video->scratch, RF_MIN(video->chroma_bytes - done, SCRATCH_BYTES)));
    return RAFTER_OK;
}

rafter_status read_y4m_frame(y4m *video, photo *frame) {
    if (!video->scratch)
        RF_TRY(read_header(video));
    char line[MAX_LINE];
    if (!fgets(line, sizeof line, video->stream))
        return ferror(video->stream) ? MALFORMED("cannot read frame %zu", video->frames)
                                     : RAFTER_OK;
    if (strncmp(line, "FRAME", strlen("FRAME")) != 0 || !strchr(line, '\n'))
        return MALFORMED("frame %zu does not start with a FRAME line", video->frames);
    RF_TRY(create_photo(video->width, video->height, frame));
    RF_TRY(read_planes(video, frame));
    video->frames++;
    return RAFTER_OK;
}

void close_y4m(y4m *video) {
    free(video->scratch);
}
