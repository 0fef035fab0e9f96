/* Results as JSON: the command's --json, and the Python package's dictionaries. */
#ifndef RF_REPORT_JSON_H
#define RF_REPORT_JSON_H

#include <jansson.h>
#include <rafter/rafter.h>

/* A JSON string, also of a file name that is not UTF-8, whose other bytes become \xNN. */
json_t *json_text(const char *text);

json_t *device_as_json(size_t index, bool chosen);
json_t *roofline_as_json(const rafter_device_info *device, const rafter_roofline *roofline);
json_t *explanation_as_json(const rafter_device_info *device, const rafter_explanation *e);
json_t *tuning_as_json(const rafter_device_info *device, const rafter_tune_report *report);

json_t *spmv_layout_as_json(const rafter_spmv_layout *layout);

/* The members of explanation_as_json, and "layout", "planning_seconds", "formats" and "advice". */
json_t *spmv_explanation_as_json(const rafter_device_info *device,
                                 const rafter_spmv_explanation *e);

json_t *conv_summary_as_json(const rafter_conv_summary *summary);

/* The members of explanation_as_json, and "summary" and "free_skip_seconds". */
json_t *conv_explanation_as_json(const rafter_device_info *device,
                                 const rafter_conv_explanation *e);

/* What a user's kernel adds to its tuning or its explanation. */
json_t *setup_as_json(const rafter_kernel *kernel, const rafter_kernel_setup *setup);

#endif
