/* Every micro-kernel that is written on the vector layer. An instruction set includes its vector.h,
 * then this.
 *
 *     vec, VEC_LANES, VEC_REGISTERS    a register of floats, its width, and how many there are
 *     VEC_TARGET                       goes before each function that uses vectors
 *     VEC_KERNEL(name)                 pt_<isa>_<name>
 *     vec_load_first, vec_store_first  touch only the first `count` lanes, 0 to VEC_LANES; the
 *                                      rest load as 0
 *     vec_fma(a, b, c)                 a * b + c, rounded once
 *     vec_sum, vec_largest             of the lanes; the second is not given NaN
 *     vec_at_least, vec_at_most        bound the first argument, and keep it if it is NaN
 *
 * A host's instruction set also has these:
 *
 *     vec_sqrt
 *     vec_zip_low, vec_zip_high        interleave the first, or the last, halves of two vectors
 *     vec_load_flags, vec_store_flags  a byte for each lane: loaded as an integer, stored from a
 *                                      comparison as 0 or 1
 */
#include "rows.inc"
#include "tuned_rows.inc"

#include "attention.inc"
#include "copies.inc"
#include "fourier.inc"
#include "statistics.inc"
#include "tiles.inc"
