/* A journal is a file of JSON lines that only grows. A line that was cut short is passed over. */
#include "tuner/store/journal.h"

#include "base/hash.h"
#include "tuner/space.h"
#include "tuner/store/t4.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define FOLDER "trials"
#define BLAME "the machine twice went down while it ran"

constexpr int MAX_JOURNAL_BYTES = 1 << 30;

/* The device's name, for rf_journals_remove, and a hash of the whole key. */
static void locate(rf_journal *journal, const rf_task *task) {
    const rf_problem *problem = journal->problem;
    const rafter_device_info *device = &problem->device->info;
    char traits[RAFTER_CONFIGURATION_SIZE];
    rf_format_traits(problem, traits);
    const char *const parts[] = {device->backend, device->driver, problem->operation->name, traits};
    uint64_t key = rf_hash(task->identity, &problem->operation->kernel_version, sizeof(int));
    for (size_t i = 0; i < RF_COUNT(parts); i++)
        key = rf_hash(key, parts[i], strlen(parts[i]));
    char name[NAME_MAX];
    snprintf(name, sizeof name, FOLDER "/%.200s@%016llx", device->name, (unsigned long long)key);
    for (char *slash = name + sizeof FOLDER; (slash = strchr(slash, '/'));)
        *slash = '_';
    if (!rf_home_path(RF_HOME_DATA, name, journal->path))
        journal->path[0] = '\0';
}

static void blame(rf_journal *journal, const char *settings) {
    rf_trial trial = {.finished = true, .outcome = RAFTER_TRIAL_CRASHED};
    snprintf(trial.cause, sizeof trial.cause, BLAME);
    if (rf_apply_settings(journal->problem, settings, &trial.configuration) == RAFTER_OK)
        json_object_set_new(journal->trials, settings, rf_t4_result(&trial));
}

/* `open` has, for each trial, the earlier boots in which it began since it last ended. */
static void read_line(rf_journal *journal, const char *line, json_t *open) {
    json_t *entry = json_loads(line, 0, nullptr);
    const char *settings;
    json_t *result = nullptr;
    const char *boot;
    if (json_unpack(entry, "{s:s, s:s}", "begin", &settings, "boot", &boot) == 0) {
        if (!json_object_get(open, settings))
            json_object_set_new(open, settings, json_object());
        if (strcmp(boot, journal->boot) != 0)
            json_object_set_new(json_object_get(open, settings), boot, json_true());
    } else if (json_unpack(entry, "{s:s, s:F, s?o}", "end", &settings, "spent",
                           &journal->seconds_spent, "result", &result) == 0) {
        json_object_del(open, settings);
        if (result)
            json_object_set(journal->trials, settings, result);
    }
    json_decref(entry);
}

static void load(rf_journal *journal) {
    rf_bytes file = {};
    json_t *open = json_object();
    if (rf_read_file(journal->path, MAX_JOURNAL_BYTES, &file) == RAFTER_OK)
        for (char *rest = file.items; rest;)
            read_line(journal, strsep(&rest, "\n"), open);
    const char *settings;
    json_t *boots;
    json_object_foreach (open, settings, boots) {
        if (json_object_size(boots) >= 2 && !json_object_get(journal->trials, settings))
            blame(journal, settings);
    }
    json_decref(open);
    free(file.items);
}

void rf_journal_open(rf_journal *journal, const rf_problem *problem, const rf_task *task,
                     bool on_disk) {
    *journal = (rf_journal){.problem = problem, .trials = json_object()};
    rf_bytes boot = {};
    if (rf_read_file("/proc/sys/kernel/random/boot_id", sizeof journal->boot, &boot) == RAFTER_OK)
        snprintf(journal->boot, sizeof journal->boot, "%.36s", boot.items);
    free(boot.items);
    if (on_disk)
        locate(journal, task);
    if (journal->path[0])
        load(journal);
}

void rf_journal_close(rf_journal *journal) {
    json_decref(journal->trials);
}

rafter_status rf_journal_visit(const rf_journal *journal, rf_trial_visitor *visit, void *context) {
    const char *settings;
    json_t *result;
    json_object_foreach (journal->trials, settings, result) {
        rf_configuration configuration = {};
        if (rf_apply_settings(journal->problem, settings, &configuration) == RAFTER_OK)
            RF_TRY(visit(&configuration, rf_t4_seconds(result), context));
    }
    return RAFTER_OK;
}

double rf_journal_seconds(const rf_journal *journal, const rf_configuration *configuration) {
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(configuration, settings);
    const json_t *result = json_object_get(journal->trials, settings);
    return result ? rf_t4_seconds(result) : -1;
}

void rf_journal_reconsider(rf_journal *journal, double timeout_seconds) {
    const char *settings;
    json_t *result;
    void *next;
    bool any_is_good = false;
    json_object_foreach (journal->trials, settings, result)
        any_is_good |= rf_t4_seconds(result) > 0;
    json_object_foreach_safe (journal->trials, next, settings, result) {
        const char *invalidity = "";
        const char *cause = "";
        double milliseconds = 0;
        json_unpack(result, "{s:s, s:{s:F}, s?s}", "invalidity", &invalidity, "times", "validation",
                    &milliseconds, "cause", &cause);
        if (any_is_good ? strcmp(invalidity, "timeout") == 0 && milliseconds < timeout_seconds * 1e3
                        : strcmp(cause, BLAME) != 0)
            json_object_del(journal->trials, settings);
    }
}

/* Each line starts with the line end, so that it never continues one that was cut short. */
static void append(const rf_journal *journal, json_t *entry, bool durably) {
    char *text = journal->path[0] && !rf_make_parents(journal->path)
                     ? json_dumps(entry, JSON_REAL_PRECISION(6))
                     : nullptr;
    const int file =
        text ? open(journal->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666) : -1;
    if (file >= 0) {
        dprintf(file, "\n%s", text);
        if (durably)
            fdatasync(file);
        close(file);
    }
    free(text);
    json_decref(entry);
}

void rf_journal_begin(rf_journal *journal, const rf_trial *trials, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char settings[RAFTER_CONFIGURATION_SIZE];
        rf_format_configuration(&trials[i].configuration, settings);
        append(journal, json_pack("{s:s, s:s}", "begin", settings, "boot", journal->boot),
               i + 1 == count);
    }
}

void rf_journal_end(rf_journal *journal, const rf_trial *trial, double spent) {
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&trial->configuration, settings);
    json_t *result = trial->finished ? rf_t4_result(trial) : nullptr;
    if (result)
        json_object_set_new(journal->trials, settings, result);
    append(journal,
           json_pack("{s:s, s:f, s:O*}", "end", settings, "spent", journal->seconds_spent + spent,
                     "result", trial->may_pass_later ? nullptr : result),
           false);
}

rafter_status rf_journals_remove(const char *device) {
    char path[PATH_MAX];
    DIR *folder = rf_home_path(RF_HOME_DATA, FOLDER, path) ? opendir(path) : nullptr;
    if (!folder)
        return RAFTER_OK;
    rafter_status status = RAFTER_OK;
    for (const struct dirent *entry; !status && (entry = readdir(folder));) {
        const char *end = strrchr(entry->d_name, '@');
        const char *match = strcasestr(entry->d_name, device);
        if (end && match && match + strlen(device) <= end &&
            unlinkat(dirfd(folder), entry->d_name, 0) != 0)
            status = RF_FAIL(RAFTER_ERROR_FILE, "%s/%s: %s", path, entry->d_name, strerror(errno));
    }
    closedir(folder);
    return status;
}
