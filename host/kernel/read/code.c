/* Sources, compiler options and launch sizes. */
#include "base/hash.h"
#include "host/kernel/read/parts.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_SOURCE_BYTES = 16 << 20, MAX_FILES = 1024, MAX_OPTIONS = 64 };

static const char *const axis_names[] = {"X", "Y", "Z"};

typedef struct code_reader {
    rafter_kernel *kernel;
    RF_ARRAY(const char *) folders; /* where included files are looked for */
    bool includes_any;
} code_reader;

static rafter_status read_source(rafter_kernel *kernel, const char *path, const char **text) {
    rf_bytes file = {0};
    const rafter_status status = rf_read_text(path, MAX_SOURCE_BYTES, &file);
    *text = file.items;
    if (status)
        free(file.items);
    return status ? status : rf_spec_keep(kernel, file.items);
}

/* As the start of a path: it is empty, or ends in a slash. */
static rafter_status folder_of(rafter_kernel *kernel, const char *path, const char **folder) {
    const char *slash = strrchr(path, '/');
    return rf_spec_print(kernel, folder, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
}

static bool find_included(const code_reader *reader, const char *name, int length,
                          const char *own_folder, char real[PATH_MAX]) {
    for (size_t i = 0; i <= reader->folders.count; i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s",
                 name[0] == '/' ? ""
                 : i            ? reader->folders.items[i - 1]
                                : own_folder,
                 length, name);
        if (length > 0 && realpath(path, real))
            return true;
    }
    return false;
}

static rafter_status follow_includes(code_reader *reader, const char *text, const char *folder,
                                     FILE *out);

static rafter_status follow(code_reader *reader, const char *real) {
    rafter_kernel *kernel = reader->kernel;
    for (size_t i = 0; i < kernel->files.count; i++)
        if (strcmp(kernel->files.items[i], real) == 0)
            return RAFTER_OK;
    if (kernel->files.count >= MAX_FILES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "it includes more than the limit of %d files",
                       MAX_FILES);
    const char *path;
    const char *text;
    RF_TRY(rf_spec_print(kernel, &path, "%s", real));
    RF_TRY(RF_APPEND(kernel->files, path));
    RF_TRY(read_source(kernel, path, &text));
    RF_TRY(folder_of(kernel, path, &path));
    return follow_includes(reader, text, path, NULL);
}

/* The compiler does the including. This hashes all that it may read, so that a change there is a
 * change of the source to every cache, the drivers' own too. `out`, if not NULL, gets the text with
 * whole paths to include, as not every driver takes a folder with a space among its options. */
static rafter_status follow_includes(code_reader *reader, const char *text, const char *folder,
                                     FILE *out) {
    reader->kernel->source_hash = rf_hash(reader->kernel->source_hash, text, strlen(text));
    for (const char *mark = text; (mark = strchr(mark, '#'));) {
        mark += 1 + strspn(mark + 1, " \t");
        if (strncmp(mark, "include", 7) != 0)
            continue;
        reader->includes_any = true;
        mark += 7 + strspn(mark + 7, " \t");
        const char *name = mark + (*mark == '"' || *mark == '<');
        const int length = (int)strcspn(name, "\">\n");
        char real[PATH_MAX];
        if (name == mark || !find_included(reader, name, length, folder, real))
            continue;
        RF_TRY(follow(reader, real));
        if (out && !strpbrk(real, "\"<>*\r\n")) {
            fprintf(out, "%.*s%s", (int)(name - text), text, real);
            text = mark = name + length;
        }
    }
    if (out)
        fputs(text, out);
    return RAFTER_OK;
}

/* It starts with a line that makes the compiler's messages name the file. */
static rafter_status read_text(code_reader *reader, rf_field owner, const char **text) {
    rafter_kernel *kernel = reader->kernel;
    const rf_field file = rf_member(owner, "KernelFile");
    const rf_field given = rf_member(owner, "KernelSource");
    const char *path = kernel->path;
    const char *source = "";
    if (given.json && file.json)
        return RF_BAD(given, "cannot stand beside KernelFile");
    RF_TRY(given.json ? rf_get_text(given, &source) : rf_get_path(kernel, file, &path));
    if (file.json && read_source(kernel, path, &source))
        return RF_BAD(file, "%s", rf_error());
    const char *folder;
    RF_TRY(folder_of(kernel, path, &folder));
    RF_TRY(RF_APPEND(reader->folders, folder));
    const char *name = file.json ? path + strlen(folder) : "KernelSource";
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    fprintf(draft.out, "#line 1 \"%.*s\"\n", (int)strcspn(name, "\"\\\r\n"), name);
    const rafter_status status = follow_includes(reader, source, folder, draft.out);
    RF_TRY(rf_draft_close(&draft));
    RF_TRY(rf_spec_keep(kernel, draft.text));
    *text = draft.text;
    return status;
}

static rafter_status read_axes(rafter_kernel *kernel, rf_field field, rf_rule rules[3]) {
    RF_TRY(rf_expect_present(field));
    RF_TRY(rf_expect_object(field, "X Y Z", false));
    RF_TRY(rf_expect_present(rf_member(field, "X")));
    for (int axis = 0; axis < 3; axis++)
        RF_TRY(rf_get_rule(kernel, rf_member(field, axis_names[axis]), &rules[axis]));
    return RAFTER_OK;
}

/* Kernel Tuner's way: along each axis, the problem's size over a product, by default the group's.
 */
static rafter_status read_grid_divisors(rafter_kernel *kernel, rf_field owner,
                                        rf_entry_point *entry, bool *found) {
    static const char *const names[] = {"GridDivX", "GridDivY", "GridDivZ"};
    *found = false;
    for (int axis = 0; axis < 3; axis++)
        *found |= json_array_size(rf_member(owner, names[axis]).json) > 0;
    for (size_t axis = 0; *found && axis < 3; axis++) {
        rf_field divisors = rf_member(owner, names[axis]);
        const size_t count = json_array_size(divisors.json);
        RF_TRY(rf_expect_array(divisors, RF_MAX_PARAMETERS));
        const char *text = "1";
        /* Its GEMM gives a third size, which is no axis. */
        if (count > 0 || (axis < kernel->size_count && axis < 2))
            RF_TRY(rf_spec_print(kernel, &text, "ProblemSize[%zu]", axis));
        for (size_t i = 0; i < RF_MAX(count, 1); i++) {
            const rf_field divisor =
                count ? rf_item(divisors, i)
                      : rf_member(rf_member(owner, "LocalSize"), axis_names[axis]);
            RF_TRY(json_is_string(divisor.json)
                       ? rf_spec_print(kernel, &text, "%s / (%s)", text,
                                       json_string_value(divisor.json))
                       : rf_spec_print(kernel, &text, "%s / %.0f", text,
                                       divisor.json ? json_number_value(divisor.json) : 1));
        }
        divisors.json = json_string(text);
        const rafter_status status = rf_get_rule(kernel, divisors, &entry->global[axis]);
        json_decref(divisors.json);
        RF_TRY(status);
    }
    return RAFTER_OK;
}

static rafter_status read_entry_point(rafter_kernel *kernel, rf_field owner,
                                      rf_entry_point *entry) {
    const rf_field name = rf_member(owner, "KernelName");
    RF_TRY(rf_expect_present(name));
    RF_TRY(rf_get_text(name, &entry->name));
    RF_TRY(rf_check_identifier(name, entry->name));
    RF_TRY(read_axes(kernel, rf_member(owner, "LocalSize"), entry->local));
    RF_TRY(read_grid_divisors(kernel, owner, entry, &entry->counts_groups));
    if (entry->counts_groups)
        return RAFTER_OK;
    int convention = 0;
    RF_TRY(rf_get_choice(rf_member(owner, "GlobalSizeType"), "OpenCL CUDA Vulkan", &convention));
    entry->counts_groups = convention > 0;
    return read_axes(kernel, rf_member(owner, "GlobalSize"), entry->global);
}

/* Folders to include from are set apart, as they are found from the spec's own. */
static rafter_status read_options(code_reader *reader, rf_field list) {
    rafter_kernel *kernel = reader->kernel;
    RF_TRY(rf_expect_array(list, MAX_OPTIONS));
    kernel->options = "";
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        const char *option = "";
        RF_TRY(rf_get_text(rf_item(list, i), &option));
        if (strncmp(option, "-I", 2) != 0) {
            RF_TRY(rf_spec_print(kernel, &kernel->options, "%s %s", kernel->options, option));
            continue;
        }
        option += 2 + strspn(option + 2, " ");
        const char *folder = "";
        if (*option != '/')
            RF_TRY(folder_of(kernel, kernel->path, &folder));
        RF_TRY(rf_spec_print(kernel, &folder, "%s%s/", folder, option));
        RF_TRY(RF_APPEND(reader->folders, folder));
    }
    return RAFTER_OK;
}

static rafter_status add_folders_to_options(const code_reader *reader, rf_field list) {
    rafter_kernel *kernel = reader->kernel;
    for (size_t i = 0; reader->includes_any && i < reader->folders.count; i++) {
        char folder[PATH_MAX];
        if (!realpath(*reader->folders.items[i] ? reader->folders.items[i] : ".", folder))
            continue;
        if (strchr(folder, '"'))
            return RF_BAD(list,
                          "compilers cannot include from a folder with a quote in its name: %s",
                          folder);
        const char *quote = strpbrk(folder, " \t\r\n") ? "\"" : "";
        const char *option;
        RF_TRY(rf_spec_print(kernel, &option, " -I %s%s%s", quote, folder, quote));
        const char *same = strstr(kernel->options, option);
        if (!same || !strchr(" ", same[strlen(option)]))
            RF_TRY(rf_spec_print(kernel, &kernel->options, "%s%s", kernel->options, option));
    }
    if (strlen(kernel->options) > 2 * RAFTER_CONFIGURATION_SIZE)
        return RF_BAD(list, "longer than the limit of %d characters",
                      2 * RAFTER_CONFIGURATION_SIZE);
    return RAFTER_OK;
}

static rafter_status read_all(code_reader *reader, rf_field described) {
    rafter_kernel *kernel = reader->kernel;
    const rf_field options = rf_member(described, "CompilerOptions");
    const rf_field reference = rf_member(described, "ReferenceKernel");
    int language = 0;
    RF_TRY(rf_get_choice(rf_member(described, "Language"), "OpenCL", &language));
    RF_TRY(read_options(reader, options));
    RF_TRY(read_entry_point(kernel, described, &kernel->tuned));
    RF_TRY(read_text(reader, described, &kernel->tuned.text));
    RF_TRY(rf_expect_object(
        reference, "KernelName KernelFile KernelSource GlobalSizeType GlobalSize LocalSize",
        false));
    if (reference.json)
        RF_TRY(read_entry_point(kernel, reference, &kernel->reference));
    kernel->reference.text = kernel->tuned.text;
    if (rf_member(reference, "KernelFile").json || rf_member(reference, "KernelSource").json)
        RF_TRY(read_text(reader, reference, &kernel->reference.text));
    return add_folders_to_options(reader, options);
}

rafter_status rf_read_code(rafter_kernel *kernel, rf_field described) {
    code_reader reader = {.kernel = kernel};
    const rafter_status status = read_all(&reader, described);
    free(reader.folders.items);
    return status;
}
