#include "host/report/json.h"

#include "host/report/words.h"

#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    char *escaped = value ? nullptr : calloc(4 * strlen(text) + 1, 1);
    if (!escaped)
        return value;
    char *end = escaped;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += snprintf(end, 5, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    value = json_string(escaped);
    free(escaped);
    return value;
}

json_t *device_as_json(size_t index, bool chosen) {
    const rafter_device_info *info = rafter_device_at(index);
    size_t stored;
    size_t shipped;
    rafter_count_tunings(info, &stored, &shipped);
    return json_pack("{s:I, s:o, s:s, s:i, s:s, s:o, s:b, s:i, s:I, s:I, s:I, s:I, s:b, s:I, s:I}",
                     "index", (json_int_t)index, "name", json_text(info->name), "backend",
                     info->backend, "ordinal", info->ordinal, "type", device_type_names[info->type],
                     "driver", json_text(info->driver), "chosen", chosen, "compute_units",
                     info->compute_units, "max_group_size", (json_int_t)info->max_group_size,
                     "local_bytes", (json_int_t)info->local_bytes, "global_bytes",
                     (json_int_t)info->global_bytes, "max_buffer_bytes",
                     (json_int_t)info->max_buffer_bytes, "tuned", stored + shipped > 0,
                     "stored_tunings", (json_int_t)stored, "shipped_tunings", (json_int_t)shipped);
}

static json_t *ceiling_as_json(const rafter_ceiling *ceiling) {
    return json_pack("{s:s, s:s, s:s, s:s, s:f, s:f}", "name", ceiling->lack, "without",
                     ceiling->optimisation, "roof", bound_names[ceiling->roof], "chain",
                     chain_names[ceiling->chain], "height", ceiling->height, "share_of_roof",
                     ceiling->share_of_roof);
}

json_t *roofline_as_json(const rafter_device_info *device, const rafter_roofline *roofline) {
    json_t *ceilings = json_array();
    for (size_t i = 0; i < RAFTER_CEILING_COUNT; i++)
        json_array_append_new(ceilings, ceiling_as_json(&roofline->ceilings[i]));
    return json_pack("{s:o, s:o, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:o}", "device",
                     json_text(device->name), "driver", json_text(device->driver),
                     "global_bandwidth", roofline->global_bandwidth, "read_bandwidth",
                     roofline->read_bandwidth, "cache_bandwidth", roofline->cache_bandwidth,
                     "cache_bytes", roofline->cache_bytes, "local_bandwidth",
                     roofline->local_bandwidth, "f32_rate", roofline->rates[RAFTER_F32], "f64_rate",
                     roofline->rates[RAFTER_F64], "integer_rate", roofline->rates[RAFTER_INTEGER],
                     "launch_seconds", roofline->launch_seconds, "ceilings", ceilings);
}

static json_t *usage_as_json(const rafter_usage *usage) {
    return usage->registers == 0
               ? nullptr
               : json_pack("{s:i, s:i, s:i, s:i}", "registers", usage->registers,
                           "spill_store_bytes", usage->spill_store_bytes, "spill_load_bytes",
                           usage->spill_load_bytes, "stack_bytes", usage->stack_bytes);
}

json_t *explanation_as_json(const rafter_device_info *device, const rafter_explanation *e) {
    return json_pack(
        "{s:o, s:s, s:s, s:s, s:s, s:s, s:o, s:f, s:f, s:i, s:f, s:f, s:s, s:s, s:f, s:f, "
        "s:s, s:f, s:s, s:o?, s:s, s:o?, s:o?}",
        "device", json_text(device->name), "backend", device->backend, "operation", e->operation,
        "problem", e->problem, "configuration", e->choice.configuration, "origin",
        describe_origin(e->choice.origin, false), "source", json_text(e->choice.source), "seconds",
        e->seconds, "predicted_seconds", e->predicted_seconds, "calibration_runs",
        e->calibration_runs, "bytes", e->bytes, "operations", e->operations, "cost",
        standing_names[e->cost], "arithmetic", arithmetic_names[e->arithmetic], "intensity",
        e->operations / e->bytes, "ridge", e->roof_rate / e->roof_bandwidth, "bound",
        is_diagnosed(e) ? bound_names[e->bound] : "unknown", "share_of_roof", e->share_of_roof,
        "busiest", e->busiest, "nearest_ceiling",
        e->nearest_ceiling < 0 ? nullptr
                               : ceiling_as_json(&e->roofline.ceilings[e->nearest_ceiling]),
        "next_step", e->next_step, "next_setting",
        *e->next_setting ? json_pack("{s:s, s:f}", "config", e->next_setting, "predicted_seconds",
                                     e->next_seconds)
                         : nullptr,
        "usage", usage_as_json(&e->usage));
}

json_t *tuning_as_json(const rafter_device_info *device, const rafter_tune_report *report) {
    json_t *outcomes = json_object();
    for (int i = 0; i < RAFTER_OUTCOME_COUNT; i++)
        json_object_set_new(outcomes, rafter_outcome_name((rafter_outcome)i),
                            json_integer(report->outcomes[i]));
    return json_pack(
        "{s:o, s:s, s:o, s:s, s:s, s:i, s:s, s:f, s:f, s:i, s:i, s:b, s:o, s:i, s:i, s:f, s:s}",
        "device", json_text(device->name), "backend", device->backend, "driver",
        json_text(device->driver), "operation", report->operation, "problem", report->problem,
        "kernel_version", report->kernel_version, "configuration", report->configuration, "seconds",
        report->seconds_after, "seconds_before", report->seconds_before, "trials", report->trials,
        "rejected", report->rejected, "stored", report->stored, "outcomes", outcomes,
        "earlier_trials", report->earlier_trials, "ruled_out", report->ruled_out, "share_of_roof",
        report->share_of_roof, "ended", describe_ending(report->ending, false));
}

json_t *spmv_layout_as_json(const rafter_spmv_layout *layout) {
    return json_pack(
        "{s:s, s:s, s:o, s:I, s:I, s:I, s:f, s:f, s:f, s:i}", "configuration",
        layout->choice.configuration, "origin", describe_origin(layout->choice.origin, false),
        "source", json_text(layout->choice.source), "bytes", (json_int_t)layout->bytes,
        "held_bytes", (json_int_t)layout->held_bytes, "peak_bytes", (json_int_t)layout->peak_bytes,
        "imbalance_before", layout->imbalance_before, "imbalance_after", layout->imbalance_after,
        "padding", layout->padding, "launches", layout->launches);
}

static json_t *format_as_json(const rafter_spmv_format *format) {
    if (format->obstacle)
        return json_pack("{s:s, s:s, s:n, s:n, s:n}", "name", format->name, "obstacle",
                         format->obstacle, "configuration", "bytes", "predicted_seconds");
    return json_pack("{s:s, s:n, s:s, s:I, s:f}", "name", format->name, "obstacle", "configuration",
                     format->configuration, "bytes", (json_int_t)format->bytes, "predicted_seconds",
                     format->predicted_seconds);
}

json_t *spmv_explanation_as_json(const rafter_device_info *device,
                                 const rafter_spmv_explanation *e) {
    json_t *formats = json_array();
    for (size_t i = 0; i < e->format_count; i++)
        json_array_append_new(formats, format_as_json(&e->formats[i]));
    json_t *all = explanation_as_json(device, &e->run);
    json_object_update_new(all,
                           json_pack("{s:o, s:f, s:o, s:s?}", "layout",
                                     spmv_layout_as_json(&e->layout), "planning_seconds",
                                     e->planning_seconds, "formats", formats, "advice", e->advice));
    return all;
}

static json_t *sizes_as_json(const size_t sizes[3]) {
    return json_pack("[I, I, I]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

json_t *conv_summary_as_json(const rafter_conv_summary *summary) {
    return json_pack(
        "{s:s, s:s, s:o, s:i, s:I, s:I, s:f, s:I, s:f, s:s}", "configuration",
        summary->choice.configuration, "origin", describe_origin(summary->choice.origin, false),
        "source", json_text(summary->choice.source), "launches", summary->launches, "held_bytes",
        (json_int_t)summary->held_bytes, "multiplications", (json_int_t)summary->multiplications,
        "skipped_share", summary->skipped_share, "loaded_bytes", (json_int_t)summary->loaded_bytes,
        "utilisation", summary->utilisation, "level", rafter_level_name(summary->level));
}

json_t *conv_explanation_as_json(const rafter_device_info *device,
                                 const rafter_conv_explanation *e) {
    json_t *all = explanation_as_json(device, &e->run);
    json_object_set_new(all, "summary", conv_summary_as_json(&e->summary));
    json_object_set_new(all, "free_skip_seconds",
                        e->free_skip_seconds > 0 ? json_real(e->free_skip_seconds) : json_null());
    json_t *ways = json_array();
    for (const rafter_conv_way *way = e->ways; way < e->ways + e->way_count; way++)
        json_array_append_new(
            ways, json_pack("{s:s, s:s, s:I, s:f, s:s, s:f}", "configuration", way->configuration,
                            "storage", way->storage, "weight_bytes", (json_int_t)way->weight_bytes,
                            "predicted_seconds", way->predicted_seconds, "level",
                            rafter_level_name(way->level), "making_seconds", way->making_seconds));
    json_object_set_new(all, "ways", ways);
    json_object_set_new(all, "zero_share", json_real(e->zero_share));
    json_object_set_new(all, "weight_advice", e->advice ? json_string(e->advice) : json_null());
    return all;
}

json_t *setup_as_json(const rafter_kernel *kernel, const rafter_kernel_setup *setup) {
    const rafter_kernel_checks checks = rafter_kernel_describe_checks(kernel);
    return json_pack("{s:o, s:o, s:o, s:I, s:s, s:b}", "flags", json_text(setup->flags),
                     "global_size", sizes_as_json(setup->global_size), "local_size",
                     sizes_as_json(setup->local_size), "shared_bytes",
                     (json_int_t)setup->shared_bytes, "checked_against",
                     !checks.against_default    ? "reference"
                     : checks.against_reference ? "both"
                                                : "default configuration",
                     "checked_at_other_sizes", checks.at_other_sizes);
}
