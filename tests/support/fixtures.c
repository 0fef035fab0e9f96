#include "tests/support/fixtures.h"

#include "bench/picture.h"
#include "platforms/device.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int TIMEOUT_SECONDS = 600;

static char folder[] = "/tmp/rafter-test-XXXXXX";
static rafter_device *device;
static RF_ARRAY(void *) pictures;
static bool any_case;
static unsigned random_state = 1;

static void set_up(void) {
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
    unsetenv("RAFTER_HOME");
    setenv("XDG_DATA_HOME", folder, 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    rafter_device_close(device);
    for (size_t i = 0; i < pictures.count; i++)
        free(pictures.items[i]);
    free(pictures.items);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool has_cases(void) {
    return any_case;
}

/* A child finds out, as the tests are forked from this process. */
bool tests_run_on_cuda(void) {
    const pid_t child = fork();
    size_t index;
    if (child == 0)
        _exit(rafter_device_find(nullptr, &index) ||
              strcmp(rafter_device_at(index)->backend, "cuda") != 0);
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

TCase *add_case(Suite *suite, const char *name) {
    any_case = true;
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_tags(tests, name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

int sample_count(int usual) {
    const char *given = getenv("RAFTER_TEST_SAMPLES");
    return given ? (int)strtol(given, nullptr, 10) : usual;
}

rafter_device *caching_device(void) {
    if (!device)
        EXPECT_OK(rafter_device_open(nullptr, &device));
    return device;
}

static rafter_status refuse_export(rf_module *, rf_bytes *) {
    return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the tests export no programs of a CPU");
}

/* PoCL compiles every kernel a second time to export it, and has a cache of its own. */
rafter_device *test_device(void) {
    static rf_backend without_export;
    if (!device && caching_device()->info.type == RAFTER_DEVICE_CPU) {
        without_export = *device->backend;
        without_export.module_export = refuse_export;
        device->backend = &without_export;
    }
    return device;
}

rafter_image sample(const char *name, rafter_pixel_format format) {
    const char *samples = getenv("RAFTER_SAMPLES");
    ck_assert_msg(samples, "RAFTER_SAMPLES is not set; run the tests through CTest");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", samples, name);
    const rafter_image image = load_picture(path, format);
    EXPECT_OK(RF_APPEND(pictures, (void *)image.pixels));
    return image;
}

rafter_image crop(rafter_image image, int x, int y, int width, int height) {
    const size_t channels = image.format == RAFTER_GREY ? 1 : 3;
    image.stride = (size_t)image.width * channels;
    image.pixels = (const char *)image.pixels + (size_t)y * image.stride + (size_t)x * channels;
    image.width = width;
    image.height = height;
    return image;
}

int random_between(int low, int high) {
    return low + rand_r(&random_state) % (high - low + 1);
}

void seed_random(unsigned seed) {
    random_state = seed * 2654435761U + 1;
}

void write_text(const char *path, const char *text) {
    EXPECT_OK(rf_replace_file(path, text, strlen(text)));
}

static const rf_backend *real_backend;
static int builds;

static rafter_status counted_build(rf_context *context, const rf_source *source,
                                   rf_module **module) {
    builds++;
    return real_backend->module_build(context, source, module);
}

const int *count_builds(rafter_device *counted) {
    static rf_backend counting;
    real_backend = counted->backend;
    counting = *real_backend;
    counting.module_build = counted_build;
    counted->backend = &counting;
    return &builds;
}
