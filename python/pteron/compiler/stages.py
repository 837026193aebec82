"""The passes in their order. docs/design/overview.md says what holds after each stage."""

from collections.abc import Callable
from typing import NamedTuple

from ..ir.rewriter import Rewriter
from .canonicalize import dead_code, fold_constants, known_sizes, rearrangements, repeated_work, views
from .differentiate import (
    activations,
    batch_slices,
    cross_entropy,
    frozen_norms,
    norm_gradients,
    products,
    shape_only,
    winners,
)
from .fuse import (
    attention,
    broadcasts,
    depth_multipliers,
    early_layers,
    epilogue,
    float_layers,
    fold_scale,
    gelu,
    half_layers,
    half_regions,
    linears,
    norms,
    padding,
    pooling,
    recurrent,
    residual,
    rotary,
    score_terms,
    sparse,
    split_layers,
    unread_columns,
    unread_rows,
)
from .lay_out import (
    caches,
    channels_last,
    dim_orders,
    indexed_images,
    int8_ends,
    last_steps,
    merged_copies,
    mixed_orders,
    quantized_windows,
    regular_indices,
    sliced_channels,
    state_in_place,
    windows_in_place,
)
from .options import Options
from .pack import dynamic_weights, float_weights, quantized_weights, recurrent_weights, repacking
from .plan import schedule
from .quantize import (
    addends,
    arithmetic,
    conversions,
    cortex_m,
    dynamic,
    hoist,
    layers,
    recurrences,
    reductions,
    requantize,
    resize,
    shared,
    sink,
    tables,
    transformer,
    weight_only,
)
from .tile import bands, channel_slices, strips, winograd

Pass = Callable[[Rewriter, Options], None]


class Stage(NamedTuple):
    name: str
    passes: list[Pass]
    only_for: str = ""  # "training" or "quantized", if other methods skip it


CANONICALIZE = Stage(
    "canonicalize", [dead_code.run, known_sizes.run, fold_constants.run, views.run, rearrangements.run]
)
DIFFERENTIATE = Stage(
    "differentiate",
    [
        shape_only.fills,
        frozen_norms.gradients,
        fold_constants.run,
        products.transposes,
        views.run,
        frozen_norms.fold,
        fold_constants.run,
        repeated_work.run,  # the formulas of gradients expect no repeated call
        winners.run,
        activations.run,
        cross_entropy.run,
        norm_gradients.run,
        products.sums,
        batch_slices.run,
    ],
    only_for="training",
)
QUANTIZE = Stage(
    "quantize",
    [
        conversions.run,
        cortex_m.run,
        attention.run,
        norms.run,
        sink.run,
        last_steps.run,  # so that only the cells which are read get dequantized
        recurrences.run,
        hoist.run,
        shared.run,
        hoist.run,
        requantize.run,
        tables.run,
        addends.run,
        arithmetic.run,
        transformer.run,
        reductions.run,
        resize.run,
        layers.run,
        weight_only.run,
        dynamic.run,
        views.run,
        rearrangements.run,
    ],
    only_for="quantized",
)

# These leave operators of ATen where there were weights, so `pteron quantize` starts with them too.
FORMULAS: list[Pass] = [
    score_terms.run,
    attention.run,
    linears.run,
    recurrent.run,
    gelu.run,
    rearrangements.run,
    fold_constants.run,
]
FUSE = Stage(
    "fuse",
    [
        half_layers.run,
        half_regions.run,
        *FORMULAS,
        fold_scale.unshared,
        float_layers.products,
        sparse.run,
        depth_multipliers.run,
        float_layers.convolutions,
        float_layers.transposed_convolutions,
        fold_scale.shared,
        split_layers.run,
        padding.run,
        early_layers.run,
        epilogue.run,
        residual.run,
        pooling.run,
        norms.run,
        norms.sums,  # a sum is better off in the layer before it than in the norm after it
        rotary.run,
        unread_rows.run,
        fold_constants.tables,  # after the passes that look for the formulas of masks
        unread_columns.run,
        broadcasts.run,
        rearrangements.run,
    ],
)
LAY_OUT = Stage(
    "lay_out",
    [
        quantized_windows.heights,
        quantized_windows.phases,
        quantized_windows.spreads,
        dim_orders.run,
        views.run,
        sliced_channels.run,
        channels_last.run,
        mixed_orders.run,
        indexed_images.run,
        views.run,
        merged_copies.run,
        repeated_work.run,
        last_steps.run,
        windows_in_place.run,
        caches.updates,
        state_in_place.run,
        caches.lookups,
        caches.masks,
        int8_ends.run,
        regular_indices.run,
    ],
)
STAGES = [
    CANONICALIZE,
    DIFFERENTIATE,
    QUANTIZE,
    FUSE,
    LAY_OUT,
    Stage("tile", [winograd.run, bands.run, strips.run]),
    Stage(
        "pack",
        [
            float_weights.run,
            repacking.run,
            quantized_weights.run,
            dynamic_weights.run,
            recurrent_weights.floats,
            recurrent_weights.integers,
        ],
    ),
    Stage("plan", [shape_only.gradients, schedule.run], only_for="training"),
]

# The passes that keep every bit of every result.
EXACT: set[Pass] = {
    *CANONICALIZE.passes,
    shape_only.fills,
    conversions.run,
    cortex_m.run,
    repeated_work.run,
    state_in_place.run,
    int8_ends.run,
    quantized_windows.spreads,
    repacking.run,
    quantized_weights.run,
    dynamic_weights.run,
    recurrent_weights.integers,
    schedule.run,
}

# If a plan outgrows the exporter's, these are given up. The first keep tensors alive for longer, and with the second
# an input or an output may need a copy.
LENGTHENING: tuple[Pass, ...] = (
    views.run,
    repeated_work.run,
    broadcasts.run,
    early_layers.run,
    mixed_orders.run,
    indexed_images.run,
    strips.run,
)
COPYING: tuple[Pass, ...] = (
    float_layers.convolutions,
    float_layers.transposed_convolutions,
    depth_multipliers.run,
    quantized_windows.phases,
    half_layers.run,
    half_layers.products,
)

# What takes the place of a pass in a method that must run in bands to fit its RAM. The last two choose kernels that
# cut an image by themselves.
_FOR_BANDS: dict[Pass, list[Pass]] = {
    channels_last.run: [channel_slices.run, channels_last.run],
    channels_last.keeping_weights: [channel_slices.run, channels_last.keeping_weights],
    depth_multipliers.run: [],
    float_layers.transposed_convolutions: [],
    mixed_orders.run: [],
    indexed_images.run: [],
    merged_copies.run: [],
    regular_indices.run: [],
    winograd.run: [],
    bands.run: [],
}

# And in a training method and its twin, so that a frozen weight can be stored once.
_FOR_TRAINING: dict[Pass, list[Pass]] = {
    half_layers.run: [half_layers.products],
    half_regions.run: [],
    fold_scale.unshared: [fold_scale.run],
    fold_scale.shared: [],
    unread_rows.run: [],
    broadcasts.run: [],
    regular_indices.run: [],
    float_layers.products: [float_layers.forward_products],
    depth_multipliers.run: [],
    float_layers.transposed_convolutions: [],
    split_layers.run: [],
    channels_last.run: [channels_last.keeping_weights],
    mixed_orders.run: [],
}


def for_bands(stage: Stage) -> Stage:
    return _with(stage, _FOR_BANDS)


def for_training(stage: Stage) -> Stage:
    return _with(stage, _FOR_TRAINING)


def _with(stage: Stage, others: dict[Pass, list[Pass]]) -> Stage:
    return stage._replace(passes=[each for run in stage.passes for each in others.get(run, [run])])


def pass_name(run: Pass) -> str:
    module = run.__module__.rpartition(".")[2]
    return module if run.__name__ == "run" else f"{module}.{run.__name__}"
