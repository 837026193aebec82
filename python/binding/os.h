/* What the thread pool needs from the operating system, on POSIX and on Windows. Atomics are C11's own: MSVC has them
 * from version 17.5, behind a flag that CMakeLists.txt passes. */
#ifndef PTERON_OS_H
#define PTERON_OS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <process.h>
#include <windows.h>
typedef HANDLE os_handle;
typedef SRWLOCK os_lock;
typedef CONDITION_VARIABLE os_condition;
typedef DWORD os_process;
#else
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
typedef pthread_t os_handle;
typedef pthread_mutex_t os_lock;
typedef pthread_cond_t os_condition;
typedef pid_t os_process;
#endif

/* The caller sets `body` and `argument`. The record must not move between starting the thread and joining it. */
typedef struct os_thread {
    void (*body)(void *);
    void *argument;
    os_handle handle;
} os_thread;

#ifdef _WIN32

static inline unsigned __stdcall os_thread_main(void *record) {
    const os_thread *thread = record;
    thread->body(thread->argument);
    return 0;
}

static inline bool os_thread_start(os_thread *thread) {
    thread->handle = (HANDLE)_beginthreadex(NULL, 0, os_thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

static inline void os_thread_join(os_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

static inline void os_relax(void) { YieldProcessor(); }
static inline void os_yield(void) { SwitchToThread(); }
static inline os_process os_this_process(void) { return GetCurrentProcessId(); }

static inline void os_lock_init(os_lock *lock) { InitializeSRWLock(lock); }
static inline void os_lock_destroy(os_lock *lock) { (void)lock; }
static inline void os_acquire(os_lock *lock) { AcquireSRWLockExclusive(lock); }
static inline void os_release(os_lock *lock) { ReleaseSRWLockExclusive(lock); }

static inline void os_condition_init(os_condition *condition) { InitializeConditionVariable(condition); }
static inline void os_condition_destroy(os_condition *condition) { (void)condition; }
static inline void os_wake_all(os_condition *condition) { WakeAllConditionVariable(condition); }
static inline void os_wait(os_condition *condition, os_lock *lock) {
    SleepConditionVariableSRW(condition, lock, INFINITE, 0);
}

static inline void *os_aligned_alloc(size_t alignment, size_t size) { return _aligned_malloc(size, alignment); }
static inline void os_aligned_free(void *memory) { _aligned_free(memory); }

#else

static inline void *os_thread_main(void *record) {
    const os_thread *thread = record;
    thread->body(thread->argument);
    return NULL;
}

static inline bool os_thread_start(os_thread *thread) {
    return pthread_create(&thread->handle, NULL, os_thread_main, thread) == 0;
}

static inline void os_thread_join(os_thread *thread) { pthread_join(thread->handle, NULL); }

/* A pause of some tens of cycles in a loop that polls, which leaves the core to its other hardware thread. */
static inline void os_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static inline void os_yield(void) { sched_yield(); }
static inline os_process os_this_process(void) { return getpid(); }

static inline void os_lock_init(os_lock *lock) { pthread_mutex_init(lock, NULL); }
static inline void os_lock_destroy(os_lock *lock) { pthread_mutex_destroy(lock); }
static inline void os_acquire(os_lock *lock) { pthread_mutex_lock(lock); }
static inline void os_release(os_lock *lock) { pthread_mutex_unlock(lock); }

static inline void os_condition_init(os_condition *condition) { pthread_cond_init(condition, NULL); }
static inline void os_condition_destroy(os_condition *condition) { pthread_cond_destroy(condition); }
static inline void os_wake_all(os_condition *condition) { pthread_cond_broadcast(condition); }
static inline void os_wait(os_condition *condition, os_lock *lock) { pthread_cond_wait(condition, lock); }

/* `size` is a multiple of `alignment`. */
static inline void *os_aligned_alloc(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
static inline void os_aligned_free(void *memory) { free(memory); }

#endif

/* Linux may wake a thread on the core of the one that woke it, above all in a virtual machine, and leave the two to
 * take turns there while another core idles. `os_leave_core` moves the calling thread away, and does not pin it. */
#if defined(__linux__) && defined(_GNU_SOURCE)
static inline int os_this_core(void) { return sched_getcpu(); }

static inline void os_leave_core(int core) {
    cpu_set_t allowed;
    if (core < 0 || core != os_this_core() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
static inline int os_this_core(void) { return -1; }
static inline void os_leave_core(int core) { (void)core; }
#endif

#endif
