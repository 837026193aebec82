/* Build options. Define them alike for every file that includes a Pteron header. */
#ifndef PTERON_CONFIG_H
#define PTERON_CONFIG_H

#include "pteron/compiler.h"

/* 10000 * major + 100 * minor + patch */
#define PT_VERSION 100

/* The most dimensions that a tensor may have, up to 16. Less saves stack and bookkeeping. */
#ifndef PT_MAX_RANK
#define PT_MAX_RANK 8
#define PT_MAX_RANK_IS_DEFAULT
#endif

/* 0 strips the text of errors. The status and the numbers in pt_error stay. */
#ifndef PT_WITH_MESSAGES
#define PT_WITH_MESSAGES 1
#endif

/* 0 drops arithmetic in that type. An operator that is asked for it fails with PT_UNSUPPORTED. */
#ifndef PT_WITH_F32 /* and so in any float. Integers can then be moved, but some operators on them need floats. */
#define PT_WITH_F32 1
#endif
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

/* 0 leaves out the assembly and the intrinsics, so that the micro-kernels are those in plain C on any processor. */
#ifndef PT_WITH_ASSEMBLY
#define PT_WITH_ASSEMBLY 1
#endif

/* 1 lets a debugger step through the library at -O0. With 0, GCC optimizes it for a microcontroller even then. */
#ifndef PT_DEBUG_LIBRARY
#define PT_DEBUG_LIBRARY 0
#endif

/* 1 for an application processor, 0 for a microcontroller. It is the default of each capability below. */
#ifndef PT_HOSTED
#if defined(__x86_64__) || defined(__aarch64__) || defined(_M_X64) || defined(_M_ARM64)
#define PT_HOSTED 1
#else
#define PT_HOSTED 0
#endif
#endif

/* 1 splits convolutions among the threads of pt_context. With 0, some of them use only the calling thread. */
#ifndef PT_HAS_THREADS
#define PT_HAS_THREADS PT_HOSTED
#endif

/* 1 cuts work into blocks that fit data caches, aligns scratch to their lines, and prefetches weights. */
#ifndef PT_HAS_CACHES
#define PT_HAS_CACHES PT_HOSTED
#endif

/* 1 lets a kernel keep tens of kilobytes on the stack. With 0, a frame has some hundreds of bytes. */
#ifndef PT_HAS_LARGE_STACK
#define PT_HAS_LARGE_STACK PT_HOSTED
#endif

/* 1 spends code on speed: more shapes of tile, and loops of their own for common types and layouts. */
#ifndef PT_HAS_LARGE_CODE
#define PT_HAS_LARGE_CODE PT_HOSTED
#endif

/* 1 picks the micro-kernels at run time, which AVX2, AVX-512 and NEON need. 0 fixes them when compiling. */
#ifndef PT_HAS_DISPATCH
#define PT_HAS_DISPATCH (PT_HOSTED && PT_HAS_LARGE_CODE)
#endif
#if PT_HAS_DISPATCH && !PT_HAS_LARGE_CODE
#error "PT_HAS_DISPATCH needs PT_HAS_LARGE_CODE"
#endif

/* The alignment of the program, of a .ptd file, and of the memory given to pt_load. */
#define PT_ALIGNMENT 16

/* A name for the linker, such as pt_load_v100_rank8. Files that disagree on the layout of a tensor then do not link. */
#define PT_LINK_NAME(name, rank) PT_EXPANDED_NAME(name, PT_VERSION, rank)
#define PT_EXPANDED_NAME(name, version, rank) PT_PASTED_NAME(name, version, rank)
#define PT_PASTED_NAME(name, version, most) name##_v##version##_rank##most

#endif
