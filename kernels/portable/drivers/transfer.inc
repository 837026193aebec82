static inline real PT_REAL(fold)(fold how, real old, real next) {
    if (how == SUM) return old + next;
    if (how == PRODUCT) return old * next;
    return isnan(next) || (how == MAX ? next > old : next < old) ? next : old;
}

static void PT_REAL(fold_pairs)(fold how, const pt_pairs *pairs) {
    const pt_pairs p = *pairs;
    real *table = p.table;
    const real *list = p.list;
    if (how == SUM && !p.offsets && p.table_step == 1 && p.list_step == 1) {
        for (size_t i = 0; i < p.count; i++) table[i] += list[i];
        return;
    }
    for (size_t i = 0; i < p.count; i++) {
        real *at = table + pt_table_offset(&p, i);
        *at = PT_REAL(fold)(how, *at, list[(ptrdiff_t)i * p.list_step]);
    }
}
