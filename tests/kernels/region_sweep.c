/* The NEON kernels of fused layers against their scalar twins, at every edge of a tile. The numbers are small
 * integers, so that sums are exact in any order. */
#include "../../kernels/micro/half_floats.h"
#include "../../kernels/portable/drivers/half.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHANNELS = 37, ROOM = 1 << 13 };

static float in[ROOM], weight[ROOM], residual[ROOM], found[ROOM], expected[ROOM];

static bool agree(float tolerance) {
    bool same = true;
    for (size_t i = 0; i < ROOM; i++) {
        same &= fabsf(found[i] - expected[i]) <= tolerance || (isnan(found[i]) && isnan(expected[i]));
        found[i] = expected[i] = 0;
    }
    return same;
}

static bool sweep_regions(pt_region_kernel *kernel, pt_region_kernel *twin) {
    for (ptrdiff_t channels = 1; channels <= MOST_CHANNELS; channels++) {
        for (ptrdiff_t pixels = 1; pixels <= 10; pixels++) {
            pt_upcoming upcoming = pt_upcoming_weights(weight, ROOM, 1, 1);
            pt_region r = {.lines = 1 + (size_t)rand() % 2, .pixels = (size_t)pixels, .channels = (size_t)channels};
            r.in = in, r.weight = weight, r.bias = rand() % 2 ? weight : NULL,
            r.residual = rand() % 2 ? residual : NULL;
            r.in_pixel = r.out_pixel = channels + 1, r.in_line = r.out_line = (pixels + 1) * r.in_pixel;
            for (int loop = 0; loop < 3; loop++)
                r.terms[loop] = (pt_terms){1 + (size_t)rand() % (size_t)(loop + 2), 1 + loop, channels};
            r.upcoming = rand() % 4 ? NULL : &upcoming;
            r.scale = 0.25f, r.low = -20, r.high = 30;
            r.out = found, kernel(&r);
            r.out = expected, twin(&r);
            if (!agree(0)) return printf("%td channels, %td pixels\n", channels, pixels), false;
        }
    }
    return true;
}

static bool sweep_tiles(pt_winograd_kernel *kernel, pt_winograd_kernel *twin, size_t overlap) {
    for (size_t size = 2; size <= 4; size += 2) {
        for (size_t channels = 1; channels <= 9; channels++) {
            for (unsigned cut = 0; cut < 2; cut++) {
                const unsigned all = (1u << (size + overlap)) - 1;
                pt_winograd_tile t = {size,  channels, all >> cut, all, weight, weight, residual,
                                      found, 1,        70,         10,  11,     -99,    99};
                kernel(&t);
                t.out = expected, twin(&t);
                if (!agree(1e-4f)) return printf("a tile of %zu, %zu channels\n", size, channels), false;
            }
        }
    }
    return true;
}

/* The doubtful rows go where no sum does, so that they are compared too. */
static void neon_sums(const pt_winograd_tile *t) { t->out[ROOM - 1] = (float)pt_neon_winograd_sums(t); }
static void scalar_sums(const pt_winograd_tile *t) { t->out[ROOM - 1] = (float)pt_scalar_winograd_sums(t); }

/* The 16-bit kernels, given the same weights. */
static void with_halves(pt_region r, pt_region_kernel *kernel, uint16_t (*narrow)(float)) {
    static uint16_t halves[ROOM];
    for (size_t i = 0; i < ROOM / 8; i++) halves[i] = narrow(weight[i]);
    r.half_weight = halves;
    r.scales = NULL;
    kernel(&r);
}
static void neon_f16(const pt_region *r) { with_halves(*r, pt_neon_half.f16.dense, pt_to_f16); }
static void neon_bf16(const pt_region *r) { with_halves(*r, pt_neon_half.bf16.dense, pt_to_bf16); }

int main(void) {
    for (size_t i = 0; i < ROOM; i++) {
        in[i] = i % 97 == 96 ? NAN : (float)(rand() % 9 - 4);
        weight[i] = (float)(rand() % 7 - 3), residual[i] = (float)(rand() % 5);
    }
    return !(
        sweep_regions(pt_neon_dense, pt_scalar_dense) && sweep_regions(pt_neon_channelwise, pt_scalar_channelwise) &&
        sweep_regions(neon_f16, pt_scalar_dense) && sweep_regions(neon_bf16, pt_scalar_dense) &&
        sweep_regions(pt_neon_average, pt_scalar_average) && sweep_regions(pt_neon_largest, pt_scalar_largest) &&
        sweep_tiles(pt_neon_winograd_input, pt_scalar_winograd_input, 2) &&
        sweep_tiles(pt_neon_winograd_output, pt_scalar_winograd_output, 0) && sweep_tiles(neon_sums, scalar_sums, 0));
}
