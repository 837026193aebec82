#include "pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Jobs follow each other within microseconds during a run, so an idle worker polls for a while before it sleeps. */
enum { POLLS = 1 << 20, POLLS_PER_YIELD = 1 << 10, CACHE_LINE = 64 };

/* Each worker starts on its own run of a job's tasks, and then helps the others. So from one layer to the next it
 * gets the same part of an image, which is still in its cache. */
typedef struct share {
    _Alignas(CACHE_LINE) atomic_size_t unclaimed; /* set last; the rest holds until the job is finished */
    size_t end;
    pt_task *task;
    void *data;
    pthread_t thread;
} share;

typedef struct pool {
    pt_threads hook;
    pid_t owner; /* a forked child has none of the threads */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    atomic_uint started, sleepers;
    atomic_bool stopping;
    unsigned thread_count;
    _Alignas(CACHE_LINE) atomic_size_t unfinished;
    share shares[];
} pool;

static void work(pool *p, unsigned worker) {
    size_t done = 0;
    for (unsigned turn = 0; turn < p->hook.workers; turn++) {
        share *s = &p->shares[(worker + turn) % p->hook.workers];
        for (size_t left = atomic_load(&s->unclaimed); left;) {
            if (!atomic_compare_exchange_weak(&s->unclaimed, &left, left - 1)) continue;
            s->task(s->data, s->end - left, worker);
            done++;
            left = atomic_load(&s->unclaimed);
        }
    }
    if (done) atomic_fetch_sub(&p->unfinished, done);
}

static bool idle(pool *p, unsigned worker) {
    return !atomic_load(&p->shares[worker].unclaimed) && !atomic_load(&p->stopping);
}

static void *serve(void *argument) {
    pool *p = argument;
    const unsigned worker = atomic_fetch_add(&p->started, 1) + 1;
    while (!atomic_load(&p->stopping)) {
        work(p, worker);
        for (int poll = 1; poll < POLLS && idle(p, worker); poll++)
            if (poll % POLLS_PER_YIELD == 0) sched_yield();
        if (!idle(p, worker)) continue;
        pthread_mutex_lock(&p->mutex);
        atomic_fetch_add(&p->sleepers, 1);
        if (idle(p, worker)) pthread_cond_wait(&p->wake, &p->mutex);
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
    const size_t workers = p->hook.workers;
    atomic_store(&p->unfinished, count);
    for (size_t worker = 0, end = 0; worker < workers; worker++) {
        share *s = &p->shares[worker];
        const size_t size = count / workers + (worker < count % workers);
        s->task = task, s->data = data, s->end = end += size;
        atomic_store(&s->unclaimed, size);
    }
    wake_sleepers(p);
    work(p, 0);
    for (unsigned poll = 1; atomic_load(&p->unfinished); poll++)
        if (poll % POLLS_PER_YIELD == 0) sched_yield();
}

pt_threads *pool_start(unsigned workers) {
    const size_t size = sizeof(pool) + workers * sizeof(share);
    pool *p = aligned_alloc(CACHE_LINE, size);
    if (!p) return NULL;
    memset(p, 0, size);
    p->hook = (pt_threads){run, p, workers};
    p->owner = getpid();
    pthread_mutex_init(&p->mutex, NULL);
    pthread_cond_init(&p->wake, NULL);
    for (; p->thread_count + 1 < workers; p->thread_count++) {
        if (pthread_create(&p->shares[p->thread_count + 1].thread, NULL, serve, p) == 0) continue;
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
        for (unsigned at = 1; at <= p->thread_count; at++) pthread_join(p->shares[at].thread, NULL);
        pthread_cond_destroy(&p->wake);
        pthread_mutex_destroy(&p->mutex);
    }
    free(p);
}
