/* VNNI on AVX-512. */
#ifndef PT_AVX512_VNNI_H
#define PT_AVX512_VNNI_H

#include "vector.h"

#define VNNI_KERNEL(name) pt_vnni_##name
#define VNNI_INSTRUCTION(sum, x, y)                                                                \
    __asm__ volatile("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(y))

#include "../avx2/vnni.h"

#endif
