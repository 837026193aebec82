/* The float64 twins of the micro-kernels on tiles. */
#include "statistics.h"

#include <math.h>

typedef double real;
#define TILE_KERNEL(name) pt_f64_##name
#define EXP exp
#include "../../micro/scalar/tiles.inc"
