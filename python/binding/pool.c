#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Jobs follow each other within microseconds during a run, so an idle worker polls for a while before it sleeps. */
enum { POLLS = 1 << 17, POLLS_PER_YIELD = 1 << 10 };

typedef struct pool {
    pt_threads hook;
    pid_t owner; /* a forked child has none of the threads */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_uint started, sleepers;
    atomic_bool stopping;

    /* The job. `unclaimed` is set last, and the rest holds until `unfinished` is 0. */
    pt_task *task;
    void *data;
    size_t count;
    atomic_size_t unclaimed, unfinished;

    unsigned thread_count;
    pthread_t threads[];
} pool;

static void work(pool *p, unsigned worker) {
    for (size_t left = atomic_load(&p->unclaimed); left;) {
        if (!atomic_compare_exchange_weak(&p->unclaimed, &left, left - 1)) continue;
        p->task(p->data, p->count - left, worker);
        atomic_fetch_sub(&p->unfinished, 1);
        left = atomic_load(&p->unclaimed);
    }
}

static bool idle(pool *p) { return !atomic_load(&p->unclaimed) && !atomic_load(&p->stopping); }

static void *serve(void *argument) {
    pool *p = argument;
    const unsigned worker = atomic_fetch_add(&p->started, 1) + 1;
    while (!atomic_load(&p->stopping)) {
        work(p, worker);
        for (int poll = 1; poll < POLLS && idle(p); poll++)
            if (poll % POLLS_PER_YIELD == 0) sched_yield();
        if (!idle(p)) continue;
        pthread_mutex_lock(&p->mutex);
        atomic_fetch_add(&p->sleepers, 1);
        if (idle(p)) pthread_cond_wait(&p->wake, &p->mutex);
        atomic_fetch_sub(&p->sleepers, 1);
        pthread_mutex_unlock(&p->mutex);
    }
    return NULL;
}

static void wake_sleepers(pool *p) {
    if (!atomic_load(&p->sleepers) || getpid() != p->owner) return;
    pthread_mutex_lock(&p->mutex);
    pthread_cond_broadcast(&p->wake);
    pthread_mutex_unlock(&p->mutex);
}

static void run(void *argument, size_t count, pt_task *task, void *data) {
    pool *p = argument;
    p->task = task;
    p->data = data;
    p->count = count;
    atomic_store(&p->unfinished, count);
    atomic_store(&p->unclaimed, count);
    wake_sleepers(p);
    work(p, 0);
    for (unsigned poll = 1; atomic_load(&p->unfinished); poll++)
        if (poll % POLLS_PER_YIELD == 0) sched_yield();
}

pt_threads *pool_start(unsigned workers) {
    pool *p = calloc(1, sizeof *p + workers * sizeof(pthread_t));
    if (!p) return NULL;
    p->hook = (pt_threads){run, p, workers};
    p->owner = getpid();
    pthread_mutex_init(&p->mutex, NULL);
    pthread_cond_init(&p->wake, NULL);
    for (; p->thread_count + 1 < workers; p->thread_count++) {
        if (pthread_create(&p->threads[p->thread_count], NULL, serve, p) == 0) continue;
        pool_stop(&p->hook);
        return NULL;
    }
    return &p->hook;
}

void pool_stop(pt_threads *threads) {
    pool *p = threads->pool;
    if (getpid() == p->owner) {
        atomic_store(&p->stopping, true);
        wake_sleepers(p);
        for (unsigned at = 0; at < p->thread_count; at++) pthread_join(p->threads[at], NULL);
        pthread_cond_destroy(&p->wake);
        pthread_mutex_destroy(&p->mutex);
    }
    free(p);
}
