#include "tests/support/fixtures.h"

int main(int argc, char **argv) {
    (void)argc;
    Suite *suite = suite_create(basename(argv[0]));
    add_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
