"""Seeded random programs, full of what trips an optimizer: views, updates, control flow and aliased outputs."""

import math
import random

import numpy as np

from pteron.ir.graph import Call, Tensor
from pteron.manifest import OPERATORS
from support.programs import Builder

BOUND = 5  # of the dynamic dimension. No other starts with this size, so equal bounds mostly mean equal shapes.
_SHAPES = [(4,), (2, 3), (1, 4), (3, 4), (4, 4), (2, 1, 3), (2, 3, 4), (1, 2, 3, 4), (), (1,)]


class RandomGraph:
    """`builder` and `outputs` are the program, and `calls` has the inputs of a few calls."""

    def __init__(self, seed, steps=25):
        dynamic, control_flow, updates = seed & 1, seed >> 1 & 1, seed >> 2 & 1
        self.random, self.builder = random.Random(seed), Builder(seed)
        b, pick = self.builder, self.random.choice
        self.pool = [b.input(shape := pick(_SHAPES), order=self._order(shape)) for _ in range(2)]
        self.pool += [b.input((BOUND, *pick([(4,), (2, 3)])), dynamic=True) for _ in range(2 * dynamic)]
        self.flag = b.input(np.array(True))
        self.states = [b.state(pick(self.pool[:2]).shape) for _ in range(2 * updates)]
        self.pool += [*self.states, b.constant(pick(_SHAPES))]
        self.kinds = [self._unary, self._binary, self._reshape, self._permute, self._part, self._copy] * 2
        self.kinds += [self._widen, self._join, self._linear, self._normalize, self._repeat, self._reduce]
        self.kinds += [self._update, self._update_state, self._update_state] * updates
        self.kinds += [self._cond, self._loop] * control_flow
        self.depth = 0
        self._grow(steps)
        self.outputs = [*self.pool[-3:], *self.random.choices(self.pool, k=3)]
        self.calls = [self._inputs(size, flag) for size, flag in [(BOUND, True), (2, False), (1, True), (BOUND, False)]]

    def _inputs(self, size, flag):
        shapes = [(size, *x.shape[1:]) if x.dynamic else x.shape for x in self.builder.inputs[:-1]]
        return [*map(self.builder.array, shapes), np.array(flag)]

    def _grow(self, steps):
        for _ in range(steps):
            x = self.random.choice(self.pool[-3:] if self.random.random() < 0.6 else self.pool)
            result = self.random.choice(self.kinds)(x)
            results = result if isinstance(result, list) else [result]
            self.pool += [
                y for y in results if isinstance(y, Tensor) and 0 < math.prod(y.shape) < 400 and len(y.shape) < 6
            ]

    def _order(self, shape):
        return tuple(self.random.sample(range(len(shape)), len(shape))) if self.random.random() < 0.2 else ()

    def _like(self, x):
        return self.random.choice([y for y in (*self.pool, x) if (y.shape, y.dynamic) == (x.shape, x.dynamic)])

    def _fixed_dims(self, x):
        return [dim for dim, size in enumerate(x.shape) if not x.dynamic or size % BOUND]

    def _sizes(self, x):
        fixed = self._fixed_dims(x)
        return [size if dim in fixed else self.builder.sym_size_int(x, dim) for dim, size in enumerate(x.shape)]

    def _unary(self, x):
        name = self.random.choice(["relu", "sin", "tanh", "sigmoid", "neg"])
        return getattr(self.builder, name)(x, order=self._order(x.shape))

    def _binary(self, x):
        b = self.builder
        row = x.shape[-1:] if len(x.shape) - 1 in self._fixed_dims(x) else ()
        other = self.random.choice([self._like(x), self._like(x), b.constant(row), b.constant(())])
        return self.random.choice([b.add, b.mul])(*self.random.sample([x, other], 2))

    def _reshape(self, x):
        b, count = self.builder, math.prod(x.shape)
        shapes = [self._sizes(x), [1, *self._sizes(x)]]
        shapes += [[-1, x.shape[-1]]] if len(x.shape) - 1 in self._fixed_dims(x) else []
        shapes += [] if x.dynamic else [[count], *(list(shape) for shape in _SHAPES if math.prod(shape) == count)]
        is_viewable = list(x.order) == sorted(x.order) and not x.constant and not self._is_moved(x)
        return self.random.choice([b.view, b.view_copy] if is_viewable else [b.view_copy])(
            x, self.random.choice(shapes)
        )

    def _is_moved(self, x):
        return any(getattr(node, "target", None) is x for node in self.builder.nodes)

    def _permute(self, x):
        return self.builder.permute_copy(
            x, self.random.sample(range(len(x.shape)), len(x.shape)), order=self._order(x.shape)
        )

    def _part(self, x):
        if not (dims := self._fixed_dims(x)):
            return None
        b, dim = self.builder, self.random.choice(dims)
        at = self.random.randrange(x.shape[dim])
        return self.random.choice(
            [
                lambda: b.select_copy_int(x, dim, at - self.random.choice([0, x.shape[dim]])),
                lambda: b.slice_copy_tensor(x, dim, at, self.random.choice([None, at + 1]), self.random.choice([1, 2])),
                lambda: b.split_with_sizes_copy(x, [at, x.shape[dim] - at], dim),
                lambda: b.squeeze_copy_dims(x, [dim]),
            ]
        )()

    def _copy(self, x):
        b = self.builder
        return self.random.choice(
            [
                lambda: b.clone(x, order=self._order(x.shape)),
                lambda: b.unsqueeze_copy(x, self.random.randint(0, len(x.shape))),
                lambda: b.expand_copy(x, self._sizes(x)),
            ]
        )()

    def _widen(self, x):
        return self.builder.expand_copy(x, [2, *self._sizes(x)])

    def _join(self, x):
        dims = self._fixed_dims(x)
        return dims and self.builder.cat([x, self._like(x)], self.random.choice(dims))

    def _linear(self, x):
        b = self.builder
        if len(x.shape) < 2 or len(x.shape) - 1 not in self._fixed_dims(x):
            return None
        width = self.random.choice([x.shape[-1], 3])
        weight = b.permute_copy(b.constant((width, x.shape[-1])), [1, 0])
        if len(x.shape) == 3 and 0 in self._fixed_dims(x) and self.random.random() < 0.5:
            return b.bmm(x, b.expand_copy(weight, [x.shape[0], -1, -1]))
        sums = b.addmm(b.constant((width,)), b.view_copy(x, [-1, x.shape[-1]]), weight)
        return [sums, b.view(sums, [*self._sizes(x)[:-1], width])]

    def _normalize(self, x):
        if len(x.shape) - 1 not in self._fixed_dims(x):
            return None
        b, row = self.builder, x.shape[-1:]
        return b.native_layer_norm(x, row, b.constant(row), None, 0.5)[: self.random.choice([1, 1, 2])]

    def _reduce(self, x):
        return x.shape and self.builder.mean(x, [self.random.randrange(len(x.shape))], True, dtype=None)

    def _repeat(self, x):
        """An earlier call again, whose inputs may have changed since."""
        calls = [node for node in self.builder.nodes if isinstance(node, Call) and node.args[-1] in self.pool]
        calls = [call for call in calls if call.args[0] in self.pool and OPERATORS[call.op].family in ("unary", "view")]
        call = calls and self.random.choice(calls)
        return call and self.builder.call(call.op, *call.args[:-1])

    def _update(self, x):
        """Overwrite an input or a result, perhaps through a view."""
        if not x.constant and not x.dynamic and not self._is_moved(x):
            self.builder.copy_inplace(x, self.builder.sin(self._like(x)))

    def _update_state(self, x):
        b, state = self.builder, self.random.choice(self.states)
        if state.shape and self.random.random() < 0.5:
            new = b.index_put(
                state, [b.constant(np.array([0]))], b.mean(x, None, dtype=None) if not x.dynamic else b.constant(())
            )
        else:
            new = b.add(self.random.choice([state, self._like(state)]), self._like(state))
        self.pool.append(new)
        self._grow(self.random.choice([0, 0, 2]))
        b.copy_inplace(state, new)

    def _nested(self, x):
        """Some steps whose results are seen only through the one that has the layout of `x`."""
        outer, self.depth = list(self.pool), self.depth + 1
        self.pool.append(x)
        self._grow(4 if self.depth < 3 else 0)
        result = self._like(x)
        self.pool, self.depth = outer, self.depth - 1
        return result if result.order == x.order else self.builder.cos(result, order=x.order)

    def _cond(self, x):
        def branch():  # torch.cond lets no branch return an alias
            return self.builder.clone(self._nested(x), order=x.order)

        return self.builder.cond(self.flag, branch, branch)

    def _loop(self, x):
        return self.builder.loop(2, x, lambda carry: self.builder.sin(self._nested(carry)))
