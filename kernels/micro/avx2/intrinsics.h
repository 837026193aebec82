/* The intrinsics of AVX2 and AVX-512. Include them through this file. */
#ifndef PT_AVX2_INTRINSICS_H
#define PT_AVX2_INTRINSICS_H

#include <immintrin.h>

/* For 64-bit Windows, GCC aligns the stack to 16 bytes, yet moves wider vectors to and from it with
 * instructions that fault unless they are aligned (its bug 54412). These assembler macros put the
 * unaligned instructions in their place, which are as fast, so that no build needs a flag. */
#if defined(_WIN64) && defined(__GNUC__) && !defined(__clang__)
#define PT_ASSEMBLE_AS(from, to) ".macro " from " operands:vararg\n" to " \\operands\n.endm\n"
/* clang-format off */
__asm__(".ifndef pt_moves_are_unaligned\n"
        ".set pt_moves_are_unaligned, 1\n"
        PT_ASSEMBLE_AS("vmovaps", "vmovups")
        PT_ASSEMBLE_AS("vmovapd", "vmovupd")
        PT_ASSEMBLE_AS("vmovdqa", "vmovdqu")
        PT_ASSEMBLE_AS("vmovdqa32", "vmovdqu32")
        PT_ASSEMBLE_AS("vmovdqa64", "vmovdqu64")
        ".endif\n");
/* clang-format on */
#endif

#endif
