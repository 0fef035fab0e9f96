#include "tuner/trial/process.h"

#include "base/embedded.h"
#include "tuner/trial/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROGRAM_NAME "rafter-worker"

static rafter_status cannot_start(int error) {
    return RF_FAIL(RAFTER_ERROR_DEVICE, "cannot start a process for trials: %s", strerror(error));
}

/* Moves it above the numbers that a worker's files are given, so that none replaces another. */
static int out_of_the_way(int file) {
    const int moved = file < 0 ? file : fcntl(file, F_DUPFD_CLOEXEC, RF_TASK_FD + 1);
    if (file >= 0)
        close(file);
    return moved;
}

static rafter_status make_file(const void *data, size_t bytes, int *file) {
    *file = out_of_the_way(memfd_create(PROGRAM_NAME, MFD_CLOEXEC));
    if (*file < 0)
        return cannot_start(errno);
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(*file, (const char *)data + done, bytes - done);
        if (written < 0)
            return cannot_start(errno);
        done += (size_t)written;
    }
    return RAFTER_OK;
}

rafter_status rf_launcher_open(rf_launcher *launcher, const rafter_device *device,
                               const rf_task *task) {
    *launcher = (rf_launcher){-1, -1, task->workload, ""};
    snprintf(launcher->device, sizeof launcher->device, "%s:%d", device->info.backend,
             device->info.ordinal);
    RF_TRY(make_file(rf_worker_program, rf_worker_program_bytes, &launcher->program));
    return make_file(task->data, task->bytes, &launcher->task);
}

void rf_launcher_close(rf_launcher *launcher) {
    close(launcher->program);
    close(launcher->task);
}

/* In a process group of its own, so that Ctrl-C reaches the search alone. */
static int spawn(const rf_launcher *launcher, int socket, rf_process *process) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, process->errors, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, socket, RF_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&files, launcher->task, RF_TASK_FD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", launcher->program);
    char *const arguments[] = {PROGRAM_NAME, (char *)launcher->workload, (char *)launcher->device,
                               nullptr};
    const int error = posix_spawn(&process->pid, path, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

rafter_status rf_process_start(const rf_launcher *launcher, rf_process *process) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(errno);
    *process = (rf_process){.socket = ends[0],
                            .errors = out_of_the_way(memfd_create(PROGRAM_NAME, MFD_CLOEXEC))};
    const int far_end = out_of_the_way(ends[1]);
    const int error =
        far_end < 0 || process->errors < 0 ? errno : spawn(launcher, far_end, process);
    close(far_end);
    if (!error)
        return RAFTER_OK;
    close(process->socket);
    close(process->errors);
    process->pid = 0;
    return cannot_start(error);
}

/* The whole group, as a driver may have started a compiler or a linker. */
void rf_process_kill(const rf_process *process) {
    if (process->pid)
        kill(-process->pid, SIGKILL);
}

static void describe_end(const rf_process *process, int status, char how[RF_MESSAGE_SIZE]) {
    char errors[1024] = "";
    const ssize_t length = pread(process->errors, errors, sizeof errors - 1, 0);
    const char *separator = length > 0 ? "; it wrote:\n" : "";
    if (WIFSIGNALED(status))
        snprintf(how, RF_MESSAGE_SIZE, "its process died of signal %d (%s)%s%s", WTERMSIG(status),
                 strsignal(WTERMSIG(status)), separator, errors);
    else
        snprintf(how, RF_MESSAGE_SIZE, "its process ended with status %d%s%s", WEXITSTATUS(status),
                 separator, errors);
}

int rf_process_end(rf_process *process, char how[RF_MESSAGE_SIZE]) {
    if (!process->pid)
        return 0;
    rf_process_kill(process);
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (how)
        describe_end(process, status, how);
    close(process->socket);
    close(process->errors);
    process->pid = 0;
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}
