"""The type of each quantized tensor, and the stored weights of each layer."""

from collections.abc import Collection

from ..compiler.quantize.moves import moved
from ..compiler.quantize.tables import is_elementwise
from ..ir.graph import Call, Method, Node, Tensor, reads, tensors_in, writes
from ..ir.quantization import Quantization
from ..ir.rewriter import Rewriter
from .calibration import Statistics
from .placement import Choice, before_layers, choose
from .ranges import int8_type, int16_type, least_error_range
from .weights import StoredWeights, stored_weights


class Scheme:
    """A choice of what to quantize, which `widen` and `keep_float` then revise. Activations start as int8."""

    def __init__(self, method: Method, seen: Statistics, floats: Collection[Call]) -> None:
        self.method, self.seen, self.graph = method, seen, Rewriter(method)
        self.choice = choose(method, seen.ranges, floats)
        self.wide: set[Tensor] = set()  # the points that are int16
        self._feed_layers = before_layers(method)
        self._narrow_types: dict[Tensor, Quantization] = {}
        self._weights: dict[object, StoredWeights] = {}

    def widen(self, points: Collection[Tensor]) -> None:
        self.wide.update(points)

    def keep_float(self, calls: Collection[Call]) -> None:
        self.choice = choose(self.method, self.seen.ranges, {*self.choice.floats, *calls})

    def return_to(self, choice: Choice, wide: Collection[Tensor]) -> None:
        self.choice, self.wide = choice, set(wide)

    def type_of(self, point: Tensor) -> Quantization:
        if point in self.wide:
            return int16_type(*self.seen.ranges[point])
        if point not in self._narrow_types:
            low, high = self.seen.ranges[point]
            # After the last layer the extremes are the answer, such as the winning score, so none is given up.
            if point in self._feed_layers and point in self.seen.histograms:
                low, high = least_error_range(self.seen.histograms[point], low, high)
            self._narrow_types[point] = int8_type(low, high)
        return self._narrow_types[point]

    def weights_of(self, call: Call) -> StoredWeights:
        scale = min((self.type_of(point).scale for point in self.points_read(call)), default=1.0)
        ends = self.choice.ends.get(call, [])
        if (key := (call, len(ends), scale)) not in self._weights:
            self._weights[key] = stored_weights(call, ends, scale, self.seen.moments.get(call))
        return self._weights[key]

    def users_of_points(self) -> dict[Tensor, set[Call]]:
        """For each quantized tensor, the integer layers that compute or read it."""
        users: dict[Tensor, set[Call]] = {}
        for layer in self.choice.ends:
            for point in self.points_of(layer):
                users.setdefault(point, set()).add(layer)
        return users

    def points_read(self, call: Call) -> set[Tensor]:
        """The nearest quantized tensors before the call, looking through moves and functions of each element."""
        return self._nearest_points(tensors_in(reads(call)), forwards=False)

    def points_of(self, call: Call) -> set[Tensor]:
        """Those, and the nearest after it."""
        last = [call, *self.choice.ends.get(call, ())][-1]
        return self.points_read(call) | self._nearest_points(tensors_in(writes(last)), forwards=True)

    def _nearest_points(self, start: list[Tensor], forwards: bool) -> set[Tensor]:
        pending, visited = list(start), set(start)
        while pending:
            if (tensor := pending.pop()) in self.choice.points:
                continue
            for node in filter(self._is_transparent, (self.graph.users if forwards else self.graph.writers)[tensor]):
                further = set(tensors_in(writes(node) if forwards else reads(node))) - visited
                pending += further
                visited |= further
        return visited & self.choice.points

    def _is_transparent(self, node: Node) -> bool:
        if node in self.choice.floats or node in self.choice.ends:
            return False
        return bool(moved(self.graph, node)[0]) or (isinstance(node, Call) and is_elementwise(node))
