#include "host/cli/inputs.h"

#include "base/file.h"
#include "host/cli/photo/photo.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <search.h>
#include <string.h>

bool is_video(const input *source) {
    return !source->absolute;
}

static void report(input_list *inputs, const char *path, const char *cause) {
    fprintf(stderr, "rafter: %s: %s\n", path, cause);
    inputs->unreadable++;
}

/* Its absolute path is `folder`, which ends with a slash, and then `below`. */
static rafter_status add(input_list *inputs, const char *path, const char *folder,
                         const char *below, const struct stat *identity) {
    RF_TRY(RF_APPEND(inputs->files,
                     (input){strdup(path), nullptr, identity->st_dev, identity->st_ino}));
    input *added = &inputs->files.items[inputs->files.count - 1];
    if (folder && asprintf(&added->absolute, "%s%s", folder, below) < 0) {
        added->absolute = nullptr;
        return RF_OUT_OF_MEMORY();
    }
    return added->path ? RAFTER_OK : RF_OUT_OF_MEMORY();
}

static rafter_status narrow_root(input_list *inputs, const char *folder) {
    if (!inputs->root && !(inputs->root = strdup(folder)))
        return RF_OUT_OF_MEMORY();
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == inputs->root[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    inputs->root[shared] = '\0';
    return RAFTER_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_left_out(const FTSENT *entry, const struct stat *except) {
    return entry->fts_level > 0 &&
           (entry->fts_name[0] == '.' ||
            (entry->fts_info == FTS_D && entry->fts_statp->st_dev == except->st_dev &&
             entry->fts_statp->st_ino == except->st_ino));
}

static rafter_status walk(input_list *inputs, char *path, const char *folder,
                          const struct stat *except) {
    FTS *tree = fts_open((char *[]){path, nullptr}, FTS_LOGICAL, by_name);
    if (!tree)
        return RF_OUT_OF_MEMORY();
    const size_t before = inputs->files.count + inputs->unreadable;
    rafter_status status = RAFTER_OK;
    for (FTSENT *entry; !status && (entry = fts_read(tree));) {
        const char *below = entry->fts_path + RF_MIN(strlen(path), entry->fts_pathlen);
        const int kind = entry->fts_info;
        if (is_left_out(entry, except))
            fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            report(inputs, entry->fts_path, strerror(entry->fts_errno));
        else if ((kind == FTS_F || kind == FTS_SLNONE) && has_photo_extension(entry->fts_name))
            status =
                add(inputs, entry->fts_path, folder, below + strspn(below, "/"), entry->fts_statp);
    }
    fts_close(tree);
    if (!status && inputs->files.count + inputs->unreadable == before)
        report(inputs, path, "no photos in this folder");
    return status;
}

/* The real path of a folder, or of the one that a file is named in, with a slash at its end. */
static bool resolve_folder(const char *path, bool is_folder, char folder[PATH_MAX + 1]) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (!realpath(is_folder ? copy : dirname(copy), folder))
        return false;
    if (strcmp(folder, "/") != 0)
        memcpy(folder + strlen(folder), "/", 2);
    return true;
}

static rafter_status add_argument(input_list *inputs, char *path, const struct stat *except) {
    struct stat identity = {};
    char folder[PATH_MAX + 1];
    if (strcmp(path, "-") == 0)
        return add(inputs, path, nullptr, nullptr, &identity);
    if (stat(path, &identity) != 0 || !resolve_folder(path, S_ISDIR(identity.st_mode), folder)) {
        report(inputs, path, strerror(errno));
        return RAFTER_OK;
    }
    RF_TRY(narrow_root(inputs, folder));
    return S_ISDIR(identity.st_mode)
               ? walk(inputs, path, folder, except)
               : add(inputs, path, folder, path + rf_folder_length(path), &identity);
}

static int by_identity(const void *one, const void *other) {
    const input *a = one;
    const input *b = other;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

bool is_input(const input_list *inputs, const struct stat *file) {
    return tfind(&(input){.device = file->st_dev, .inode = file->st_ino}, &inputs->identities,
                 by_identity);
}

rafter_status list_inputs(char **arguments, size_t count, const char *except, input_list *inputs) {
    struct stat left_out = {};
    if (except)
        stat(except, &left_out);
    for (size_t i = 0; i < count; i++)
        RF_TRY(add_argument(inputs, arguments[i], &left_out));
    for (size_t i = 0; i < inputs->files.count; i++) {
        inputs->has_video |= is_video(&inputs->files.items[i]);
        if (!tsearch(&inputs->files.items[i], &inputs->identities, by_identity))
            return RF_OUT_OF_MEMORY();
    }
    return RAFTER_OK;
}

void release_inputs(input_list *inputs) {
    for (size_t i = 0; i < inputs->files.count; i++) {
        tdelete(&inputs->files.items[i], &inputs->identities, by_identity);
        free(inputs->files.items[i].path);
        free(inputs->files.items[i].absolute);
    }
    free(inputs->files.items);
    free(inputs->root);
}
