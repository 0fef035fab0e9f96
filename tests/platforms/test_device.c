/* The device interface, on the device that is there. */
#include "platforms/advice.h"
#include "platforms/program.h"
#include "platforms/recording.h"
#include "platforms/workspace.h"
#include "tests/support/fixtures.h"

/* Each group reverses its words through local memory, and adds a number. */
static char reverse_source[] =
    "__kernel void reverse(__global uint *data, uint add, __local uint *shared) {\n"
    "    const uint item = get_local_id(0);\n"
    "    shared[item] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = shared[get_local_size(0) - 1 - item] + add;\n"
    "}\n";

START_TEST(specs_choose_devices) {
    unsetenv("RAFTER_DEVICE");
    size_t best;
    size_t found;
    EXPECT_OK(rafter_device_find(nullptr, &best));
    const rafter_device_info *info = rafter_device_at(best);
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s:%d", info->backend, info->ordinal);
    const char *specs[] = {"", strcmp(info->backend, "cuda") ? "OpenCL" : "CUDA", numbered,
                           info->type == RAFTER_DEVICE_CPU ? "CPU" : "gpu", info->name + 2};
    for (size_t i = 0; i < RF_COUNT(specs); i++) {
        EXPECT_OK(rafter_device_find(specs[i], &found));
        ck_assert_uint_eq(found, best);
    }
    EXPECT_OK(rafter_device_find("0", &found));
    ck_assert_uint_eq(found, 0);
    EXPECT_ERROR(rafter_device_find("63", &found), RAFTER_ERROR_NO_DEVICE, info->name);
    setenv("RAFTER_DEVICE", "abacus", 1);
    EXPECT_ERROR(rafter_device_find(nullptr, &found), RAFTER_ERROR_NO_DEVICE, "\"abacus\"");
}
END_TEST

START_TEST(unlisted_gpu_gets_advice) {
    write_text("pci/0000:00:01.0/vendor", "0x8086\n");
    write_text("pci/0000:00:01.0/class", "0x020000\n");
    rf_device_entry entry = {.info = {.name = "NVIDIA H100", .type = RAFTER_DEVICE_GPU}};
    ck_assert_ptr_null(rf_advise_on_gpus("pci", &entry, 0));
    write_text("pci/0000:00:02.0/vendor", "0x10de\n");
    write_text("pci/0000:00:02.0/class", "0x030200\n");
    ck_assert(strstr(rf_advise_on_gpus("pci", &entry, 0), "/etc/OpenCL/vendors/nvidia.icd"));
    ck_assert_ptr_null(rf_advise_on_gpus("pci", &entry, 1));
}
END_TEST

START_TEST(buffers_check_their_bounds_and_outlive_their_device) {
    rafter_device *device;
    rafter_buffer *buffer;
    char text[4] = "";
    EXPECT_OK(rafter_device_open(nullptr, &device));
    EXPECT_ERROR(rafter_buffer_create(device, SIZE_MAX, &buffer), RAFTER_ERROR_MEMORY,
                 "past the limit");
    EXPECT_OK(rafter_buffer_create(device, 8, &buffer));
    rafter_device_close(device);
    EXPECT_OK(rafter_buffer_write(buffer, 2, "abcde", 6));
    EXPECT_OK(rafter_buffer_read(buffer, 4, text, 4));
    ck_assert_str_eq(text, "cde");
    EXPECT_ERROR(rafter_buffer_read(buffer, 5, text, 4), RAFTER_ERROR_ARGUMENT,
                 "leave a buffer of 8");
    EXPECT_ERROR(rafter_buffer_write(buffer, SIZE_MAX, text, 2), RAFTER_ERROR_ARGUMENT, "leave");
    rafter_buffer_destroy(buffer);
}
END_TEST

/* Pinned memory, a recording of more than 65,535 groups, and events that order two queues. */
START_TEST(queues_work_together) {
    constexpr int GROUP = 4;
    constexpr int GROUPS = 70000;
    constexpr int WORDS = GROUP * GROUPS;
    constexpr int BYTES = 4 * WORDS;
    constexpr int TURNS = 5;
    rafter_device *device = test_device();
    const rf_backend *backend = device->backend;
    rf_workspace data = {};
    rf_host_workspace host = {};
    rf_module *module;
    rf_queue *timed;
    rf_kernel_facts facts;
    rf_launch launch = {.groups = {GROUPS}, .group_size = {GROUP}};
    EXPECT_OK(rf_workspace_fit(device, &data, BYTES));
    EXPECT_OK(rf_host_workspace_fit(device, &host, BYTES));
    EXPECT_OK(rf_program_obtain(device, &(rf_source){.text = reverse_source}, &module));
    EXPECT_OK(backend->kernel_create(device->context, module, "reverse", &launch.kernel, &facts));
    EXPECT_OK(backend->queue_create(device->context, true, &timed));
    const uint32_t add = 10;
    RF_PASS(&launch, data.memory);
    RF_PASS(&launch, add);
    rf_pass_local(&launch, sizeof(uint32_t[GROUP]));
    const rf_launch launches[TURNS] = {launch, launch, launch, launch, launch};
    rf_recording *recording;
    EXPECT_OK(rf_recording_create(device, launches, TURNS, &recording));

    uint32_t *words = host.pinned.host;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = i;
    rf_event *start;
    rf_event *end;
    EXPECT_OK(backend->write(timed, data.memory, 0, words, BYTES));
    EXPECT_OK(backend->fill(timed, data.memory, 7, GROUP));
    EXPECT_OK(backend->event_record(timed, &start));
    for (int i = 0; i < 3; i++)
        EXPECT_OK(rf_replay(recording, timed));
    EXPECT_OK(backend->event_record(timed, &end));
    EXPECT_OK(backend->queue_after(device->queue, end));
    EXPECT_OK(backend->read(device->queue, data.memory, 0, words, BYTES));
    EXPECT_OK(backend->finish(device->queue));
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < WORDS; i++)
        wrong += words[i] != (i < GROUP ? 7 : i ^ (GROUP - 1)) + 3 * TURNS * add;
    ck_assert_uint_eq(wrong, 0);
    double seconds;
    EXPECT_OK(backend->event_elapsed(start, end, &seconds));
    ck_assert_double_gt(seconds, 0);

    backend->event_destroy(start);
    backend->event_destroy(end);
    rf_recording_destroy(recording);
    backend->queue_destroy(timed);
    backend->kernel_destroy(launch.kernel);
    backend->module_destroy(module);
    rf_workspace_release(device, &data);
    rf_host_workspace_release(device, &host);
}
END_TEST

START_TEST(workspace_is_given_back) {
    rf_workspace workspace = {};
    EXPECT_OK(rf_workspace_fit(test_device(), &workspace, 64 << 20));
    EXPECT_OK(rf_workspace_fit(test_device(), &workspace, 32 << 20));
    ck_assert_uint_eq(workspace.bytes, 64 << 20);
    EXPECT_OK(rf_workspace_fit(test_device(), &workspace, 1 << 20));
    ck_assert_uint_eq(workspace.bytes, 1 << 20);
    rf_workspace_release(test_device(), &workspace);
}
END_TEST

START_TEST(library_gemm_multiplies) {
    float matrices[3][6] = {{1, 2, 3, 4, 5, 6}, {1, 0, 0, 1, 2, -1}, {10, 20, 30, 40}};
    rafter_buffer *buffers[3];
    for (int i = 0; i < 3; i++) {
        EXPECT_OK(rafter_buffer_create(test_device(), sizeof matrices[i], &buffers[i]));
        EXPECT_OK(rafter_buffer_write(buffers[i], 0, matrices[i], sizeof matrices[i]));
    }
    const rf_gemm product = {
        2, 2, 3, 2, 1, buffers[0]->memory, buffers[1]->memory, buffers[2]->memory};
    EXPECT_OK(test_device()->backend->gemm(test_device()->queue, &product));
    EXPECT_OK(rafter_buffer_read(buffers[2], 0, matrices[2], sizeof matrices[2]));
    const float expected[] = {24, 18, 62, 38};
    for (int i = 0; i < 4; i++)
        ck_assert_float_eq(matrices[2][i], expected[i]);
    for (int i = 0; i < 3; i++)
        rafter_buffer_destroy(buffers[i]);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "device");
    tcase_add_test(tests, specs_choose_devices);
    tcase_add_test(tests, unlisted_gpu_gets_advice);
    tcase_add_test(tests, buffers_check_their_bounds_and_outlive_their_device);
    tcase_add_test(tests, queues_work_together);
    tcase_add_test(tests, workspace_is_given_back);
    tcase_add_test(tests, library_gemm_multiplies);
}
