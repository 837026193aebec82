#include "transfer.h"

#include "convert.h"

#include <math.h>
#include <string.h>

static inline void move_each(const pt_pairs *pairs, bool to_table, ptrdiff_t size) {
    const pt_pairs p = *pairs;
    for (size_t i = 0; i < p.count; i++) {
        char *entry = (char *)p.table + pt_table_offset(&p, i) * size;
        char *item = (char *)p.list + (ptrdiff_t)i * p.list_step * size;
        memmove(to_table ? entry : item, to_table ? item : entry, (size_t)size);
    }
}

/* A constant size lets the compiler turn each memmove into a load and a store. */
static inline void move(const pt_pairs *p, bool to_table) {
    const size_t size = pt_dtype_size(p->table_dtype);
    if (!p->offsets && p->table_step == 1 && p->list_step == 1) {
        memmove(to_table ? p->table : p->list, to_table ? p->list : p->table, p->count * size);
        return;
    }
    switch (PT_HAS_LARGE_CODE ? size : 0) {
    case 1: move_each(p, to_table, 1); break;
    case 2: move_each(p, to_table, 2); break;
    case 4: move_each(p, to_table, 4); break;
    case 8: move_each(p, to_table, 8); break;
    default: move_each(p, to_table, (ptrdiff_t)size);
    }
}

void pt_take(const pt_pairs *pairs) { move(pairs, false); }
void pt_scatter(const pt_pairs *pairs) { move(pairs, true); }

typedef enum fold { SUM, PRODUCT, MAX, MIN } fold;

#define PT_TEMPLATE "transfer.inc"
#include "each_real.h"

static void fold_pairs_i64(fold how, const pt_pairs *pairs) {
    const pt_pairs p = *pairs;
    for (size_t i = 0; i < p.count; i++) {
        int64_t *at = (int64_t *)p.table + pt_table_offset(&p, i);
        const int64_t next = ((const int64_t *)p.list)[(ptrdiff_t)i * p.list_step];
        if (how == SUM) {
            *at = (int64_t)((uint64_t)*at + (uint64_t)next);
        } else if (how == PRODUCT) {
            *at = pt_wrapping_mul(*at, next);
        } else if (how == MAX ? next > *at : next < *at) {
            *at = next;
        }
    }
}

static void fold_pairs(fold how, const pt_pairs *p) {
    const unsigned wide = pt_compute_type(p->table_dtype);
    void (*const row)(fold, const pt_pairs *) =
        wide == PT_I64 ? fold_pairs_i64 : PT_FOR_REAL(fold_pairs, wide);
    const bool two_parts = pt_is(wide, PT_COMPLEXES);
    if (p->table_dtype == wide && p->list_dtype == wide && !two_parts) {
        row(how, p);
        return;
    }
    /* Convert one element at a time, since two of a chunk might have the same offset. */
    pt_element old, next;
    const pt_pairs one = {
        .count = two_parts ? 2 : 1, .table = &old, .list = &next, .table_step = 1, .list_step = 1};
    const ptrdiff_t entry_size = (ptrdiff_t)pt_dtype_size(p->table_dtype);
    const ptrdiff_t item_size = (ptrdiff_t)pt_dtype_size(p->list_dtype);
    for (size_t i = 0; i < p->count; i++) {
        char *entry = (char *)p->table + pt_table_offset(p, i) * entry_size;
        pt_convert(1, &old, wide, 1, entry, p->table_dtype, 1);
        pt_convert(1, &next, wide, 1, (char *)p->list + (ptrdiff_t)i * p->list_step * item_size,
                   p->list_dtype, 1);
        row(how, &one);
        pt_convert(1, entry, p->table_dtype, 1, &old, wide, 1);
    }
}

void pt_scatter_sum(const pt_pairs *pairs) { fold_pairs(SUM, pairs); }
void pt_scatter_product(const pt_pairs *pairs) { fold_pairs(PRODUCT, pairs); }
void pt_scatter_max(const pt_pairs *pairs) { fold_pairs(MAX, pairs); }
void pt_scatter_min(const pt_pairs *pairs) { fold_pairs(MIN, pairs); }

void pt_scatter_count(const pt_pairs *pairs) {
    for (size_t i = 0; i < pairs->count; i++)
        ((int32_t *)pairs->table)[pt_table_offset(pairs, i)]++;
}
