/* AVX-VNNI, which has the products of bytes for the vectors of AVX2. */
#ifndef PT_AVX_VNNI_VNNI_H
#define PT_AVX_VNNI_VNNI_H

#include "../avx2/vector.h"

#define VNNI_KERNEL(name) pt_avx_vnni_##name

/* With no prefix it would be the instruction of AVX-512. */
#define VNNI_INSTRUCTION(sum, x, y)                                                                \
    __asm__ volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(x), "x"(y))

#include "../avx2/vnni.h"

#endif
