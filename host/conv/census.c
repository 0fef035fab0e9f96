#include "host/conv/census.h"

#include "cl-kernels/conv/records.h"
#include "host/conv/job.h"

constexpr int RUN_SIZES = 16;

static int band_width(int count) {
    int width = 1;
    while (rf_divide_up(count, width) > RF_CENSUS_BANDS)
        width *= 2;
    return width;
}

/* From some thousands of kernels, spread over all filters and channels. */
static void survey_kernels(const rf_layer *layer, double filled[3]) {
    constexpr int TOP = 07;
    constexpr int LEFT = 0111;
    constexpr int SAMPLE = 4096;
    const size_t kernels = rf_weight_count(layer) / 9;
    const size_t spacing = kernels / SAMPLE | 1;
    size_t counts[3] = {};
    for (size_t i = 0; i < kernels; i += spacing) {
        unsigned bits = 0;
        for (int tap = 0; tap < 9; tap++)
            bits |= (unsigned)(layer->weights[9 * i + tap] != 0) << tap;
        counts[0] += (bits & 1) + (bits >> 2 & 1) + (bits >> 6 & 1) + (bits >> 8);
        counts[1] += !!(bits & TOP) + !!(bits & TOP << 6) + !!(bits & LEFT) + !!(bits & LEFT << 2);
        counts[2] += bits ? 4 : 0;
    }
    for (int part = 0; part < 3; part++)
        filled[part] = (double)counts[part] / (4 * (double)rf_divide_up(kernels, spacing));
}

static uint32_t count_non_zeros(const float *values, size_t count) {
    uint32_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += values[i] != 0;
    return found;
}

static bool has_plain_runs(const float *filter, size_t terms, size_t run) {
    for (size_t first = 0; run > RF_PLAIN_SUM_TERMS && first < terms; first += run)
        if (count_non_zeros(filter + first, RF_MIN(run, terms - first)) > RF_PLAIN_SUM_TERMS)
            return false;
    return true;
}

void rf_take_weight_census(const rf_layer *layer, rf_weight_census *c) {
    const size_t terms = (size_t)rf_terms(layer);
    const size_t taps = (size_t)rf_taps(layer);
    *c = (rf_weight_census){.plain_channels = 1 << RUN_SIZES,
                            .filter_band = band_width(layer->out_channels),
                            .channel_band = band_width(rf_group_channels(layer))};
    const size_t band_terms = c->channel_band * taps;
    for (int f = 0; f < layer->out_channels; f++) {
        const float *filter = layer->weights + f * terms;
        uint32_t *row = c->before[f / c->filter_band + 1];
        uint32_t count = 0;
        for (size_t band = 0; band < RF_CENSUS_BANDS; band++) {
            const size_t first = RF_MIN(band * band_terms, terms);
            count += count_non_zeros(filter + first, RF_MIN(band_terms, terms - first));
            row[band + 1] += count;
        }
        c->non_zeros += count;
        while (count > RF_PLAIN_SUM_TERMS &&
               !has_plain_runs(filter, terms, c->plain_channels * taps))
            c->plain_channels /= 2;
    }
    for (int row = 1; row <= RF_CENSUS_BANDS; row++)
        for (int band = 1; band <= RF_CENSUS_BANDS; band++)
            c->before[row][band] += c->before[row - 1][band];
    if (layer->kernel_height == 3 && layer->kernel_width == 3)
        survey_kernels(layer, c->filled);
}

size_t rf_most_in_tile(const rf_weight_census *c, const rf_layer *layer, int filters,
                       int channels) {
    const size_t high = (size_t)RF_MAX(filters, c->filter_band);
    const size_t wide = (size_t)RF_MAX(channels, c->channel_band);
    uint32_t most = 0;
    for (size_t filter = 0; filter < (size_t)layer->out_channels; filter += high) {
        const uint32_t *top = c->before[filter / c->filter_band];
        const uint32_t *end =
            c->before[RF_MIN(rf_divide_up(filter + high, c->filter_band), RF_CENSUS_BANDS)];
        for (size_t left = 0; left * c->channel_band < (size_t)rf_group_channels(layer);
             left += wide / c->channel_band) {
            const size_t right = RF_MIN(left + wide / c->channel_band, RF_CENSUS_BANDS);
            most = RF_MAX(most, end[right] - end[left] - top[right] + top[left]);
        }
    }
    return RF_MIN(most, (size_t)filters * channels * rf_taps(layer));
}
