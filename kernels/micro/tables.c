/* The micro-kernel tables, and which of them the CPU can run. */
#include "half_floats.h"

#include <string.h>

static const pt_micro scalar = PT_MICRO_TABLE(scalar);

#ifdef PT_HAS_X86
#include <cpuid.h>

static const pt_micro vnni = {.convolve_i8 = pt_vnni_convolve_i8,
                              .half = &pt_avx512_half,
                              PT_MICRO_ENTRIES(avx512, avx512, vnni)};
static const pt_micro avx512 = {.half = &pt_avx512_half, PT_MICRO_ENTRIES(avx512, avx512, avx2)};
static const pt_micro avx2 = {.half = &pt_avx2_half, PT_MICRO_ENTRIES(avx2, avx2, avx2)};
static const pt_micro *const tables[] = {&vnni, &avx512, &avx2, &scalar};

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static size_t first_usable(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
    unsigned a = 0, b = 0, c = 0, d = 0, saved = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return 3;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !has_all(b, bit_AVX2))
        return 3;
    if (!has_all(saved, SAVES_ZMM) ||
        !has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        return 2;
    return has_all(c, bit_AVX512VNNI) ? 0 : 1;
}
#elif defined(PT_HAS_NEON)
static const pt_micro sdot = {.half = &pt_neon_half, PT_MICRO_ENTRIES(neon, neon, sdot)};
static const pt_micro neon = {.half = &pt_neon_half, PT_MICRO_ENTRIES(neon, neon, neon)};
static const pt_micro *const tables[] = {&sdot, &neon, &scalar};

#if defined(__ARM_FEATURE_DOTPROD)
static size_t first_usable(void) { return 0; }
#elif defined(__linux__)
#include <sys/auxv.h>

static size_t first_usable(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? 0 : 1; }
#else
static size_t first_usable(void) { return 1; }
#endif
#else
#if defined(PT_HAS_HELIUM)
static const pt_micro helium = PT_MICRO_TABLE(helium);
static const pt_micro *const tables[] = {&helium, &scalar};
#elif defined(PT_HAS_DSP)
static const pt_micro dsp = PT_MIXED_TABLE(dsp, scalar, dsp);
static const pt_micro *const tables[] = {&dsp, &scalar};
#else
static const pt_micro *const tables[] = {&scalar};
#endif

static size_t first_usable(void) { return 0; }
#endif

const pt_micro *pt_micro_table(size_t index) {
    for (size_t at = first_usable(), first = at; at < sizeof tables / sizeof(const pt_micro *);
         at++) {
        /* Of the tables for one instruction set, only the best counts. */
        if (at > first && !strcmp(tables[at]->name, tables[at - 1]->name)) continue;
        if (!index--) return tables[at];
    }
    return NULL;
}

const char *pt_micro_name(const pt_micro *table) { return table->name; }
