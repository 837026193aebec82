/* A window of an int16 depthwise layer, whose slice fills one vector of AVX2. */
#ifndef PT_AVX2_INT16_WINDOW_H
#define PT_AVX2_INT16_WINDOW_H

#define OWN_SUM_WINDOW

/* An input fills only the low half of its lane, so a 16-bit product of pairs has one term. */
VEC_INLINE void sum_window(int32_t *sums, const pt_i8_band *b, const int8_t *start, size_t rows,
                           size_t columns, size_t across) {
    __m256i totals = _mm256_setzero_si256();
    const int8_t *w = b->weights;
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++, w += PT_SLICE) {
            const __m128i x =
                _mm_loadu_si128((const void *)(start + i * b->tap_row_step + j * across));
            const __m256i weights = _mm256_cvtepi8_epi32(_mm_loadu_si64(w));
            totals = _mm256_add_epi32(totals, _mm256_madd_epi16(_mm256_cvtepu16_epi32(x), weights));
        }
    }
    _mm256_storeu_si256((void *)sums, totals);
}

#endif
