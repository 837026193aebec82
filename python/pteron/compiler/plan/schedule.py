"""Order the calls for a low peak of memory.

A call that frees more than it takes runs as soon as it can: a mask then replaces its activation in the forward pass,
and an early update follows its gradient. A gradient that is larger than what it is made from may wait until the end.
"""

from collections import defaultdict
from dataclasses import replace
from heapq import heapify, heappop, heappush

from ...ir.flow import Storage, may_fail
from ...ir.graph import Call, Node, Tensor, View, is_rebinding, reads, writes
from ...ir.rewriter import Rewriter
from ..differentiate.early_updates import APPLY_GRADIENT
from ..options import Options
from . import lower_bound


def run(graph: Rewriter, options: Options) -> None:
    nodes = graph.nodes()
    if all(isinstance(node, Call | View) for node in nodes):
        problem = _Problem(graph)
        orders = [problem.order(set()), nodes, problem.order(problem.growing_results())]
        graph.reorder(min(orders, key=lambda order: lower_bound(replace(graph.method, nodes=order))))


class _Problem:
    def __init__(self, graph: Rewriter) -> None:
        self.graph, self.nodes = graph, graph.nodes()
        self.before: dict[Node, set[Node]] = {}
        self.after: dict[Node, list[Node]] = defaultdict(list)
        self.used: dict[Node, set[Storage]] = {}
        self.readers: dict[Storage, set[Node]] = defaultdict(set)
        self._find_dependencies()
        kept = {graph.storage(value) for value in graph.outputs}
        self.sizes = {storage: self._size(storage) for node in self.nodes for storage in self._touched(node)}
        self.freed = {storage: 0 if storage in kept else size for storage, size in self.sizes.items()}

    def _touched(self, node: Node) -> set[Storage]:
        return {self.graph.storage(value) for value in (*reads(node), *writes(node))}

    @staticmethod
    def _size(storage: Storage) -> int:
        sizes = [x.nbytes for x in storage.members if isinstance(x, Tensor) and not (x.constant or x.supplied)]
        return 0 if storage.has_state else max(sizes, default=0)

    def _find_dependencies(self) -> None:
        """Random draws keep their order, as if each wrote the generator.

        A call that may fail keeps its place among the updates of buffers, so that an error leaves the same state.
        """
        writer: dict[object, Node] = {}
        since_write: dict[object, list[Node]] = defaultdict(list)
        for node in self.nodes:
            is_alias = isinstance(node, View) or is_rebinding(node)
            self.used[node] = set() if isinstance(node, View) else set(map(self.graph.storage, reads(node)))
            sources: list[object] = [*reads(node), *(() if is_alias else writes(node)), *self.used[node]]
            targets: list[object] = [*writes(node), *(() if is_alias else map(self.graph.storage, writes(node)))]
            if isinstance(node, Call):
                targets += ["generator"] * node.has("random") + ["buffers"] * self._updates_a_buffer(node)
                sources += ["buffers"] * may_fail(node)
            self.before[node] = {writer[key] for key in (*sources, *targets) if key in writer}
            self.before[node].update(reader for key in targets for reader in since_write.pop(key, ()))
            for key in set(sources) - set(targets):
                since_write[key].append(node)
            writer |= dict.fromkeys(targets, node)
            for earlier in self.before[node]:
                self.after[earlier].append(node)
            for storage in self.used[node]:
                self.readers[storage].add(node)

    def _updates_a_buffer(self, call: Call) -> bool:
        updates = not call.has("view") and call.op != APPLY_GRADIENT
        return updates and any(self.graph.storage(value).has_state for value in writes(call))

    def taken(self, node: Node) -> int:
        return sum(self.sizes[storage] for storage in self._touched(node) - self.used[node])

    def growing_results(self) -> set[Node]:
        """The calls that at most an update waits for, and whose results outweigh their inputs."""
        calls = [node for node in self.nodes if isinstance(node, Call) and self._is_final(node)]
        return {call for call in calls if self.taken(call) > sum(self.freed[each] for each in self.used[call])}

    def _is_final(self, call: Call) -> bool:
        users = [user for value in writes(call) for user in self.readers[self.graph.storage(value)]]
        return all(isinstance(user, Call) and user.op == APPLY_GRADIENT for user in users)

    def order(self, last: set[Node]) -> list[Node]:
        """The nodes as they were, but with those that free memory first and with `last` last."""
        ranks = {node: index + len(self.nodes) * (node in last) for index, node in enumerate(self.nodes)}
        waiting = {node: len(before) for node, before in self.before.items()}
        readers = {storage: set(nodes) for storage, nodes in self.readers.items()}
        by_rank, done = {rank: node for node, rank in ranks.items()}, dict[Node, None]()

        def entry(node: Node) -> tuple[bool, int]:
            freed = sum(self.freed[storage] for storage in self.used[node] if len(readers[storage]) == 1)
            return not (isinstance(node, View) or freed > self.taken(node)), ranks[node]

        ready = [entry(node) for node in self.nodes if not waiting[node]]
        heapify(ready)
        while ready:
            if (node := by_rank[heappop(ready)[1]]) in done:
                continue
            done[node], changed = None, list(self.after[node])
            for later in changed:
                waiting[later] -= 1
            for storage in self.used[node]:
                readers[storage].remove(node)
                changed += readers[storage] if len(readers[storage]) == 1 else ()
            for other in changed:
                if not waiting[other]:
                    heappush(ready, entry(other))
        return list(done)
