/* Where a layer's weights are not zero, in a size that does not grow with the layer. */
#ifndef RF_CONV_CENSUS_H
#define RF_CONV_CENSUS_H

#include <stddef.h>
#include <stdint.h>

typedef struct rf_layer rf_layer;

constexpr int RF_CENSUS_BANDS = 64;

typedef struct rf_weight_census {
    size_t non_zeros;
    /* Of 3x3 kernels, the share that are not all zero: in a corner, along a side, and as a whole.
     * Each point of Winograd's transform depends on one such part. */
    double filled[3];
    /* The largest power of two such that no filter has over RF_PLAIN_SUM_TERMS in an aligned run of
     * so many channels; 0 if one kernel has. */
    int plain_channels;
    /* Filters and channels come in bands, whose widths are powers of two. */
    int filter_band, channel_band;
    uint32_t before[RF_CENSUS_BANDS + 1][RF_CENSUS_BANDS + 1]; /* in all bands before these two */
} rf_weight_census;

void rf_take_weight_census(const rf_layer *layer, rf_weight_census *census);

/* A bound on the non-zeros in any tile, where tiles of these powers of two cover the weights. */
size_t rf_most_in_tile(const rf_weight_census *census, const rf_layer *layer, int filters,
                       int channels);

#endif
