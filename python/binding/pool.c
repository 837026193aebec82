#include "pool.h"

#include "os.h"

#include <string.h>

/* Jobs follow each other within microseconds during a run, so an idle worker polls for some milliseconds before it
 * sleeps. Now and then it yields, in case that the thread which it waits for needs its core. */
enum { POLLS = 1 << 17, POLLS_PER_YIELD = 1 << 10, CACHE_LINE = 64 };

/* Each worker owns a run of a job's tasks, which it takes from the front. When it has no more, it takes the others'
 * from the back. So from one layer to the next it gets the same band of an image, which is still in its cache. */
typedef struct share {
    _Alignas(CACHE_LINE) atomic_size_t unclaimed; /* set last; who lowers it may take one task */
    size_t front;
    atomic_size_t back;
    pt_task *task;
    void *data;
    os_thread thread;
} share;

typedef struct pool {
    pt_threads hook;
    os_process owner; /* a forked child has none of the threads */
    os_lock mutex;
    os_condition wake;
    atomic_uint started, sleepers;
    atomic_bool stopping;
    atomic_int callers_core;
    unsigned thread_count;
    _Alignas(CACHE_LINE) atomic_size_t unfinished;
    share shares[];
} pool;

static bool claim(share *s) {
    size_t left = atomic_load(&s->unclaimed);
    while (left)
        if (atomic_compare_exchange_weak(&s->unclaimed, &left, left - 1)) return true;
    return false;
}

static void work(pool *p, unsigned worker) {
    size_t done = 0;
    for (share *own = &p->shares[worker]; claim(own); done++) own->task(own->data, own->front++, worker);
    for (unsigned turn = 1; turn < p->hook.workers; turn++) {
        share *other = &p->shares[(worker + turn) % p->hook.workers];
        for (; claim(other); done++) other->task(other->data, atomic_fetch_sub(&other->back, 1) - 1, worker);
    }
    if (done) atomic_fetch_sub(&p->unfinished, done);
}

static void wait_a_little(unsigned poll) {
    if (poll % POLLS_PER_YIELD)
        os_relax();
    else
        os_yield();
}

static bool idle(pool *p, unsigned worker) {
    return !atomic_load(&p->shares[worker].unclaimed) && !atomic_load(&p->stopping);
}

static void serve(void *argument) {
    pool *p = argument;
    const unsigned worker = atomic_fetch_add(&p->started, 1) + 1;
    while (!atomic_load(&p->stopping)) {
        os_leave_core(atomic_load(&p->callers_core));
        work(p, worker);
        for (unsigned poll = 1; poll < POLLS && idle(p, worker); poll++) wait_a_little(poll);
        if (!idle(p, worker)) continue;
        os_acquire(&p->mutex);
        atomic_fetch_add(&p->sleepers, 1);
        if (idle(p, worker)) os_wait(&p->wake, &p->mutex);
        atomic_fetch_sub(&p->sleepers, 1);
        os_release(&p->mutex);
    }
}

static void wake_sleepers(pool *p) {
    if (!atomic_load(&p->sleepers) || os_this_process() != p->owner) return;
    os_acquire(&p->mutex);
    os_wake_all(&p->wake);
    os_release(&p->mutex);
}

static void run(void *argument, size_t count, pt_task *task, void *data) {
    pool *p = argument;
    const size_t workers = p->hook.workers;
    const int core = os_this_core();
    if (atomic_load(&p->callers_core) != core) atomic_store(&p->callers_core, core);

    /* These stores do not wait for their cache lines, which other cores hold. One fence then waits for all. */
    atomic_store_explicit(&p->unfinished, count, memory_order_relaxed);
    for (size_t worker = 0, first = 0; worker < workers; worker++) {
        share *s = &p->shares[worker];
        const size_t size = count / workers + (worker < count % workers);
        s->task = task;
        s->data = data;
        s->front = first;
        first += size;
        atomic_store_explicit(&s->back, first, memory_order_relaxed);
        atomic_store_explicit(&s->unclaimed, size, memory_order_release);
    }
    atomic_thread_fence(memory_order_seq_cst);
    wake_sleepers(p);
    work(p, 0);
    for (unsigned poll = 1; atomic_load(&p->unfinished); poll++) wait_a_little(poll);
}

pt_threads *pool_start(unsigned workers) {
    const size_t size = sizeof(pool) + workers * sizeof(share);
    pool *p = os_aligned_alloc(CACHE_LINE, size);
    if (!p) return NULL;
    memset(p, 0, size);
    p->hook = (pt_threads){run, p, workers};
    p->owner = os_this_process();
    p->callers_core = os_this_core();
    os_lock_init(&p->mutex);
    os_condition_init(&p->wake);
    for (; p->thread_count + 1 < workers; p->thread_count++) {
        os_thread *thread = &p->shares[p->thread_count + 1].thread;
        *thread = (os_thread){.body = serve, .argument = p};
        if (os_thread_start(thread)) continue;
        pool_stop(&p->hook);
        return NULL;
    }
    return &p->hook;
}

void pool_stop(pt_threads *threads) {
    pool *p = threads->pool;
    if (os_this_process() == p->owner) {
        atomic_store(&p->stopping, true);
        wake_sleepers(p);
        for (unsigned at = 1; at <= p->thread_count; at++) os_thread_join(&p->shares[at].thread);
        os_condition_destroy(&p->wake);
        os_lock_destroy(&p->mutex);
    }
    os_aligned_free(p);
}
