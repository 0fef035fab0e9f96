/* A spec's JSON values with their places, so that every complaint names its field. */
#ifndef RF_FIELDS_H
#define RF_FIELDS_H

#include "host/kernel/spec.h"

typedef struct rf_field {
    json_t *json; /* null if it is absent or null */
    char place[200];
} rf_field;

#define RF_BAD(field, ...) \
    (rf_set_error(__VA_ARGS__), RF_FAIL(RAFTER_ERROR_FORMAT, "%s: %s", (field).place, rf_error()))

/* In any letter case. */
rf_field rf_member(rf_field object, const char *name);
rf_field rf_item(rf_field array, size_t index);

/* Passes if it is absent. `known` has the members' names between spaces. Other tools add their own
 * to T1's objects, so there, `is_open`, only one that looks like a slip is refused. */
rafter_status rf_expect_object(rf_field field, const char *known, bool is_open);
rafter_status rf_expect_array(rf_field field, size_t limit);
rafter_status rf_expect_present(rf_field field);

/* Each of these leaves its result as it is where the field is absent. */
rafter_status rf_get_text(rf_field field, const char **text);
rafter_status rf_get_amount(rf_field field, double *number); /* 0 or more */
rafter_status rf_get_choice(rf_field field, const char *choices, int *index);
rafter_status rf_get_rule(rafter_kernel *kernel, rf_field field, rf_rule *rule);

/* A file's path, from the spec's own folder. It joins the kernel's list of files. */
rafter_status rf_get_path(rafter_kernel *kernel, rf_field field, const char **path);

/* Text that lasts as long as the kernel. */
[[gnu::format(printf, 3, 4)]] rafter_status rf_spec_print(rafter_kernel *kernel, const char **text,
                                                          const char *format, ...);

rafter_status rf_check_identifier(rf_field field, const char *name);

/* Fails if the name is no identifier, or is taken. */
rafter_status rf_declare(rafter_kernel *kernel, rf_field field, rf_symbol symbol);

#endif
