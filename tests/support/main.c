#include "tests/support/fixtures.h"

constexpr int EXIT_SKIPPED = 77;

int main(int argc, char **argv) {
    (void)argc;
    Suite *suite = suite_create(basename(argv[0]));
    add_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int status = !has_cases() ? EXIT_SKIPPED
                       : srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0
                           ? EXIT_SUCCESS
                           : EXIT_FAILURE;
    srunner_free(runner);
    return status;
}
