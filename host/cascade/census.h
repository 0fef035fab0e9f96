/* How deep the windows of some images get into a cascade: what a scan's cost is counted from. */
#ifndef RF_CENSUS_H
#define RF_CENSUS_H

#include "host/cascade/pyramid.h"
#include "host/cascade/reference.h"

/* Later stages are counted with the last of these. */
constexpr int RF_CENSUS_STAGES = 64;
constexpr int RF_CROWD_CLASSES = 17;
constexpr int RF_RUN_WIDTHS = 6;
constexpr int RF_MAX_TILINGS = 48;

/* Tiles in which between 2^k and 2^(k+1) windows enter a stage. */
typedef struct rf_crowd {
    double tiles, windows;
} rf_crowd;

typedef struct rf_tiling {
    int span, rows;
    double tiles, table_rows; /* of all tiles */
    rf_crowd crowds[RF_CENSUS_STAGES][RF_CROWD_CLASSES];
} rf_tiling;

/* Starts zeroed, with the window and the survey's flag set. */
typedef struct rf_census {
    rafter_size window;
    size_t images;
    double pixels;
    RF_ARRAY(rf_level) levels; /* of all images */
    rf_survey survey;
    /* For each stage, the runs of 2^k neighbouring windows in which any enters it. */
    double runs[RF_CENSUS_STAGES][RF_RUN_WIDTHS];
    rf_tiling *tilings; /* worked out when first asked for */
} rf_census;

/* Runs the reference on the image, and appends its raw boxes. */
rafter_status rf_census_add(rf_census *census, const rafter_cascade *cascade,
                            const rafter_image *image, const rafter_detect_options *options,
                            rf_box_list *boxes);
void rf_census_release(rf_census *census);

const rf_tiling *rf_census_tiling(const rf_census *census, int span, int rows);

#endif
