/* Every kernel through NVRTC, for two architectures. It needs no GPU. */
#include "host/cascade/scanner.h"
#include "host/conv/algorithms.h"
#include "host/kernel/operation.h"
#include "host/sparse/job.h"
#include "host/vector/operation.h"
#include "platforms/cuda/compile.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/cuda/translate.h"
#include "platforms/unit.h"
#include "tests/support/convolutions.h"
#include "tuner/planner.h"
#include "tuner/roofline/roofline.h"

static const int capabilities[] = {80, 90};

static rafter_device gpu = {.info = {.name = "a CUDA device",
                                     .type = RAFTER_DEVICE_GPU,
                                     .vector_lanes = 1,
                                     .max_group_size = 1024,
                                     .local_bytes = 163 << 10,
                                     .limits_registers = true,
                                     .has_f64 = true},
                            .backend = &rf_cuda_backend};

static char *packed;
static rf_cuda_binary binary; /* of the latest build */

static rafter_status compile(const rf_source *source, int capability) {
    rf_draft draft;
    EXPECT_OK(rf_draft_open(&draft));
    const rafter_status status = rf_cuda_compile(source, capability, draft.out);
    EXPECT_OK(rf_draft_close(&draft));
    free(packed);
    packed = draft.text;
    if (!status)
        binary = rf_cuda_unpack(packed);
    return status;
}

/* Frees its text. */
static void compile_for_all(rf_source source) {
    for (size_t i = 0; i < RF_COUNT(capabilities); i++) {
        char target[16];
        snprintf(target, sizeof target, "for 'sm_%d'", capabilities[i]);
        EXPECT_OK(compile(&source, capabilities[i]));
        ck_assert_ptr_nonnull(strstr(binary.log, target));
        ck_assert_mem_eq(binary.code, "\177ELF", 4);
    }
    free(source.text);
}

static void compile_problem(const rf_problem *problem, const char *settings) {
    rf_chosen chosen;
    rf_source source;
    EXPECT_OK(rf_choose(problem, settings, &chosen));
    EXPECT_OK(problem->operation->write_source(problem, &chosen.configuration, &source));
    compile_for_all(source);
}

static const char *const detectors[][2] = {
    {"frontalface_default", "solo=64"},
    {"lefteye_2splits", "solo=16 local_queue=0 registers=0"},
    {"lbpcascade_frontalface", "solo=16"},
    {"frontalface_alt2", "algorithm=vectors lanes=1 block=2 rows=128 compiled=16"},
};

START_TEST(detector_compiles) {
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load(detectors[_i][0], &cascade));
    const rf_problem problem = rf_detect_problem(&gpu, cascade);
    compile_problem(&problem, detectors[_i][1]);
    rafter_cascade_destroy(cascade);
}
END_TEST

/* The plan counts on two groups of 512 for each compute unit, and so on at most 64 registers. */
START_TEST(vector_kernels_compile) {
    static const char *const kernels[] = {"vector_dot", "vector_norm", "vector_axpby",
                                          "vector_axpby_dot"};
    gpu.unit = rf_nvidia_unit(90);
    const rf_vector_shape shape = {_i ? RAFTER_F64 : RAFTER_F32, 1 << 20};
    const rf_problem problem = rf_vector_problem(&gpu, &shape);
    compile_problem(&problem, nullptr);
    for (size_t i = 0; i < RF_COUNT(kernels); i++) {
        binary.entry = kernels[i];
        const rafter_usage usage = rf_cuda_usage(&binary);
        ck_assert_msg(usage.registers > 0 && usage.registers <= 64 && usage.stack_bytes == 0, "%s",
                      binary.log);
    }
}
END_TEST

static const struct {
    rafter_arithmetic type;
    uint32_t vectors;
    const char *settings;
} products[] = {
    {RAFTER_F32, 1, "algorithm=rows team=64"},
    {RAFTER_F64, 1, "algorithm=merge-path"},
    {RAFTER_F64, 8, "algorithm=rows"},
    {RAFTER_F32, 1,
     "algorithm=merged columns=patterns values=dictionary block=1 depth=32 window=0"},
    {RAFTER_F64, 1, "algorithm=merged columns=narrow values=plain block=3"},
    {RAFTER_F32, 1, "algorithm=merged columns=wide values=uniform block=1 hot=4096 persistent=1"},
    {RAFTER_F32, 8, "algorithm=dense values=plain"},
};

START_TEST(sparse_product_compiles_without_spills) {
    gpu.unit = rf_nvidia_unit(90);
    gpu.info.compute_units = 1;
    const rf_sparse_job job = {
        .shop = &(rf_workshop){.device = &gpu},
        .matrix = {9000, 9000, 81000, .type = products[_i].type},
        .census = {.survey = {9, 9 * 282, .rows[4] = 9000, .entries[4] = 81000},
                   .blocks = 1 << 1 | 1 << 3,
                   .patterns.count = 3,
                   .values.count = 1},
        .vectors = products[_i].vectors,
        .repays_conversion = true};
    const rf_problem problem = rf_sparse_problem(&job);
    compile_problem(&problem, products[_i].settings);
    ck_assert_msg(rf_cuda_usage(&binary).stack_bytes == 0, "%s", binary.log);
}
END_TEST

static const struct {
    int groups;
    bool is_block;
    rafter_tensor_layout layout;
    const char *settings;
} layers[] = {
    {32, true, RAFTER_NCHW, "algorithm=direct shuffle=1 rows=1 depth=1 split=2"},
    {32, true, RAFTER_NHWC, "algorithm=gemm"},
    {32, false, RAFTER_NHWC, "algorithm=depthwise lanes=4 rows=2 columns=2"},
    {1, false, RAFTER_NCHW,
     "algorithm=gemm tensor=1 filters=2 pixels=4 down=8 across=4 split=1 depth=8"},
    {1, false, RAFTER_NHWC,
     "algorithm=winograd4 zero_skip=1 filters=4 pixels=4 down=4 across=32 split=1 depth=8"},
    {1, false, RAFTER_NCHW,
     "algorithm=fused-winograd4 filters=4 pixels=4 down=8 across=4 split=12 depth=8 registers=168"},
    {1, false, RAFTER_NCHW,
     "algorithm=sparse filters=2 pixels=2 down=4 across=32 split=2 depth=16 skip_blanks=1"}};

START_TEST(convolution_compiles_without_spills) {
    gpu.unit = rf_nvidia_unit(90);
    gpu.info.compute_units = 100;
    gpu.info.max_buffer_bytes = 1 << 30;
    const rafter_layer pointwise = square_layer(8, 32, 1, 1);
    const rafter_convolution convolution = {{2, 32, 28, 28},
                                            layers[_i].layout,
                                            square_layer(32, 32, 3, layers[_i].groups),
                                            layers[_i].is_block ? &pointwise : nullptr};
    rf_conv_job job;
    EXPECT_OK(rf_conv_job_make(&convolution, &(rafter_conv_options){.allows_tf32 = true}, &job));
    const rf_problem problem = rf_conv_problem(&gpu, &job);
    compile_problem(&problem, layers[_i].settings);
    ck_assert_msg(rf_cuda_usage(&binary).stack_bytes == 0, "%s", binary.log);
}
END_TEST

/* Its weights are an argument, which an unknown index must not make the compiler copy. */
START_TEST(filter_compiles_without_a_stack) {
    gpu.unit = rf_nvidia_unit(90);
    gpu.info.compute_units = 100;
    const rafter_filtering filtering = {640,
                                        480,
                                        3,
                                        RAFTER_SAMPLE_U8,
                                        .kernel_width = 5,
                                        .kernel_height = 5,
                                        .kernel = random_floats(25, 0)};
    rf_conv_job job;
    EXPECT_OK(rf_filter_job_make(&filtering, &job));
    const rf_problem problem = rf_conv_problem(&gpu, &job);
    compile_problem(&problem,
                    _i ? "algorithm=staged" : "algorithm=direct unroll=0 ahead=0 rows=2 columns=4");
    ck_assert_msg(rf_cuda_usage(&binary).stack_bytes == 0, "%s", binary.log);
}
END_TEST

START_TEST(sparse_preparation_compiles) {
    rf_source source;
    EXPECT_OK(rf_workshop_source(&gpu, &source));
    compile_for_all(source);
}
END_TEST

START_TEST(probes_compile) {
    rf_source source;
    EXPECT_OK(rf_write_probes(&gpu.info, &source));
    compile_for_all(source);
}
END_TEST

static const char *const examples[][2] = {
    {"transpose", "STAGE=1 VECTOR=4 TILE_ROWS=32"},
    {"stencil", "STAGE=1 VECTOR=2 FUSE=0"},
    {"gemm", "STAGE=2 WORK_X=4 WORK_Y=4 VECTOR=4"},
    {"row_sums", "CHAINS=4"},
};

START_TEST(example_compiles) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/kernels/%s.json", getenv("RAFTER_EXAMPLES"), examples[_i][0]);
    rafter_kernel *kernel;
    rf_problem problem;
    EXPECT_OK(rafter_kernel_load(path, &kernel));
    EXPECT_OK(rf_kernel_problem(&gpu, kernel, &problem));
    compile_problem(&problem, examples[_i][1]);
    rf_kernel_facts facts = {};
    rf_cuda_describe_arguments(&binary, &facts);
    ck_assert_uint_eq(facts.argument_count, kernel->argument_count);
    rafter_kernel_destroy(kernel);
}
END_TEST

static rafter_status compile_own(rf_language language, const char *text, const char *options) {
    return compile(&(rf_source){(char *)text, language, .options = options, .entry = "k"}, 90);
}

START_TEST(arguments_and_spills_are_told) {
    const char *text = "struct Pair { int a, b, c; };\n"
                       "__global__ void other(int *out) { *out = 1; }\n"
                       "__global__ void k(const float *x, float *y, double d, size_t n, Pair) {\n"
                       "    float held[N];\n"
                       "    _Pragma(\"unroll\") for (int i = 0; i < N; i++) held[i] = x[i * n];\n"
                       "    __syncthreads();\n"
                       "    _Pragma(\"unroll\") for (int i = 0; i < N; i++) y[i] = held[i];\n}";
    EXPECT_OK(compile_own(RF_CUDA_CPP, text, "-D N=64"));
    ck_assert(rf_cuda_usage(&binary).registers > 64 && !rf_cuda_usage(&binary).spill_store_bytes);
    EXPECT_OK(compile_own(RF_CUDA_CPP, text, "-DN=64 --maxrregcount=32"));
    const rafter_usage usage = rf_cuda_usage(&binary);
    ck_assert_int_eq(usage.registers, 32);
    ck_assert(usage.spill_store_bytes > 128 && usage.spill_load_bytes > 128 && usage.stack_bytes);
    binary.entry = "_Z5otherPi";
    ck_assert(rf_cuda_usage(&binary).registers > 0 && !rf_cuda_usage(&binary).spill_store_bytes);

    rf_kernel_facts facts = {};
    rf_cuda_describe_arguments(&binary, &facts);
    const rf_argument_facts expected[] = {{"float", RF_VECTOR, 0},
                                          {"float", RF_VECTOR, 0},
                                          {"double", RF_SCALAR, 8},
                                          {"long", RF_SCALAR, 8},
                                          {"another type", RF_SCALAR, 12}};
    ck_assert_uint_eq(facts.argument_count, RF_COUNT(expected));
    for (size_t i = 0; i < RF_COUNT(expected); i++) {
        ck_assert_str_eq(facts.arguments[i].type, expected[i].type);
        ck_assert_int_eq(facts.arguments[i].placement, expected[i].placement);
        ck_assert_uint_eq(facts.arguments[i].bytes, expected[i].bytes);
    }
}
END_TEST

static const char *const translations[][2] = {
    {"__local float a[4], b; local int n;", "__shared__ float a[4], b; __shared__ int n;"},
    {"f((__local V(int) *)p, __local int (*q)[4]);", "f(( V(int) *)p,  int (*q)[4]);"},
    {"kernel void k(global int *a,\nlocal int *restrict b, __local int c[]) {}",
     "__kernel void k(__global int *a,\n int *restrict b,  int c[]) {"
     " b = sized_at_launch(b); c = sized_at_launch(c);}"},
    {"#define K __kernel void k(__local int *a)\nvoid f() {}",
     "#define K __kernel void k( int *a)\nvoid f() {}"},
    {"return(Two)(f(a, b), c) + (int)(g(a, b)) + F(x)(a, b);",
     "return rf_type<Two>(f(a, b), c) +  rf_type<int>(g(a, b)) + F(x)(a, b);"},
    {"if (a) (b)++; (void)(c); (int)(d)[0]; (int)(e)->f;",
     "if (a) (b)++; (void)(c); (int)(d)[0]; (int)(e)->f;"},
    {"a <<= b >> c;", "a <<= rf_wrap = b >> rf_wrap >> c;"},
    {"x = (OF(int, 2))(f(a), f(b));", "x =  rf_type<OF(int, 2)>(f(a), f(b));"},
    {"/* local */ \"(a)(b, c) \\\" local\" // global\n;",
     "/* local */ \"(a)(b, c) \\\" local\" // global\n;"},
};

START_TEST(opencl_is_translated) {
    rf_draft draft;
    EXPECT_OK(rf_draft_open(&draft));
    rf_cuda_translate(draft.out, translations[_i][0], nullptr);
    EXPECT_OK(rf_draft_close(&draft));
    ck_assert_str_eq(draft.text, translations[_i][1]);
    free(draft.text);
}
END_TEST

/* As C++, each would have another meaning. */
static const char *const refusals[][2] = {
    {"kernel void k(global int *y) { local int *p, a[2]; p = a; *y = *p; }", "its_own_declaration"},
    {"kernel void k(global int *y) { local int a[2], *p; p = a; *y = *p; }", "its_own_declaration"},
    {"#line 7\nkernel void k(global int *y) { *y = sizeof(uchar3); }", "<source>:7: error"},
    {"#define L __local\nkernel void k(global int *y) { L int *p; p = 0; *y = *p; }",
     "its_own_declaration"},
    {"typedef __local int L;\nkernel void k(global int *y) { L a[2]; *y = a[*y]; }",
     "its_own_declaration"},
    {"kernel void k(global float3 *y) { y[1] = y[0]; }", "error"},
    {"kernel void k(global int4 *y) { y[1] = y[0] < y[2]; }", "no operator"},
};

START_TEST(what_cannot_be_translated_does_not_compile) {
    EXPECT_ERROR(compile_own(RF_OPENCL_C, refusals[_i][0], ""), RAFTER_ERROR_DEVICE,
                 refusals[_i][1]);
}
END_TEST

/* The host refuses a Local argument for any other, whose offset would be taken for an address. */
START_TEST(only_local_arguments_that_are_set_up_count) {
    EXPECT_OK(compile_own(RF_OPENCL_C,
                          "typedef local int *Hidden;\n"
                          "kernel void other(local int *a, local int *b) {}\n"
                          "kernel __attribute__((reqd_work_group_size(4, 1, 1)))\n"
                          "void k(global int *y, Hidden a, local int *b, int n) {}",
                          ""));
    ck_assert_uint_eq(binary.local_arguments, 1 << 2);
}
END_TEST

START_TEST(missing_kernel_is_a_fault_of_the_spec) {
    EXPECT_ERROR(compile_own(RF_OPENCL_C, "kernel void q() {}", ""), RAFTER_ERROR_FORMAT,
                 "no kernel named \"k\"");
    EXPECT_ERROR(compile_own(RF_CUDA_CPP, "slip", ""), RAFTER_ERROR_DEVICE, "<source>:");
}
END_TEST

void add_tests(Suite *suite) {
    if (!rf_nvrtc_load(99))
        return;
    TCase *tests = add_case(suite, "nvrtc");
    tcase_add_loop_test(tests, detector_compiles, 0, RF_COUNT(detectors));
    tcase_add_loop_test(tests, vector_kernels_compile, 0, 2);
    tcase_add_loop_test(tests, sparse_product_compiles_without_spills, 0, RF_COUNT(products));
    tcase_add_test(tests, sparse_preparation_compiles);
    tcase_add_loop_test(tests, convolution_compiles_without_spills, 0, RF_COUNT(layers));
    tcase_add_loop_test(tests, filter_compiles_without_a_stack, 0, 2);
    tcase_add_test(tests, probes_compile);
    tcase_add_loop_test(tests, example_compiles, 0, RF_COUNT(examples));
    tcase_add_test(tests, arguments_and_spills_are_told);
    tcase_add_loop_test(tests, opencl_is_translated, 0, RF_COUNT(translations));
    tcase_add_loop_test(tests, what_cannot_be_translated_does_not_compile, 0, RF_COUNT(refusals));
    tcase_add_test(tests, only_local_arguments_that_are_set_up_count);
    tcase_add_test(tests, missing_kernel_is_a_fault_of_the_spec);
}
