/* The products of dynamic quantization on AVX-VNNI. The kernels on rows are those of AVX2. */
#include "../dynamic.h"

#ifdef PT_HAS_AVX_VNNI
#include "vnni.h"

#include "../avx2/scales.h"

#define PANEL(product) PT_WIDE_PANEL
enum { TILE_ROWS = 4, TILE_VECTORS = 2, DOT_VECTORS = 2, MOST_VECTORS = 2, UNSIGNED_BITS = 8 };

#include "../avx2/vnni_steps.inc"

#include "../dynamic/products.inc"

const pt_dynamic_kernels pt_avx_vnni_dynamic = {
    .panel = PT_WIDE_PANEL, FORMAT_ENTRIES, PT_DYNAMIC_ROW_ENTRIES(avx2)};
#endif
