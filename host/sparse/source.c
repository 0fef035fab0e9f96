#include "host/sparse/source.h"

#include "host/sparse/algorithms.h"
#include "platforms/program.h"

static const char *const files[][5] = {
    [RF_BY_ROWS] = {"sparse/rows.cl"},
    [RF_BY_PATH] = {"sparse/path.cl"},
    [RF_BY_DENSE_ROWS] = {"sparse/dense_rows.cl"},
    [RF_BY_MERGED] = {"sparse/slices.cl", "sparse/batch.cl", "sparse/merged.cl"},
    [RF_BY_SIMD] = {"lanes.cl", "masks.cl", "sparse/slices.cl", "sparse/simd.cl"},
    [RF_BY_DENSE] = {"sparse/slices.cl", "sparse/batch.cl", "sparse/dense.cl"},
};

static void define_macros(FILE *out, const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_macro macros[] = {{"IS_MERGED", rf_is_merged(scheme)},
                               {"GROUP", scheme->group},
                               {"TEAM", scheme->team},
                               {"RUN", scheme->run},
                               {"SPREAD", scheme->spread},
                               {"REPEAT", scheme->repeat},
                               {"DEPTH", rf_is_merged(scheme) ? 0 : scheme->depth},
                               {"COLUMNS", scheme->savings.columns},
                               {"VALUES", scheme->savings.values},
                               {"BLOCK", scheme->savings.block},
                               {"HOT", scheme->savings.hot},
                               {"TILE", rf_tile(scheme)},
                               {"HEIGHT", rf_height(scheme)},
                               {"LANES", scheme->lanes},
                               {"WIDTH", scheme->width},
                               {"BATCH", scheme->batch},
                               {"AHEAD", scheme->ahead},
                               {"VALUES_CHANGE", job->values_change},
                               {"PERSISTENT", scheme->persistent > 0},
                               {"EVEN", scheme->even},
                               {"SPLITS", rf_splits_rows(job, scheme)},
                               {"IS_DEEP", scheme->depth > RF_PLAIN_TERMS},
                               {"OVERLAP", scheme->overlap},
                               {"STREAM", scheme->stream},
                               {"PARTIALS_TEAM", rf_partials_team(scheme)}};
    rf_define_macros(out, macros, RF_COUNT(macros));
}

rafter_status rf_write_product_source(const rf_problem *problem,
                                      const rf_configuration *configuration, rf_source *source) {
    const rf_sparse_job *job = problem->subject;
    const rf_scheme scheme = rf_scheme_of(configuration);
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    define_macros(draft.out, job, &scheme);
    rf_include_reals(draft.out, problem->device, job->matrix.type);
    rf_include_kernel(draft.out, "overlap.cl");
    rf_include_kernel(draft.out, "teams.cl");
    rf_include_kernel(draft.out, "sparse/records.h");
    rf_include_kernel(draft.out, "sparse/operands.cl");
    for (const char *const *file = files[scheme.method]; *file; file++)
        rf_include_kernel(draft.out, *file);
    RF_TRY(rf_draft_close(&draft));
    *source = (rf_source){.text = draft.text, .max_registers = scheme.registers};
    return RAFTER_OK;
}
