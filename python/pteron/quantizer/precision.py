"""`activations="auto"`: find the few tensors and weights that cost the outputs most, and give them more bits.

An int8 tensor becomes int16. If that is still too coarse, or if the weights are at fault, the layers stay float.
"""

from ..ir.graph import Call, Tensor, writes
from ..ir.work import multiply_accumulates
from .calibration import Calls
from .outputs import GOOD_SNR_DB, POOR_SNR_DB
from .scheme import Scheme
from .sensitivity import Probe, Source

# Noises are powers, relative to the signal's.
_ACCEPTABLE_NOISE = 10 ** (-GOOD_SNR_DB / 10)
_POOR_NOISE = 10 ** (-POOR_SNR_DB / 10)

# A source is raised at any price if it makes this much noise, which is this much of the whole.
_HARMFUL_NOISE = 2 * _ACCEPTABLE_NOISE
_HARMFUL_SHARE = 0.25
_FEW_SOURCES = 2
_DECISIVE_GAIN = 10  # makes that worth it even if the outputs stay poor

# A lesser one is raised if it is small, and the layers that are not int8 stay within their share of the arithmetic.
_WORTHWHILE_SHARE = 0.05
_WIDE_SHARE = 0.1
_SMALL_BYTES = 4096  # as float32; or else this much of the largest quantized tensor
_SMALL_SHARE = 1 / 16

_MOST_ROUNDS = 12


def raise_precision(scheme: Scheme, calls: Calls) -> None:
    probe, start = Probe(scheme, calls), (scheme.choice, set(scheme.wide))
    noise = first_noise = probe.noise(_sources(scheme))
    for _ in range(_MOST_ROUNDS):
        if noise <= _ACCEPTABLE_NOISE or not _raise_harmful(scheme, probe):
            break
        noise = probe.noise(_sources(scheme))
    if noise > max(_POOR_NOISE, first_noise / _DECISIVE_GAIN):  # the fault is not in a few layers
        scheme.return_to(*start)
    elif noise > _ACCEPTABLE_NOISE:
        _raise_cheap(scheme, probe, noise)


def _sources(scheme: Scheme) -> list[Source]:
    """In the order of the method."""
    choice = scheme.choice
    every = [*scheme.method.inputs, *(each for node in scheme.method.nodes for each in (node, *writes(node)))]
    return [x for x in every if isinstance(x, Tensor | Call) and (x in choice.points or x in choice.weights)]


def _harmful(probe: Probe, sources: list[Source]) -> list[Source]:
    """Large errors can do more harm together than their noises add up to, so a poor output gets a second search."""
    noise = min(probe.noise(sources), 1)
    culprits = probe.culprits(sources, max(_HARMFUL_NOISE, _HARMFUL_SHARE * noise))
    if culprits or noise <= _POOR_NOISE:
        return list(culprits)
    culprits = probe.culprits(sources, _HARMFUL_SHARE**2 * noise)
    return list(culprits) if len(culprits) <= _FEW_SOURCES else []


def _raise_harmful(scheme: Scheme, probe: Probe) -> bool:
    """Returns whether anything changed. No remedy leaves the method with nothing quantized."""
    sources, before = _sources(scheme), (len(scheme.wide), len(scheme.choice.floats))
    culprits = _harmful(probe, sources)
    narrow = [source for source in culprits if isinstance(source, Tensor) and source not in scheme.wide]
    scheme.widen(narrow)
    for source in () if narrow else culprits:
        layers = {source} if isinstance(source, Call) else scheme.users_of_points().get(source, set())
        if scheme.choice.weights - layers:
            scheme.keep_float(layers)
    return before != (len(scheme.wide), len(scheme.choice.floats))


def _raise_cheap(scheme: Scheme, probe: Probe, noise: float) -> None:
    """Inputs stay int8, since they often set the RAM and no schedule can cut them into bands."""
    users = scheme.users_of_points()
    work = {call: multiply_accumulates(call) for call in scheme.graph.calls()}
    small = max(_SMALL_BYTES, max((point.nbytes for point in scheme.choice.points), default=0) * _SMALL_SHARE)

    def wide_share(point: Tensor) -> float:
        """Of the arithmetic, if the point is int16 too."""
        layers = scheme.choice.floats.union(*(users.get(each, ()) for each in (*scheme.wide, point)))
        return sum(work[layer] for layer in layers) / max(sum(work.values()), 1)

    narrow = [x for x in _sources(scheme) if isinstance(x, Tensor) and x not in scheme.wide]
    cheap = [x for x in narrow if x.nbytes <= small and x not in scheme.graph.inputs and wide_share(x) <= _WIDE_SHARE]
    culprits = probe.culprits(cheap, _WORTHWHILE_SHARE * noise)
    for point in sorted(filter(culprits.__contains__, cheap), key=lambda x: wide_share(x) / culprits[x]):
        if noise > _ACCEPTABLE_NOISE and wide_share(point) <= _WIDE_SHARE:
            scheme.widen([point])
            noise -= culprits[point]
