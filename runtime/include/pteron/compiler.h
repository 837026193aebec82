/* What is particular to a C compiler, each with a fallback in plain C11. All of it is for speed or size, and none
 * changes a result. Only PT_NOINLINE is for applications. The folder of an instruction set in kernels/micro also
 * has its own intrinsics and assembly, and is built only by a compiler that knows them. prelude.h deals with
 * a compiler's flags. */
#ifndef PTERON_COMPILER_H
#define PTERON_COMPILER_H

#if defined(__GNUC__) || defined(__clang__) /* Clang does not define the first when it stands in for MSVC */
#define PT_GNU_C 1                          /* GCC or Clang, with their vector types and inline assembly */
#define PT_PRAGMA(text) _Pragma(#text)

/* Keeps a large stack frame out of callers that mostly do not need it. */
#define PT_NOINLINE __attribute__((noinline))

/* Starts a function that each caller gets a copy of, so that its constant arguments fold. With no optimization
 * nothing would fold, and each copy would have the code and the stack of every case. */
#define PT_FORCE_INLINE __attribute__((always_inline)) static inline
#ifdef __OPTIMIZE__
#define PT_ALWAYS_INLINE PT_FORCE_INLINE
#else
#define PT_ALWAYS_INLINE static inline
#endif

/* Stands before a loop, which is unrolled up to `count` times. */
#define PT_UNROLL(count) PT_PRAGMA(GCC unroll count)

#define PT_ASSUME_ALIGNED(pointer, bytes) __builtin_assume_aligned(pointer, bytes)
#define PT_IS_CONSTANT(value) __builtin_constant_p(value)
#define PT_LIKELY(condition) __builtin_expect(condition, 1)
#define PT_PREFETCH(address) __builtin_prefetch(address, 0, 2) /* to be read, into the second level of cache */
#define PT_FMAF(a, b, c) __builtin_fmaf(a, b, c)
#define PT_TRAILING_ZEROS(bits) __builtin_ctz(bits) /* of an unsigned that is not 0 */

/* These steer the use of registers. The first hides how an integer or pointer got its value, and the second makes
 * the compiler read memory again. The third does both, for four integers at once. */
#define PT_OPAQUE(variable) __asm__("" : "+r"(variable))
#define PT_FORGET_MEMORY() __asm__ volatile("" ::: "memory")
#define PT_SETTLE(a, b, c, d) __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : : "memory")
#else
#define PT_GNU_C 0
#define PT_NOINLINE
#define PT_ALWAYS_INLINE static inline
#define PT_UNROLL(count)
#define PT_ASSUME_ALIGNED(pointer, bytes) (pointer)
#define PT_IS_CONSTANT(value) 0
#define PT_LIKELY(condition) (condition)
#define PT_PREFETCH(address) ((void)(address))
#define PT_FMAF(a, b, c) fmaf(a, b, c)
#define PT_TRAILING_ZEROS(bits) pt_trailing_zeros(bits)
#define PT_OPAQUE(variable) ((void)0)
#define PT_FORGET_MEMORY() ((void)0)
#define PT_SETTLE(a, b, c, d) ((void)0)

static inline int pt_trailing_zeros(unsigned bits) {
    int count = 0;
    while (!(bits >> count & 1)) count++;
    return count;
}
#endif

/* Stands before a loop whose iterations touch different elements. */
#if defined(__GNUC__) && !defined(__clang__)
#define PT_INDEPENDENT PT_PRAGMA(GCC ivdep)
#else
#define PT_INDEPENDENT
#endif

#endif
