/* The micro-kernel tables, and which of them the CPU can run. */
#include "half_floats.h"

/* A table, the features of the CPU that it needs, and those that give a better one of its name. */
typedef struct choice {
    const pt_micro *table;
    unsigned needs, unless;
} choice;

/* It has the int8 products of one instruction set, and all else from another. */
#define HOST_ENTRIES(label, isa, product)                                                          \
    .name = label, .half = &pt_##isa##_half, .spin = pt_##isa##_spin,                              \
    PT_MICRO_ENTRIES(isa, isa, product)

static const pt_micro scalar = PT_MICRO_TABLE(scalar);

#ifdef PT_HAS_X86
#include <cpuid.h>

enum { AVX2 = 1, AVX_VNNI = 2, AVX512 = 4, AVX512_VNNI = 8 };

#define X86_TABLE(label, isa, product)                                                             \
    {.convolve_i8 = pt_##product##_convolve_i8, HOST_ENTRIES(label, isa, product)}

static const pt_micro vnni = X86_TABLE("avx512", avx512, vnni);
static const pt_micro avx512 = X86_TABLE("avx512", avx512, avx2);
static const pt_micro avx2 = X86_TABLE("avx2", avx2, avx2);
#ifdef PT_HAS_AVX_VNNI
static const pt_micro avx_vnni = X86_TABLE("avx_vnni", avx2, avx_vnni);
#endif
static const choice choices[] = {
    {.table = &vnni, .needs = AVX512 | AVX512_VNNI},
    {.table = &avx512, .needs = AVX512, .unless = AVX512_VNNI},
#ifdef PT_HAS_AVX_VNNI
    {.table = &avx_vnni, .needs = AVX_VNNI},
#endif
    {.table = &avx2, .needs = AVX2},
    {.table = &scalar},
};

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static unsigned find_features(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6, HAS_AVX_VNNI = 1 << 4 };
    unsigned a = 0, b = 0, c = 0, d = 0, saved = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return 0;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!has_all(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !has_all(b, bit_AVX2))
        return 0;
    unsigned features = AVX2;
    if (has_all(saved, SAVES_ZMM) &&
        has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        features |= has_all(c, bit_AVX512VNNI) ? AVX512 | AVX512_VNNI : AVX512;
    const bool has_second_leaf = a >= 1;
    if (has_second_leaf && __get_cpuid_count(7, 1, &a, &b, &c, &d) && has_all(a, HAS_AVX_VNNI))
        features |= AVX_VNNI;
    return features;
}
#elif defined(PT_HAS_NEON)
enum { DOT_PRODUCT = 1 };

static const pt_micro sdot = {HOST_ENTRIES("neon", neon, sdot)};
static const pt_micro neon = {HOST_ENTRIES("neon", neon, neon)};
static const choice choices[] = {{.table = &sdot, .needs = DOT_PRODUCT},
                                 {.table = &neon, .unless = DOT_PRODUCT},
                                 {.table = &scalar}};

#if defined(__ARM_FEATURE_DOTPROD)
static unsigned find_features(void) { return DOT_PRODUCT; }
#elif defined(__linux__)
#include <sys/auxv.h>

static unsigned find_features(void) {
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? DOT_PRODUCT : 0;
}
#else
static unsigned find_features(void) { return 0; }
#endif
#else
#if defined(PT_HAS_HELIUM)
static const pt_micro helium = PT_MICRO_TABLE(helium);
static const choice choices[] = {{.table = &helium}, {.table = &scalar}};
#elif defined(PT_HAS_DSP)
static const pt_micro dsp = PT_MIXED_TABLE(dsp, scalar, dsp);
static const choice choices[] = {{.table = &dsp}, {.table = &scalar}};
#else
static const choice choices[] = {{.table = &scalar}};
#endif

static unsigned find_features(void) { return 0; }
#endif

const pt_micro *pt_micro_table(size_t index) {
    const unsigned features = find_features();
    for (size_t at = 0; at < sizeof choices / sizeof *choices; at++) {
        const bool is_usable = !(choices[at].needs & ~features) && !(choices[at].unless & features);
        if (is_usable && !index--) return choices[at].table;
    }
    return NULL;
}

const char *pt_micro_name(const pt_micro *table) { return table->name; }
