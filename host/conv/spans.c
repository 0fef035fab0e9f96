#include "host/conv/spans.h"

constexpr int WIDEST_STRIP = 80;

static int gait(int side, int stride) {
    return side == 1 ? 1 : stride;
}

/* The places that a line of outputs needs, less those in the padding that the next line's gives;
 * but all of its corners come before the next line's. */
static int line_length(int needed, int before, int inputs, int corners) {
    return RF_MAX(needed - RF_MIN(before, RF_MAX(needed - before - inputs, 0)), corners);
}

int rf_widest_pack(const rf_layer *l) {
    const int width = rf_is_pointwise(l) ? l->in_height * l->in_width : l->in_width;
    if (l->is_nhwc || (l->kernel_width == 1 && l->stride_x > 1))
        return 1;
    return width % 4 == 0 ? 4 : width % 2 == 0 ? 2 : 1;
}

size_t rf_tap_distance(const rf_layer *l, const rf_spans *spans, int tap) {
    return (size_t)(tap / l->kernel_width) * l->dilation_y * spans->pitch +
           (size_t)(tap % l->kernel_width * l->dilation_x + spans->margin - l->pad_x);
}

rf_spans rf_spans_of(const rf_layer *l, int tile_slots, int pack, rf_slot_filling filling) {
    const int gait_y = gait(l->kernel_height, l->stride_y);
    const int gait_x = gait(l->kernel_width, l->stride_x);
    const int strips = l->kernel_height == 1 ? 1 : (int)rf_divide_up(l->out_width, WIDEST_STRIP);
    rf_spans s = {.strip_width =
                      (int)rf_round_up(rf_divide_up(l->out_width, strips), strips > 1 ? pack : 1),
                  .margin = (int)rf_round_up(l->pad_x, pack)};
    s.strips = (int)rf_divide_up(l->out_width, s.strip_width);
    const int rows = (l->out_height - 1) * gait_y + (l->kernel_height - 1) * l->dilation_y + 1;
    const int columns = s.margin - l->pad_x + (s.strip_width - 1) * gait_x +
                        (l->kernel_width - 1) * l->dilation_x + 1;
    s.sheet_rows = l->kernel_height == 1 ? rows
                                         : line_length(rows, l->pad_y, l->in_height,
                                                       (l->out_height - 1) * gait_y + 1);
    s.pitch = (int)rf_round_up(
        l->kernel_width == 1 || s.strips > 1
            ? columns
            : line_length(columns, s.margin, l->in_width, (l->out_width - 1) * gait_x + 1),
        pack);
    s.slot_columns =
        filling == RF_NO_IDLE_SLOTS ? s.strip_width : RF_MAX(s.pitch / gait_x, s.strip_width);
    s.slot_rows = filling == RF_WHOLE_SHEETS ? s.sheet_rows : l->out_height;
    s.slots = (((size_t)l->images * s.strips - 1) * s.slot_rows + l->out_height) * s.slot_columns;
    s.places = (size_t)l->images * s.strips * s.sheet_rows * s.pitch;

    /* Each row and each sheet that a tile can cross adds its gap. */
    const size_t further =
        (filling == RF_WHOLE_SHEETS ? (size_t)tile_slots : RF_MIN((size_t)tile_slots, s.slots)) - 1;
    const size_t row_ends = rf_divide_up(further, s.slot_columns);
    const size_t sheet_ends =
        RF_MIN(rf_divide_up(row_ends, l->out_height), (size_t)l->images * s.strips - 1);
    const long row_gap = (long)gait_y * s.pitch - (long)s.slot_columns * gait_x;
    const long sheet_gap = (s.sheet_rows - (long)s.slot_rows * gait_y) * s.pitch;
    const size_t span = further * gait_x + row_ends * RF_MAX(row_gap, 0) +
                        sheet_ends * RF_MAX(sheet_gap, 0) + rf_tap_distance(l, &s, rf_taps(l) - 1) +
                        pack;
    s.span = rf_round_up(span, filling == RF_WHOLE_SHEETS ? 16 : 4) |
             (l->is_nhwc ? 4 : 0); /* which spreads channels over the banks */
    return s;
}
