/* Build options. Define them alike for every file that includes a Pteron header. */
#ifndef PTERON_CONFIG_H
#define PTERON_CONFIG_H

/* The most dimensions that a tensor may have, up to 16. Less saves stack and bookkeeping. */
#ifndef PT_MAX_RANK
#define PT_MAX_RANK 8
#endif

/* 0 strips the text of errors. The status and the numbers in pt_error stay. */
#ifndef PT_WITH_MESSAGES
#define PT_WITH_MESSAGES 1
#endif

/* 0 drops arithmetic in that type. An operator that is asked for it fails with PT_UNSUPPORTED. */
#ifndef PT_WITH_F64
#define PT_WITH_F64 1
#endif
#ifndef PT_WITH_HALF /* float16 and bfloat16 */
#define PT_WITH_HALF 1
#endif
#ifndef PT_WITH_COMPLEX
#define PT_WITH_COMPLEX 1
#endif
#ifndef PT_WITH_INTEGER_GEMM /* integers in aten:: matrix products and convolutions; not the quantized operators */
#define PT_WITH_INTEGER_GEMM 1
#endif
#ifndef PT_WITH_FUSED_ACTIVATIONS /* GELU, SiLU and the like inside pteron:: layers; a clamp is always there */
#define PT_WITH_FUSED_ACTIVATIONS 1
#endif

/* 1 tunes for a processor with caches and a large stack, 0 for a microcontroller. */
#ifndef PT_HOSTED
#if defined(__x86_64__) || defined(__aarch64__) || defined(_M_X64) || defined(_M_ARM64)
#define PT_HOSTED 1
#else
#define PT_HOSTED 0
#endif
#endif

/* The alignment of the program, of a .ptd file, and of the memory given to pt_load. */
#define PT_ALIGNMENT 16

/* Keeps a large stack frame out of callers that mostly do not need it. */
#ifdef __GNUC__
#define PT_NOINLINE __attribute__((noinline))
#else
#define PT_NOINLINE
#endif

#endif
