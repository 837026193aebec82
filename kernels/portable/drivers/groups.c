#include "groups.h"

#include "../../micro/counts.h"

#include <string.h>

enum {
    SHORT_STRIP = 8, /* below this, gathering in the other direction costs less than the calls */
    SLIVER = 4,      /* up to this, it costs less than the rows of a tile too */
    CACHED_ELEMENTS =
        4096, /* a block that is walked more than once should stay in the first cache */
};

void pt_groups_init(pt_groups *groups, pt_context *ctx, unsigned type, const pt_tensor *x) {
    groups->micro = pt_micro_for(ctx);
    groups->type = type;
    groups->type_size = (uint8_t)pt_dtype_size(type);
    groups->count = groups->tiled = 0;
    groups->rank = x->rank;
    for (int d = 0; d < x->rank; d++)
        groups->axes[d] = (pt_group_axis){.size = (uint32_t)x->sizes[d]};
    pt_groups_add(groups, x, PT_ALL_DIMS);
}

void pt_groups_add(pt_groups *groups, const pt_tensor *operand, uint32_t dims) {
    const int k = groups->count++;
    groups->operands[k] = operand;
    if (!operand) return;
    groups->item_sizes[k] = (uint8_t)pt_dtype_size(operand->dtype);
    for (int a = groups->rank - 1, d = operand->rank - 1; a >= 0 && d >= 0; a--) {
        if (!(dims >> a & 1)) continue;
        groups->axes[a].strides[k] = operand->sizes[d] == 1 ? 0 : (uint32_t)operand->strides[d];
        d--;
    }
}

void pt_groups_split(pt_groups *groups, int dim, uint32_t outer) {
    for (int a = groups->rank++; a > dim; a--) groups->axes[a] = groups->axes[a - 1];
    const uint32_t inner = groups->axes[dim + 1].size /= outer;
    groups->axes[dim].size = outer;
    for (int k = 0; k < groups->count; k++) groups->axes[dim].strides[k] *= inner;
}

/* How far apart an axis's elements lie in operand 0. One that it is broadcast along counts as the
 * outermost. */
static uint32_t distance(const pt_group_axis *axis) {
    return axis->strides[0] ? pt_min(axis->strides[0], 0 - axis->strides[0]) : UINT32_MAX;
}

static void swap(pt_group_axis *a, pt_group_axis *b) {
    const pt_group_axis held = *a;
    *a = *b;
    *b = held;
}

static bool continues(const pt_group_axis *inner, const pt_group_axis *outer, int operands) {
    while (operands--)
        if (outer->strides[operands] != inner->strides[operands] * inner->size) return false;
    return true;
}

/* Sort `count` axes innermost first, and merge what can be merged into `to`. Returns how many
 * remain. */
static int simplify(pt_group_axis *to, pt_group_axis *axes, int count, int operands) {
    for (int a = 1; a < count; a++)
        for (int b = a; b > 0 && distance(&axes[b]) < distance(&axes[b - 1]); b--)
            swap(&axes[b], &axes[b - 1]);
    int kept = 0;
    for (int a = 0; a < count; a++) {
        if (kept && (axes[a].size == 1 || continues(&to[kept - 1], &axes[a], operands))) {
            to[kept - 1].size *= axes[a].size;
        } else {
            kept -= kept && to[kept - 1].size == 1;
            to[kept++] = axes[a];
        }
    }
    return kept;
}

/* Put the reduced axes before the kept ones, with at least one of each. */
static void arrange(pt_groups *groups, uint32_t reduced) {
    pt_group_axis *axes = groups->axes;
    const uint32_t all = (1u << groups->rank) - 1;
    reduced &= all;
    const bool add_reduced = reduced == 0, add_kept = reduced == all;
    if (add_reduced) reduced = all + 1;
    for (int added = add_reduced + add_kept; added > 0; added--)
        axes[groups->rank++] = (pt_group_axis){.size = 1};

    int split = 0;
    for (int a = 0; a < groups->rank; a++)
        if (reduced >> a & 1) swap(&axes[split++], &axes[a]);
    groups->lanes = simplify(axes, axes, split, groups->count);
    groups->rank = groups->lanes + simplify(axes + groups->lanes, axes + split,
                                            groups->rank - split, groups->count);
}

static bool lies_in_rows(const pt_groups *groups, const pt_group_axis *axis) {
    for (int k = 0; k < groups->count; k++) {
        const pt_tensor *operand = groups->operands[k];
        if (operand && groups->tiled >> k & 1 &&
            (operand->dtype != groups->type || axis->strides[k] > 1))
            return false;
    }
    return groups->tiled && axis->strides[0] == 1;
}

/* Choose whether strips run along a group or across the block. Returns whether they can form tiles.
 */
static bool choose_direction(pt_groups *groups) {
    const pt_group_axis *along = groups->axes, *lanes = &groups->axes[groups->lanes];
    const bool lanes_inner =
        lanes->size > 1 && (along->size == 1 || distance(lanes) < distance(along));
    const pt_group_axis *inner = lanes_inner ? lanes : along, *outer = lanes_inner ? along : lanes;
    const bool is_sliver = PT_HAS_LARGE_CODE && inner->size <= SLIVER && outer->size >= 8 * SLIVER;
    const bool tiled = !is_sliver && lies_in_rows(groups, inner);
    groups->across = tiled || inner->size >= SHORT_STRIP ? lanes_inner : lanes->size > along->size;
    return tiled;
}

/* Choose the sizes of strips, blocks and tiles. */
static void choose_sizes(pt_groups *groups, bool tiled) {
    const pt_group_axis *along = groups->axes, *lanes = &groups->axes[groups->lanes];
    const uint32_t room = PT_CHUNK_BYTES / groups->type_size;
    groups->stretch = tiled ? PT_TILE_COUNT : room;

    /* Scattered groups are read in longer runs if more lie side by side, which is worth the second
     * cache. */
    const bool scattered = groups->lanes > 1 && distance(lanes) < distance(&along[1]);
    const uint32_t budget = scattered ? 32 * CACHED_ELEMENTS : CACHED_ELEMENTS;
    groups->width =
        pt_min(pt_min(room, lanes->size), groups->across ? room : budget / (groups->size + 1) + 1);

    /* The rows of a tile along groups are of one group, if that keeps them close or the block is
     * narrow. */
    const bool stacked = tiled && groups->lanes > 1 && along[1].size > groups->width &&
                         (!scattered || groups->width < SHORT_STRIP);
    if (stacked && !scattered) groups->width = 1; /* so that memory is read in order */
    groups->row_axis = groups->across ? 0 : stacked ? 1 : groups->lanes;
    groups->height = !tiled ? 1 : groups->row_axis == groups->lanes ? groups->width : PT_TILE_ROWS;
    if (groups->across) groups->height = pt_min(groups->height, CACHED_ELEMENTS / groups->width);
}

static void run_task(void *data, size_t task, unsigned worker) {
    (void)worker;
    const pt_groups *groups = data;
    const uint32_t lanes = groups->axes[groups->lanes].size;
    const uint32_t row = pt_divide_up(lanes, groups->width);
    const uint32_t first = (uint32_t)task * groups->task_blocks;
    pt_block block = {
        .groups = groups,
        .tile = {.across = groups->across, .row_totals = groups->row_axis == groups->lanes}};
    block.tile.stride = pt_strip_stride(&block, 0);
    for (uint32_t number = first; number < pt_min(first + groups->task_blocks, groups->blocks);
         number++) {
        block.index[groups->lanes] = number % row * groups->width;
        block.width = pt_min(groups->width, lanes - block.index[groups->lanes]);
        uint32_t rest = number / row;
        for (int a = groups->lanes + 1; a < groups->rank; a++) {
            block.index[a] = rest % groups->axes[a].size;
            rest /= groups->axes[a].size;
        }
        groups->visit(&block, groups->data);
    }
}

void pt_groups_run(pt_context *ctx, pt_groups *groups, uint32_t reduced, pt_visit *visit,
                   const void *data) {
    arrange(groups, reduced);
    const pt_group_axis *lanes = &groups->axes[groups->lanes];
    groups->size = groups->blocks = 1;
    for (int a = 0; a < groups->lanes; a++) groups->size *= groups->axes[a].size;
    for (int a = groups->lanes + 1; a < groups->rank; a++) groups->blocks *= groups->axes[a].size;
    if (!groups->blocks || !lanes->size) return;

    choose_sizes(groups, choose_direction(groups));
    groups->blocks *= pt_divide_up(lanes->size, groups->width);
    groups->task_blocks = PT_TASK_ELEMENTS / (groups->size + 1) / groups->width + 1;
    groups->visit = visit;
    groups->data = data;
    pt_parallel(ctx, pt_divide_up(groups->blocks, groups->task_blocks), run_task, groups);
}

bool pt_first_strip(pt_block *block) {
    const pt_groups *groups = block->groups;
    const int a = groups->row_axis;
    pt_tile *tile = &block->tile;
    tile->count = tile->across ? block->width
                               : pt_min(groups->stretch, groups->axes[0].size - block->index[0]);
    tile->rows = pt_min(groups->height, tile->row_totals ? (uint32_t)block->width
                                                         : groups->axes[a].size - block->index[a]);
    return groups->size != 0;
}

/* The lane after those of this strip. */
static size_t next_lane(const pt_block *block) {
    return block->lane + (block->tile.across       ? block->width
                          : block->tile.row_totals ? block->tile.rows
                                                   : 1);
}

bool pt_next_strip(pt_block *block) {
    const pt_groups *groups = block->groups;
    block->lane = next_lane(block);
    if (block->lane < block->width) return true;
    block->lane = 0;
    for (int a = 0; a < groups->lanes; a++) {
        block->index[a] += (uint32_t)(a == groups->row_axis ? block->tile.rows
                                      : a == 0              ? block->tile.count
                                                            : 1);
        if (block->index[a] < groups->axes[a].size) return pt_first_strip(block);
        block->index[a] = 0;
    }
    return false;
}

ptrdiff_t pt_strip_offset(const pt_block *block, int operand) {
    const pt_groups *groups = block->groups;
    uint32_t offset = (uint32_t)block->lane * groups->axes[groups->lanes].strides[operand];
    for (int a = 0; a < groups->rank; a++)
        offset += block->index[a] * groups->axes[a].strides[operand];
    return (int32_t)offset;
}

static void *strip_start(const pt_block *block, int operand) {
    return (char *)block->groups->operands[operand]->data +
           pt_strip_offset(block, operand) * (ptrdiff_t)block->groups->item_sizes[operand];
}

static bool is_direct(const pt_block *block, int operand, size_t count) {
    const pt_groups *groups = block->groups;
    return groups->operands[operand]->dtype == groups->type &&
           (count == 1 || pt_strip_step(block, operand) == 1);
}

static const void *read_elements(const pt_block *block, int operand, size_t count,
                                 pt_chunk *chunk) {
    const pt_groups *groups = block->groups;
    const void *start = strip_start(block, operand);
    if (is_direct(block, operand, count)) return start;
    pt_convert(count, chunk, groups->type, 1, start, groups->operands[operand]->dtype,
               pt_strip_step(block, operand));
    return chunk;
}

const void *pt_strip_read(const pt_block *block, int operand, pt_chunk *chunk) {
    return read_elements(block, operand, block->tile.count, chunk);
}

pt_term pt_strip_term(const pt_block *block, int operand, pt_chunk *chunk) {
    if (!block->groups->operands[operand]) return (pt_term){0};
    const bool varies = pt_strip_step(block, operand) != 0;
    return (pt_term){read_elements(block, operand, varies ? block->tile.count : 1, chunk), varies,
                     pt_strip_stride(block, operand)};
}

void *pt_strip_target(const pt_block *block, int operand, pt_chunk *chunk) {
    return is_direct(block, operand, block->tile.count) ? strip_start(block, operand) : chunk;
}

void pt_strip_write(const pt_block *block, int operand, const void *values) {
    const pt_groups *groups = block->groups;
    if (is_direct(block, operand, block->tile.count)) return;
    pt_convert(block->tile.count, strip_start(block, operand), groups->operands[operand]->dtype,
               pt_strip_step(block, operand), values, groups->type, 1);
}

static ptrdiff_t lane_step(const pt_block *block, int operand) {
    return (int32_t)block->groups->axes[block->groups->lanes].strides[operand];
}

void pt_block_load(const pt_block *block, int operand, pt_chunk *values) {
    pt_convert(block->width, values, block->groups->type, 1, strip_start(block, operand),
               block->groups->operands[operand]->dtype, lane_step(block, operand));
}

void pt_block_store(const pt_block *block, int operand, const void *values, unsigned dtype) {
    const pt_tensor *to = block->groups->operands[operand];
    if (to)
        pt_convert(block->width, strip_start(block, operand), to->dtype, lane_step(block, operand),
                   values, dtype, 1);
}

void pt_block_pick(pt_block *block, pt_chunk *totals, pt_fold *fold) {
    pt_chunk chunk;
    pt_block_load(block, 0, totals);
    for (bool more = pt_first_strip(block); more; more = pt_next_strip(block))
        fold(&block->tile, pt_strip_lanes(block, totals), pt_strip_read(block, 0, &chunk), NULL);
}

static void clear(const pt_block *block, pt_chunk *sums) {
    memset(sums, 0, block->width * block->groups->type_size);
}

static void carry(const pt_block *block, pt_fold *add, pt_chunk *to, pt_chunk *from) {
    add(&(pt_tile){1, block->width, .across = true}, to, from, NULL);
    clear(block, from);
}

/* A long sum goes through three levels that each take about the cube root of its strips, so that
 * rounding errors grow that slowly too. */
void pt_block_sum(pt_block *block, pt_chunk *totals, pt_fold *add, pt_accumulate *accumulate,
                  const void *data) {
    const pt_groups *groups = block->groups;
    const bool any = pt_first_strip(block);
    const pt_tile *tile = &block->tile;
    const size_t strips =
        any ? groups->size / (tile->across ? 1 : tile->count) / (tile->row_totals ? 1 : tile->rows)
            : 0;
    uint32_t fan = 32, done = 0;
    while (strips / fan / fan > fan) fan *= 2;

    pt_chunk low, middle;
    const bool deep = strips > fan;
    clear(block, totals);
    if (deep) {
        clear(block, &low);
        clear(block, &middle);
    }
    for (bool more = any; more; more = pt_next_strip(block)) {
        accumulate(block, pt_strip_lanes(block, deep ? &low : totals), data);
        if (!deep || next_lane(block) < block->width) continue;
        if ((++done & (fan - 1)) == 0) carry(block, add, &middle, &low);
        if ((done & (fan * fan - 1)) == 0) carry(block, add, totals, &middle);
    }
    if (deep) {
        carry(block, add, &middle, &low);
        carry(block, add, totals, &middle);
    }
}
