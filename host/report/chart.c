/* Both axes are logarithmic. Labels stand beside the chart, so that they stay apart however close
 * their lines are. */
#include "host/report/chart.h"

#include "base/file.h"
#include "host/report/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int WIDTH = 1000;
constexpr int HEIGHT = 560;
constexpr int LEFT = 72;
constexpr int RIGHT = 716;
constexpr int TOP = 62;
constexpr int BOTTOM = 500;
constexpr int LINE = 16;

typedef struct style {
    const char *name, *colour, *dashes;
    double width;
} style;

/* Okabe and Ito's colours, and dashes that tell the chains apart in grey too. */
static const style ROOF = {"roof", "#000", "none", 2.4};
static const style OTHER_ROOF = {"other roofs", "#777", "none", 1.1};
static const style CHAINS[] = {
    [RAFTER_THRESHOLD_CHAIN] = {"threshold chain", "#0072b2", "7 3", 1.2},
    [RAFTER_TRADE_OFF_CHAIN] = {"trade-off chain", "#d55e00", "2 2.5", 1.4}};
#define MARK_COLOUR "#009e73"

typedef struct line {
    const style *style;
    const char *name;
    double height; /* a bandwidth or a rate */
    const char *unit;
    bool stands_out;
} line;

typedef struct line_list {
    line items[RAFTER_CEILING_COUNT + 3];
    size_t count;
} line_list;

typedef struct chart {
    FILE *out;
    double bandwidth, rate;          /* the roofs */
    double left, right, bottom, top; /* the ends of the axes */
    line_list slopes, flats;
} chart;

static double x_of(const chart *c, double intensity) {
    return LEFT + (RIGHT - LEFT) * log(intensity / c->left) / log(c->right / c->left);
}

static double y_of(const chart *c, double rate) {
    return BOTTOM - (BOTTOM - TOP) * log(rate / c->bottom) / log(c->top / c->bottom);
}

/* All but printable ASCII is replaced, which keeps the file well-formed whatever a driver says. */
static void write_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text >= ' ' && *text <= '~' ? *text : '?', out);
    }
}

static void stroke(const chart *c, const style *s, double boldness, double x1, double y1, double x2,
                   double y2) {
    fprintf(
        c->out,
        "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-width='%.1f' stroke-dasharray='%s'/>\n",
        x1, y1, x2, y2, s->colour, s->width * boldness, s->dashes);
}

static void draw_axes(const chart *c, const char *unit) {
    static const style grid = {"", "#e6e6e6", "none", 0.8};
    const int step = c->right / c->left > 0x1p15 ? 4 : 2;
    for (int power = ilogb(c->left); power <= ilogb(c->right); power += step) {
        const double x = x_of(c, ldexp(1, power));
        stroke(c, &grid, 1, x, TOP, x, BOTTOM);
        fprintf(c->out, "<text x='%.1f' y='%d' text-anchor='middle'>%s%.0f</text>\n", x,
                BOTTOM + 18, power < 0 ? "1/" : "", ldexp(1, abs(power)));
    }
    for (long power = lround(log10(c->bottom)); power <= lround(floor(log10(c->top))); power++) {
        const double y = y_of(c, pow(10, (double)power));
        stroke(c, &grid, 1, LEFT, y, RIGHT, y);
        fprintf(c->out, "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n", LEFT - 7, y + 4,
                pow(10, (double)power - 9));
    }
    fprintf(c->out, "<rect x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#333'/>\n",
            LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP);
    fprintf(c->out,
            "<text x='%d' y='%d' text-anchor='middle' font-size='14'>Arithmetic intensity "
            "(operations a byte)</text>\n",
            (LEFT + RIGHT) / 2, BOTTOM + 44);
    fprintf(c->out,
            "<text transform='translate(18 %d) rotate(-90)' text-anchor='middle' "
            "font-size='14'>Performance (G%s)</text>\n",
            (TOP + BOTTOM) / 2, unit);
}

static int from_highest(const void *one, const void *other) {
    const line *a = one;
    const line *b = other;
    return a->height != b->height ? (a->height < b->height) - (a->height > b->height)
                                  : (b->style == &ROOF) - (a->style == &ROOF);
}

static void write_label(const chart *c, const line *l, double y) {
    fprintf(c->out,
            "<g fill='%s' font-weight='%s'><text x='%d' y='%.1f'>%s</text><text x='%d' y='%.1f' "
            "text-anchor='end'>%s</text></g>\n",
            l->style->colour, l->stands_out ? "bold" : "normal", RIGHT + 30, y + 4, l->name,
            WIDTH - 8, y + 4, in_units(l->height, l->unit).text);
}

/* Returns where its labels end. */
static double draw_flats(chart *c) {
    qsort(c->flats.items, c->flats.count, sizeof(line), from_highest);
    const double last_y = BOTTOM + 2 * LINE - (double)(c->slopes.count + 1) * LINE;
    double label_y = TOP - LINE;
    for (const line *l = c->flats.items; l < c->flats.items + c->flats.count; l++) {
        const double y = y_of(c, l->height);
        stroke(c, l->style, l->stands_out && l->style != &ROOF ? 1.8 : 1,
               x_of(c, fmax(c->left, l->height / c->bandwidth)), y, RIGHT, y);
        label_y = fmax(label_y + LINE,
                       fmin(y, last_y - (double)(c->flats.items + c->flats.count - 1 - l) * LINE));
        stroke(c, &(style){"", l->style->colour, "none", 0.6}, 1, RIGHT, y, RIGHT + 26, label_y);
        write_label(c, l, label_y);
    }
    return label_y;
}

/* Each slope has a letter, at a place of its own along it, and a key beside the chart. */
static void draw_slopes(chart *c, double label_y) {
    qsort(c->slopes.items, c->slopes.count, sizeof(line), from_highest);
    for (const line *l = c->slopes.items; l < c->slopes.items + c->slopes.count; l++) {
        const double start = fmax(c->left, c->bottom / l->height);
        stroke(c, l->style, l->stands_out && l->style != &ROOF ? 1.8 : 1, x_of(c, start),
               y_of(c, start * l->height), x_of(c, c->rate / l->height), y_of(c, c->rate));
    }
    for (size_t i = 0; i < c->slopes.count; i++) {
        const line *l = &c->slopes.items[i];
        const double along = c->left * pow(c->right / c->left, 0.03 + 0.036 * (double)i);
        const double intensity = fmax(along, 1.5 * c->bottom / l->height);
        const double places[2][2] = {{x_of(c, intensity), y_of(c, intensity * l->height)},
                                     {RIGHT + 18, label_y + (double)i * LINE}};
        for (int k = 0; k < 2; k++)
            fprintf(c->out,
                    "<g transform='translate(%.1f %.1f)'><circle r='6.5' fill='#fff' "
                    "stroke='%s'/><text y='3.4' font-size='10' text-anchor='middle' "
                    "fill='%s'>%c</text></g>\n",
                    places[k][0], places[k][1], l->style->colour, l->style->colour,
                    (char)('a' + i));
        write_label(c, l, places[1][1]);
    }
}

static void draw_legend(const chart *c) {
    const style *const styles[] = {&ROOF, &OTHER_ROOF, &CHAINS[0], &CHAINS[1]};
    for (int i = 0; i < (int)RF_COUNT(styles); i++) {
        const int y = TOP + (i + 1) * LINE;
        stroke(c, styles[i], 1, LEFT + 10, y, LEFT + 42, y);
        fprintf(c->out, "<text x='%d' y='%d'>%s</text>\n", LEFT + 50, y + 4, styles[i]->name);
    }
}

/* A kernel with no arithmetic stands at the left edge, at its bandwidth. */
static double intensity_of(const rafter_explanation *kernel) {
    return fmin(fmax(kernel->operations / kernel->bytes, 1.0 / 32), 0x1p20);
}

static double rate_of(const rafter_explanation *kernel) {
    return kernel->share_of_roof *
           fmin(kernel->roof_rate, intensity_of(kernel) * kernel->roof_bandwidth);
}

static void draw_kernel(const chart *c, const rafter_explanation *kernel) {
    const double x = x_of(c, intensity_of(kernel));
    const double y = y_of(c, rate_of(kernel));
    const int side = x > (LEFT + RIGHT) / 2.0 ? -1 : 1;
    const double label_y = BOTTOM - 2.2 * LINE;
    stroke(c, &(style){"", MARK_COLOUR, "none", 0.9}, 1, x,
           fmin(y, y_of(c, rate_of(kernel) / kernel->share_of_roof)), x, BOTTOM);
    fprintf(c->out,
            "<circle cx='%.1f' cy='%.1f' r='6' fill='" MARK_COLOUR
            "' stroke='#fff' stroke-width='1.5'/>\n",
            x, y);
    fprintf(c->out,
            "<g transform='translate(%.1f %.1f)' text-anchor='%s' fill='#00694c' stroke='#fff' "
            "stroke-width='3' paint-order='stroke'><text font-weight='bold'>",
            x + 8 * side, label_y, side < 0 ? "end" : "start");
    const char *colon = strchr(kernel->operation, ':');
    write_text(c->out, colon ? colon + 1 : kernel->operation);
    fprintf(c->out, ", %s</text><text y='%d'>%.0f%% of the roof%s</text></g>\n",
            in_units(kernel->seconds, "s").text, LINE, 100 * kernel->share_of_roof,
            kernel->operations / kernel->bytes < intensity_of(kernel)
                ? "; its intensity lies further left"
                : "");
}

static void add(line_list *list, line l) {
    if (l.height > 0)
        list->items[list->count++] = l;
}

static void collect_lines(chart *c, const rafter_roofline *roofline,
                          const rafter_explanation *kernel) {
    const rafter_arithmetic arithmetic = kernel ? kernel->arithmetic : RAFTER_F32;
    const bool is_cached = kernel && kernel->fits_in_cache;
    c->bandwidth = kernel ? kernel->roof_bandwidth : roofline->global_bandwidth;
    c->rate = kernel ? kernel->roof_rate : roofline->rates[RAFTER_F32];
    add(&c->slopes,
        (line){&ROOF, is_cached ? "cache" : "global memory", c->bandwidth, "B/s", true});
    add(&c->slopes,
        (line){&OTHER_ROOF, is_cached ? "global memory" : "cache",
               is_cached ? roofline->global_bandwidth : roofline->cache_bandwidth, "B/s", false});
    add(&c->slopes, (line){&OTHER_ROOF, "local memory", roofline->local_bandwidth, "B/s", false});
    for (int i = 0; i <= RAFTER_INTEGER; i++) {
        const bool is_own = i == (int)arithmetic;
        add(&c->flats, (line){is_own ? &ROOF : &OTHER_ROOF, arithmetic_names[i], roofline->rates[i],
                              rate_units[i], is_own});
    }
    for (int i = 0; i < RAFTER_CEILING_COUNT; i++) {
        const rafter_ceiling *ceiling = &roofline->ceilings[i];
        const bool slopes = ceiling->roof == RAFTER_MEMORY_BOUND;
        if (ceiling->share_of_roof < 0.95) /* the others would lie on the roof */
            add(slopes ? &c->slopes : &c->flats,
                (line){&CHAINS[ceiling->chain], ceiling->lack, ceiling->height,
                       slopes ? "B/s" : "FLOP/s", kernel && kernel->nearest_ceiling == i});
    }
}

static void fit_axes(chart *c, const rafter_explanation *kernel) {
    double lowest_slope = c->bandwidth;
    double lowest = c->bandwidth / 16;
    double highest = c->rate;
    for (size_t i = 0; i < c->slopes.count; i++)
        lowest_slope = fmin(lowest_slope, c->slopes.items[i].height);
    for (size_t i = 0; i < c->flats.count; i++) {
        lowest = fmin(lowest, c->flats.items[i].height);
        highest = fmax(highest, c->flats.items[i].height);
    }
    const double furthest = fmax(highest / lowest_slope, kernel ? intensity_of(kernel) : 0);
    c->left = kernel && intensity_of(kernel) < 0.125 ? 1.0 / 64 : 1.0 / 16;
    c->right = c->left * pow(4, ceil(log2(2 * furthest / c->left) / 2));
    c->bottom = pow(10, floor(log10(kernel ? fmin(lowest, rate_of(kernel) / 4) : lowest)));
    c->top = highest * pow(highest / c->bottom, 0.22); /* room for the legend */
}

static void draw_roofline(FILE *out, const char *device, const rafter_roofline *roofline,
                          const rafter_explanation *kernel) {
    chart c = {.out = out};
    collect_lines(&c, roofline, kernel);
    fit_axes(&c, kernel);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' height='%d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n<text x='%d' y='28' font-size='17' "
            "font-weight='bold'>Roofline of ",
            WIDTH, HEIGHT, WIDTH, HEIGHT, LEFT);
    write_text(out, device);
    fprintf(out, "</text>\n<text x='%d' y='48' fill='#555'>", LEFT);
    write_text(out, kernel ? kernel->problem
                           : "Each ceiling is measured with one optimisation left out; those that "
                             "cost nothing here are not drawn");
    fputs("</text>\n", out);
    draw_axes(&c, rate_units[kernel ? kernel->arithmetic : RAFTER_F32]);
    draw_slopes(&c, draw_flats(&c) + 2 * LINE);
    draw_legend(&c);
    if (kernel)
        draw_kernel(&c, kernel);
    fputs("</svg>\n", out);
}

rafter_status save_roofline(const char *path, const char *device, const rafter_roofline *roofline,
                            const rafter_explanation *kernel) {
    if (!path)
        return RAFTER_OK;
    rf_draft file;
    RF_TRY(rf_draft_open(&file));
    draw_roofline(file.out, device, roofline, kernel && is_diagnosed(kernel) ? kernel : nullptr);
    return rf_draft_publish(&file, path);
}
