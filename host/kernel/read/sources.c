/* Sources and compiler options. Included files are copied in when a spec is loaded, so that a
 * source is one text: it cannot change during a search, and no cache can miss a change of a header.
 *
 * OpenCL gets each file in the place of its #include. C++ libraries include theirs far too often
 * for that, so NVRTC gets each once, after the source and under a number.
 */
#include "base/hash.h"
#include "host/kernel/read/parts.h"

#include <stdlib.h>

constexpr int MAX_SOURCE_BYTES = 16 << 20;
constexpr int MAX_NESTING = 64;
constexpr int MAX_OPTIONS = 64;
constexpr int MAX_HEADERS = 4096;

typedef struct open_file {
    const char *path; /* absolute */
    const char *name; /* for the compiler's messages */
    const struct open_file *includer;
    int depth;
} open_file;

typedef struct source_reader {
    rafter_kernel *kernel;
    const char *folders[MAX_OPTIONS]; /* to include from, each with a slash at its end */
    size_t folder_count;
    FILE *out;
    RF_ARRAY(open_file) headers; /* of C++ */
} source_reader;

/* What follows "#word" on the line, or null. */
static const char *after_directive(const char *line, const char *word) {
    line += strspn(line, " \t");
    if (*line++ != '#')
        return nullptr;
    line += strspn(line, " \t");
    return strncmp(line, word, strlen(word)) == 0
               ? line + strlen(word) + strspn(line + strlen(word), " \t")
               : nullptr;
}

static bool ends_in_comment(const char *from, const char *end, bool in_comment) {
    for (bool in_string = false; from < end; from++) {
        if (!in_comment && !in_string && strncmp(from, "//", 2) == 0)
            break;
        in_string ^= !in_comment && *from == '"';
        const bool toggles = !in_string && strncmp(from, in_comment ? "*/" : "/*", 2) == 0;
        in_comment ^= toggles;
        from += toggles;
    }
    return in_comment;
}

static bool find_included(const source_reader *reader, const open_file *from, const char *name,
                          char real[PATH_MAX]) {
    for (size_t i = 0; i <= reader->folder_count; i++) {
        const char *folder = name[0] == '/' ? "" : i ? reader->folders[i - 1] : from->path;
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s", rf_folder_length(folder), folder, name);
        if (*name && realpath(path, real))
            return true;
    }
    return false;
}

static void mark_line(const source_reader *reader, const open_file *file, size_t line) {
    fprintf(reader->out, "\n#line %zu \"%.*s\"\n", line, (int)strcspn(file->name, "\"\\\r\n"),
            file->name);
}

static rafter_status copy_file(source_reader *reader, const open_file *file);

static rafter_status refer_to_header(source_reader *reader, const char *real, const char *name) {
    size_t number = 0;
    while (number < reader->headers.count && strcmp(reader->headers.items[number].path, real) != 0)
        number++;
    fprintf(reader->out, "#include \"%zu\"", number);
    if (number < reader->headers.count)
        return RAFTER_OK;
    if (number == MAX_HEADERS || ftell(reader->out) > MAX_SOURCE_BYTES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "its includes pass the limit of %d files or %d MB",
                       MAX_HEADERS, MAX_SOURCE_BYTES >> 20);
    open_file header = {};
    RF_TRY(rf_spec_print(reader->kernel, &header.path, "%s", real));
    RF_TRY(rf_spec_print(reader->kernel, &header.name, "%s", name));
    RF_TRY(RF_APPEND(reader->kernel->files, header.path));
    return RF_APPEND(reader->headers, header);
}

static rafter_status copy_headers(source_reader *reader) {
    for (size_t number = 0; number < reader->headers.count; number++) {
        const open_file header = reader->headers.items[number];
        fprintf(reader->out, RF_NEXT_HEADER "%zu\n", number);
        RF_TRY(copy_file(reader, &header));
    }
    return RAFTER_OK;
}

/* One that is not found is left to the compiler, as it may stand under an #if that is false. One
 * that is already open would be empty by its guard. */
static rafter_status copy_included(source_reader *reader, const open_file *from,
                                   const char *directive, const char **rest) {
    char name[PATH_MAX];
    char real[PATH_MAX];
    const size_t length = strcspn(directive + 1, "\">\n");
    snprintf(name, sizeof name, "%.*s", (int)RF_MIN(length, PATH_MAX - 1), directive + 1);
    if (!strspn(directive + 1 + length, "\">") || !find_included(reader, from, name, real))
        return RAFTER_OK;
    *rest = directive + length + 2;
    if (reader->kernel->language == RF_CUDA_CPP)
        return refer_to_header(reader, real, name);
    for (const open_file *open = from; open; open = open->includer)
        if (strcmp(open->path, real) == 0)
            return RAFTER_OK;
    if (from->depth == MAX_NESTING || ftell(reader->out) > MAX_SOURCE_BYTES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "its includes pass the limit of %d levels or %d MB", MAX_NESTING,
                       MAX_SOURCE_BYTES >> 20);
    open_file file = {.name = name, .includer = from, .depth = from->depth + 1};
    RF_TRY(rf_spec_print(reader->kernel, &file.path, "%s", real));
    RF_TRY(RF_APPEND(reader->kernel->files, file.path));
    return copy_file(reader, &file);
}

static rafter_status copy_text(source_reader *reader, const open_file *file, const char *text) {
    bool in_comment = false;
    bool is_guarded = false;
    mark_line(reader, file, 1);
    const char *line = text;
    for (size_t number = 1; *line; number++) {
        const char *end = line + strcspn(line, "\n");
        const char *included = in_comment ? nullptr : after_directive(line, "include");
        const char *pragma = in_comment || is_guarded ? nullptr : after_directive(line, "pragma");
        const char *rest = line;
        if (included && strspn(included, "\"<"))
            RF_TRY(copy_included(reader, file, included, &rest));
        if (pragma && strncmp(pragma, "once", 4) == 0) {
            const unsigned long long guard = rf_hash(0, text, strlen(text));
            fprintf(reader->out, "#ifndef ONCE_%llx\n#define ONCE_%llx", guard, guard);
            is_guarded = true;
            rest = pragma + 4;
        }
        if (rest != line)
            mark_line(reader, file, number);
        fprintf(reader->out, "%.*s\n", (int)(end - rest), rest);
        in_comment = ends_in_comment(rest, end, in_comment);
        line = end + (*end != '\0');
    }
    fputs(is_guarded ? "#endif\n" : "", reader->out);
    return RAFTER_OK;
}

static rafter_status copy_file(source_reader *reader, const open_file *file) {
    rf_bytes text = {};
    rafter_status status = rf_read_text(file->path, MAX_SOURCE_BYTES, &text);
    if (!status)
        status = copy_text(reader, file, text.items);
    free(text.items);
    return status;
}

static rafter_status read_source(source_reader *reader, rf_field owner, const char **text) {
    rafter_kernel *kernel = reader->kernel;
    const rf_field named = rf_member(owner, "KernelFile");
    const rf_field given = rf_member(owner, "KernelSource");
    open_file file = {kernel->folder, "KernelSource", nullptr, 0};
    const char *source = nullptr;
    if (given.json && named.json)
        return RF_BAD(given, "cannot stand beside KernelFile");
    RF_TRY(given.json ? rf_get_text(given, &source) : rf_get_path(kernel, named, &file.path));
    if (!source)
        file.name = file.path + rf_folder_length(file.path);
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    reader->out = draft.out;
    rafter_status status = source ? copy_text(reader, &file, source) : copy_file(reader, &file);
    if (!status)
        status = copy_headers(reader);
    free(reader->headers.items);
    memset(&reader->headers, 0, sizeof reader->headers);
    RF_TRY(rf_draft_close(&draft));
    RF_TRY(rf_spec_keep(kernel, draft.text));
    *text = draft.text;
    return status ? RF_BAD(source ? given : named, "%s", rf_error()) : RAFTER_OK;
}

static rafter_status add_folder(source_reader *reader, const char *name) {
    rafter_kernel *kernel = reader->kernel;
    const char **folder = &reader->folders[reader->folder_count++];
    RF_TRY(rf_spec_print(kernel, folder, "%s%s/", *name == '/' ? "" : kernel->folder, name));
    const char *quote = strchr(*folder, ' ') ? "\"" : "";
    return rf_spec_print(kernel, &kernel->folder_options, "%s -I %s%s%s", kernel->folder_options,
                         quote, *folder, quote);
}

static rafter_status read_options(source_reader *reader, rf_field list) {
    rafter_kernel *kernel = reader->kernel;
    RF_TRY(rf_expect_array(list, MAX_OPTIONS));
    kernel->options = kernel->folder_options = "";
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        const char *option = "";
        RF_TRY(rf_get_text(rf_item(list, i), &option));
        if (strncmp(option, "-I", 2) != 0) {
            RF_TRY(rf_spec_print(kernel, &kernel->options, "%s %s", kernel->options, option));
            continue;
        }
        option += 2 + strspn(option + 2, " ");
        if (!*option)
            RF_TRY(rf_get_text(rf_item(list, ++i), &option));
        RF_TRY(add_folder(reader, option));
    }
    if (strlen(kernel->options) + strlen(kernel->folder_options) > 2 * RAFTER_CONFIGURATION_SIZE)
        return RF_BAD(list, "longer than the limit of %d characters",
                      2 * RAFTER_CONFIGURATION_SIZE);
    return RAFTER_OK;
}

rafter_status rf_read_sources(rafter_kernel *kernel, rf_field described,
                              const rf_spec_origin *origin) {
    source_reader reader = {.kernel = kernel};
    const rf_field reference = rf_member(described, "ReferenceKernel");
    RF_TRY(read_options(&reader, rf_member(described, "CompilerOptions")));
    kernel->tuned.text = origin->tuned_source;
    kernel->reference.text = origin->reference_source;
    if (origin->tuned_source)
        return RAFTER_OK;
    RF_TRY(read_source(&reader, described, &kernel->tuned.text));
    kernel->reference.text = kernel->tuned.text;
    if (rf_member(reference, "KernelFile").json || rf_member(reference, "KernelSource").json)
        return read_source(&reader, reference, &kernel->reference.text);
    return RAFTER_OK;
}
