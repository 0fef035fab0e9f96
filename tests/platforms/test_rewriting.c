/* Rewriting PTX and patching cubins, on what NVIDIA's compilers give. It needs no GPU. */
#include "cl-kernels/markers.h"
#include "host/conv/algorithms.h"
#include "host/conv/source.h"
#include "platforms/cuda/compile.h"
#include "platforms/cuda/cubin.h"
#include "platforms/cuda/ptx.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/program.h"
#include "platforms/unit.h"
#include "tests/support/convolutions.h"
#include "tests/support/machine.h"
#include "tuner/planner.h"

#include <math.h>

constexpr int FILTERS = 32;
constexpr int CHANNELS = 16;
constexpr int WEIGHTS = FILTERS * CHANNELS * 9;

static float weights[WEIGHTS];
static uint32_t uses[WEIGHTS];
static rf_cubin_map map;

/* It lasts until the test ends. */
static void *copy_of(const void *data, size_t bytes) {
    return memcpy(random_floats(bytes / sizeof(float) + 1, 1), data, bytes);
}

/* Frees the source's text. */
static rf_cuda_binary build(rf_source source) {
    rf_draft packed;
    EXPECT_OK(rf_draft_open(&packed));
    EXPECT_OK(rf_cuda_compile(&source, RF_PATCHED_CAPABILITY, packed.out));
    EXPECT_OK(rf_draft_close(&packed));
    const rf_cuda_binary binary = rf_cuda_unpack(copy_of(packed.text, packed.length));
    free(packed.text);
    free(source.text);
    return binary;
}

static const char *layer_template(void) {
    rafter_device gpu = {.info = {.type = RAFTER_DEVICE_GPU,
                                  .compute_units = 132,
                                  .max_group_size = 1024,
                                  .local_bytes = 227 << 10},
                         .unit = rf_nvidia_unit(RF_PATCHED_CAPABILITY),
                         .backend = &rf_cuda_backend};
    memcpy(weights, random_floats(WEIGHTS, 0.8), sizeof weights);
    const rafter_convolution c = {{8, CHANNELS, 16, 16},
                                  .layer = {{FILTERS, CHANNELS, 3, 3}, .weights = weights}};
    rf_conv_job job;
    rf_chosen chosen;
    rf_source source;
    EXPECT_OK(rf_conv_job_make(&c, nullptr, &job));
    const rf_problem problem = rf_conv_problem(&gpu, &job);
    EXPECT_OK(rf_choose(
        &problem,
        "algorithm=constants filters=32 pixels=1 down=1 across=128 split=1 depth=4 stages=2",
        &chosen));
    const rf_conv_scheme scheme = rf_conv_scheme_of(&chosen.configuration);
    EXPECT_OK(rf_write_conv_kernels(&problem, &scheme, nullptr, &source));
    source.stops_at_ptx = true;
    return build(source).code;
}

static const char *kernel_template(const char *body) {
    rf_draft text;
    EXPECT_OK(rf_draft_open(&text));
    fputs("#define RF_HAS_MARKERS\n", text.out);
    rf_include_kernel(text.out, "markers.h");
    rf_include_kernel(text.out, "terms.cl");
    fprintf(
        text.out,
        "__global__ void k(float *x, int n) { float s = x[threadIdx.x]; %s x[threadIdx.x] = s; }",
        body);
    EXPECT_OK(rf_draft_close(&text));
    return build((rf_source){text.text, RF_CUDA_CPP, .stops_at_ptx = true}).code;
}

/* With the values, or else with markers. */
static rafter_status rewrite(const char *template, const float *values, char **ptx) {
    rf_draft draft;
    EXPECT_OK(rf_draft_open(&draft));
    const rafter_status status = values ? rf_ptx_specialise(template, values, WEIGHTS, draft.out)
                                        : rf_ptx_mark(template, uses, WEIGHTS, draft.out);
    EXPECT_OK(rf_draft_close(&draft));
    *ptx = copy_of(draft.text, draft.length + 1);
    free(draft.text);
    return status;
}

static rf_cuda_binary assemble(const char *template, const float *values) {
    char *ptx;
    EXPECT_OK(rewrite(template, values, &ptx));
    return build((rf_source){strdup(ptx), .language = RF_PTX});
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    while ((text = strstr(text, word)) && text++)
        count++;
    return count;
}

static size_t count_non_zeros(const float *values) {
    size_t count = 0;
    for (size_t i = 0; i < WEIGHTS; i++)
        count += values[i] != 0;
    return count;
}

/* Other values, in a part of the template's pattern. */
static float *thinned(double zeros) {
    float *values = random_floats(WEIGHTS, zeros);
    for (size_t i = 0; i < WEIGHTS; i++)
        values[i] = weights[i] != 0 ? values[i] : 0;
    return values;
}

/* PTX */

START_TEST(zero_terms_go_with_their_loads) {
    const char *template = layer_template();
    const float *values = thinned(0.9);
    char *ptx;
    EXPECT_OK(rewrite(template, values, &ptx));
    ck_assert_uint_eq(occurrences(ptx, "fma.rn"), count_non_zeros(values));
    const size_t terms_gone = count_non_zeros(weights) - count_non_zeros(values);
    const size_t bytes_gone =
        assemble(template, weights).code_bytes - assemble(template, values).code_bytes;
    ck_assert_uint_gt(bytes_gone / sizeof(rf_instruction), terms_gone + CHANNELS * 9 / 4);
}
END_TEST

START_TEST(odd_values_keep_their_bits) {
    const uint32_t bits[] = {0x7fc00001, 0xff800000, 1, RF_MARKER(0), 0x80000000};
    memcpy(weights, bits, sizeof bits);
    char *ptx;
    EXPECT_OK(rewrite(
        kernel_template(
            "_Pragma(\"unroll\") for (int i = 0; i < 5; i++) RAFTER_ADD_TERM(s, w, i, x[n + i]);"),
        weights, &ptx));
    ck_assert_uint_eq(occurrences(ptx, "fma.rn"), 4);
    const char *at = ptx;
    for (const char *const *word =
             (const char *const[]){"0f7FC00001", "0fFF800000", "0f00000001", "0f2D000001", nullptr};
         *word; word++)
        ck_assert_ptr_nonnull(at = strstr(at, *word));
}
END_TEST

START_TEST(index_that_varies_is_refused) {
    static const char *const bodies[] = {
        "RAFTER_ADD_TERM(s, w, n, x[9]);", "RAFTER_ADD_TERM(s, w, n ? 1 : 2, x[9]);",
        "_Pragma(\"unroll 1\") for (int i = 0; i < 9; i++) RAFTER_ADD_TERM(s, w, i, x[i]);",
        "RAFTER_ADD_TERM(s, w, 99999, x[9]);"};
    char *ptx;
    EXPECT_ERROR(rewrite(kernel_template(bodies[_i]), weights, &ptx), RAFTER_ERROR_UNSUPPORTED,
                 "the index of a constant");
}
END_TEST

/* Cubins */

START_TEST(folded_and_duplicated_markers_are_noticed) {
    static const char *const cases[][2] = {
        {"RAFTER_ADD_TERM(s, w, 3, 2.0f);", "folded the marker of constant 3"},
        {"RAFTER_ADD_TERM(s, w, 3, x[n]); s = fmaf(s, __uint_as_float(RF_MARKER(3)), x[1]);",
         "duplicated the marker of constant 3"}};
    const rf_cuda_binary binary = assemble(kernel_template(cases[_i][0]), nullptr);
    EXPECT_ERROR(rf_cubin_map_make(&map, binary.code, uses, WEIGHTS), RAFTER_ERROR_UNSUPPORTED,
                 cases[_i][1]);
    rf_cubin_map_release(&map);
}
END_TEST

/* As nvdisasm 13 lists them. The first is a BRA at 0x3160, to 0x11dc0. */
START_TEST(fields_are_those_of_the_listings) {
    static const union {
        uint64_t words[2];
        rf_instruction as;
    } forward = {{0x000000ec00147947, 0x000fec0003800000}},
      backward = {{0xfffffffc00988947, 0x000fea000383ffff}},  /* at 0x350, to 0x1c0 */
        meeting = {{0x0000033000007945, 0x000fec0003800000}}, /* BSSY at 0x30, to 0x370 */
        term = {{0x3d8854e135157823, 0x042fe2000000003a}};    /* FFMA R21, R53.reuse, 0.0666, R58 */
    const rf_instruction jump = rf_jump_over((0x11dc0 - 0x3170) / 16);
    ck_assert_mem_eq(&jump, &forward.as, sizeof jump);
    ck_assert_int_eq(rf_branch_distance(&backward.as), (0x1c0 - 0x360) / 16);
    ck_assert_int_eq(rf_branch_distance(&meeting.as), (0x370 - 0x40) / 16);
    ck_assert(rf_is_term(&term.as) && term.as.target == 21 && term.as.a == 53 && term.as.c == 58);
    ck_assert(term.as.reuse == 1 && term.as.waits == 2 && term.as.stall == 1);
}
END_TEST

/* Against the template with the values written in, and nothing removed. */
static void compare_stretch(const rf_stretch *s, const char *template, const char *patched,
                            const float *values, machine *whole, machine *shortened) {
    rf_instruction *code = copy_of(template + s->offset, s->count * sizeof *code);
    for (rf_instruction *i = code; i < code + s->count; i++)
        if (rf_is_term(i))
            memcpy(&i->immediate, &values[i->immediate - RF_MARKER(0)], sizeof(float));
    const machine expected = run_stretch(code, s->count);
    const machine got = run_stretch((const rf_instruction *)(patched + s->offset), s->count);
    for (size_t r = 0; r < RF_COUNT(got.registers); r++)
        ck_assert_float_eq(got.registers[r], expected.registers[r]);
    whole->terms += expected.terms;
    whole->loads += expected.loads;
    shortened->terms += got.terms;
    shortened->loads += got.loads;
}

START_TEST(patched_code_computes_the_same_without_races) {
    const rf_cuda_binary template = assemble(layer_template(), nullptr);
    EXPECT_OK(rf_cubin_map_make(&map, template.code, uses, WEIGHTS));
    for (int percent = 0; percent <= 100; percent += 5) {
        const float *values = thinned(percent / 100.0);
        char *patched = copy_of(template.code, template.code_bytes);
        rf_cubin_patch(&map, patched, values);
        machine whole = {};
        machine shortened = {};
        for (const rf_stretch *s = map.stretches.items;
             s < map.stretches.items + map.stretches.count; s++) {
            compare_stretch(s, template.code, patched, values, &whole, &shortened);
            memcpy(patched + s->offset, template.code + s->offset,
                   s->count * sizeof(rf_instruction));
        }
        ck_assert_mem_eq(patched, template.code, template.code_bytes);
        ck_assert_uint_eq(whole.terms, count_non_zeros(weights));
        /* A sum's first term in each unit goes to another register, and stays. */
        ck_assert_uint_le(shortened.terms, count_non_zeros(values) + whole.terms / 6);
        if (percent >= 90)
            ck_assert_uint_lt(shortened.loads, whole.loads * 3 / 4);
    }
    rf_cubin_map_release(&map);
}
END_TEST

void add_tests(Suite *suite) {
    if (!rf_nvrtc_load(99) || !rf_nvjitlink_load())
        return;
    TCase *tests = add_case(suite, "rewriting");
    tcase_add_test(tests, zero_terms_go_with_their_loads);
    tcase_add_test(tests, odd_values_keep_their_bits);
    tcase_add_loop_test(tests, index_that_varies_is_refused, 0, 4);
    tcase_add_loop_test(tests, folded_and_duplicated_markers_are_noticed, 0, 2);
    tcase_add_test(tests, fields_are_those_of_the_listings);
    tcase_add_test(tests, patched_code_computes_the_same_without_races);
}
