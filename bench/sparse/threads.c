#include "bench/sparse/threads.h"

#include "base/array.h"

#include <pthread.h>
#include <sched.h>

constexpr int MOST_THREADS = 64;

typedef struct loop {
    size_t count, chunk, next;
    void (*work)(void *context, size_t first, size_t end);
    void *context;
} loop;

int core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
}

static void *take_chunks(void *argument) {
    loop *l = argument;
    for (size_t first;
         (first = __atomic_fetch_add(&l->next, l->chunk, __ATOMIC_RELAXED)) < l->count;)
        l->work(l->context, first, RF_MIN(first + l->chunk, l->count));
    return nullptr;
}

void in_parallel(size_t count, size_t chunk, void (*work)(void *context, size_t first, size_t end),
                 void *context) {
    loop l = {count, chunk, 0, work, context};
    const size_t cores = (size_t)core_count(), chunks = rf_divide_up(count, chunk);
    pthread_t threads[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < RF_MIN(cores, chunks) && started < MOST_THREADS &&
           !pthread_create(&threads[started], nullptr, take_chunks, &l))
        started++;
    take_chunks(&l);
    while (started)
        pthread_join(threads[--started], nullptr);
}
