"""Random rows never split badly enough to reach the sort's fallback, so this one is made to."""

import numpy as np

import pteron


def worst_order(count):
    """Follows `partition` in word_sort.c, and gives each word that it samples the least value still free."""
    values = count + np.random.default_rng(0).permutation(count)
    order, free, start = np.arange(count), iter(range(count)), 0
    for _ in range(2 * count.bit_length()):
        rest = order[start:]
        gap = len(rest) // 9
        sample = rest[gap // 2 :: gap][:9]
        for item in sample[values[sample] >= count]:
            values[item] = next(free)
        sample[:] = sample[np.argsort(values[sample])]
        sample[4], rest[-1] = rest[-1], sample[4]
        smaller = 0
        for i in range(len(rest) - 1):
            rest[[i, smaller]] = rest[[smaller, i]]
            smaller += values[rest[smaller]] < values[rest[-1]]
        rest[[smaller, -1]] = rest[[-1, smaller]]
        start += smaller + 1
    return values.astype(np.float32)


def test_a_row_that_defeats_quicksort():
    row = worst_order(400)
    for values, indices in pteron.ops.sort(row, 0, False), pteron.ops.topk(row, 300, 0, False, True):
        np.testing.assert_array_equal(indices, np.argsort(row)[: len(indices)])
        np.testing.assert_array_equal(values, row[indices])
