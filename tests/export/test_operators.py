"""Layers and losses that Pteron has no kernel for, forward or backward. The export's own check compares each."""

import numpy as np
import pytest

import pteron
from support.toolchains import need_package

torch = need_package("torch")
nn, F = torch.nn, torch.nn.functional
LABELS = torch.tensor([0, 2, 1, 1])


class Scaled(nn.Module):
    """A parameter before a function, so that a gradient has to pass through it."""

    def __init__(self, function, shape):
        super().__init__()
        self.function, self.scale = function, nn.Parameter(torch.rand(shape) + 0.5)

    def forward(self, x):
        return self.function(x * self.scale)


def weighted_sum(y):
    return (y * torch.arange(y.numel()).reshape(y.shape).cos()).sum()


class SignWithSlope(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.sign()

    @staticmethod
    def backward(context, gradient):
        return gradient * (context.saved_tensors[0].abs() < 1)


def written_in_place(x):
    y = x.clone()
    y[:, 0] = x[:, 1] * 2
    y[1:, 2:] *= 3
    y.view(-1)[::5].add_(1)
    y[y > 1] = 0.5
    return y.masked_fill_(x < -1, 2).clamp_(min=-0.5)


def checkpointed(x, reentrant):
    return torch.utils.checkpoint.checkpoint(lambda h: F.dropout(h.sin()).square(), x, use_reentrant=reentrant)


def frozen_fake_quantize():
    layer = torch.ao.quantization.FakeQuantize()
    layer(torch.randn(20) / 2)
    layer.disable_observer()
    return layer


def observer_of_weights():
    layer = torch.ao.quantization.default_fused_per_channel_wt_fake_quant()
    layer(torch.randn(4, 6))
    return layer


def attention(x):
    return F.scaled_dot_product_attention(x, x.sin(), x.cos(), dropout_p=0.3, is_causal=True)


ROWS, SIGNAL, IMAGE, VOLUME = (4, 6), (2, 4, 7), (2, 4, 6, 5), (1, 2, 5, 4, 6)
SCALES, ZEROS = torch.tensor([0.1, 0.2, 0.01, 0.3]), torch.tensor([0, 3, 9, 1], dtype=torch.int32)
FUNCTIONS = {
    "normalize": (ROWS, lambda x: F.normalize(x) + F.normalize(x, p=1, dim=0)),
    "norms": (ROWS, lambda x: x.norm() + x.norm(3, dim=1) + x.norm(torch.inf) + torch.linalg.matrix_norm(x)),
    "norm of zero": (ROWS, lambda x: (x * 0).norm(dim=1) + x.sum(1)),
    "cosine similarity": (ROWS, lambda x: F.cosine_similarity(x, x.flip(0))),
    "distances": (ROWS, lambda x: torch.cdist(x, x.cos()).sum() + F.pdist(x) + F.pairwise_distance(x, -x).sum()),
    "moments": (ROWS, lambda x: x.std(1) + x.var() + torch.std_mean(x, 1)[0] + x.logsumexp(1)),
    "order": (ROWS, lambda x: x.sort().values + x.topk(2).values.sum() + x.median(0).values + x.max() + x.amin()),
    "scans": (ROWS, lambda x: x.cumsum(1) + x.cummax(0).values + x.logcumsumexp(1) + x.cumprod(1) + x.prod(0)),
    "rearranged": (ROWS, lambda x: x.roll(1, 1).triu().repeat(2, 1).unfold(1, 2, 2).sum(-1).diagonal()),
    "indexed": (ROWS, lambda x: x[LABELS].index_add(0, LABELS, x).index_select(1, LABELS).repeat_interleave(2, 0)),
    "one hot": (ROWS, lambda x: x * F.one_hot(x.argmax(1), 6)),
    "in place": (ROWS, written_in_place),
    "custom function": (ROWS, SignWithSlope.apply),
    "checkpoint": (ROWS, lambda x: checkpointed(x, False)),
    "reentrant checkpoint": (ROWS, lambda x: checkpointed(x, True)),
    "log softmax, transposed": (SIGNAL, lambda x: x.log_softmax(-1).transpose(0, 1)),
    "activations": (ROWS, lambda x: F.mish(x) + F.softplus(x) + F.logsigmoid(x) + F.selu(x) + F.celu(x) + F.elu(x)),
    "more activations": (ROWS, lambda x: F.glu(F.hardsigmoid(x) + F.softshrink(x) + F.relu6(x) + F.softsign(x))),
    "noise": (ROWS, lambda x: x * torch.rand_like(x) + torch.randn_like(x) * x + torch.normal(x.detach(), 2.0) * x),
    "random layers": (ROWS, lambda x: F.gumbel_softmax(F.rrelu(F.alpha_dropout(x, 0.3, True), training=True))),
    "random choices": (ROWS, lambda x: x[torch.randperm(4)][torch.randint(4, (4,))].gather(1, x.exp().multinomial(2))),
    "a distribution": (ROWS, lambda x: torch.distributions.Normal(x, x.exp()).rsample()),
    "dropout in place": (IMAGE, lambda x: F.dropout2d(F.dropout(x, 0.3, inplace=True), 0.3, inplace=True)),
    "attention": (IMAGE, attention),
    "fake quantization": (ROWS, lambda x: torch.fake_quantize_per_tensor_affine(x, 0.1, 3, 0, 15)),
    "of channels": (ROWS, lambda x: torch.fake_quantize_per_channel_affine(x, SCALES, ZEROS, 0, 0, 15)),
    "padding": (IMAGE, lambda x: sum(F.pad(x, (1, 2, 2, 0), mode) for mode in ("reflect", "replicate", "circular"))),
    "1-D pooling": (SIGNAL, lambda x: F.max_pool1d(x, 2) + F.adaptive_max_pool1d(x, 3) + F.lp_pool1d(x, 2, 2)),
    "3-D max pooling": (VOLUME, lambda x: F.max_pool3d(x, 2) + F.adaptive_max_pool3d(x, (2, 2, 3))),
    "3-D averages": (VOLUME, lambda x: F.adaptive_avg_pool3d(F.avg_pool3d(x, 3, 2, 1, True, False), (2, 2, 3))),
    "unpooling": (IMAGE, lambda x: F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2, output_size=(6, 5))),
    "resizing": (IMAGE, lambda x: sum(F.interpolate(x, (8, 7), mode=m) for m in ("nearest", "bilinear", "bicubic"))),
    "1-D resizing": (SIGNAL, lambda x: F.interpolate(x, 9, mode="linear") + F.interpolate(x, 9, mode="area")),
    "sampling": (IMAGE, lambda x: F.grid_sample(x, F.affine_grid(x[:, 0, :2, :3], IMAGE, False), align_corners=False)),
    "patches": (IMAGE, lambda x: F.pixel_shuffle(F.fold(F.unfold(x, 2), (6, 5), 2), 2)),
    "local norms": (IMAGE, lambda x: F.instance_norm(x) + F.local_response_norm(x, 2)),
    "regression losses": (ROWS, lambda x: sum(f(x, x.cos()) for f in (F.l1_loss, F.huber_loss, F.smooth_l1_loss))),
    "binary losses": (ROWS, lambda x: F.binary_cross_entropy(x.sigmoid(), x.detach().cos().abs())),
    "with logits": (ROWS, lambda x: F.binary_cross_entropy_with_logits(x, x.cos(), pos_weight=torch.rand(6))),
    "smoothing": (ROWS, lambda x: F.cross_entropy(x, LABELS, torch.arange(6.0), ignore_index=2, label_smoothing=0.1)),
    "divergence": (ROWS, lambda x: F.kl_div(x.log_softmax(1), x.cos().softmax(1), reduction="batchmean")),
    "margins": (ROWS, lambda x: F.multi_margin_loss(x, LABELS) + F.triplet_margin_loss(x, x.cos(), x.sin())),
    "likelihoods": (ROWS, lambda x: F.gaussian_nll_loss(x, x.cos(), x.exp()) + F.poisson_nll_loss(x, x.abs())),
}
LAYERS = {
    "weight norm": (ROWS, lambda: nn.utils.parametrizations.weight_norm(nn.Linear(6, 3))),
    "old weight norm": (SIGNAL, lambda: nn.utils.weight_norm(nn.Conv1d(4, 3, 2))),
    "spectral norm": (ROWS, lambda: nn.utils.parametrizations.spectral_norm(nn.Linear(6, 3))),
    "old spectral norm": (ROWS, lambda: nn.utils.spectral_norm(nn.Linear(6, 3))),
    "instance norm": (IMAGE, lambda: nn.InstanceNorm2d(4, affine=True, track_running_stats=True)),
    "frozen observer": (ROWS, frozen_fake_quantize),
    "observer of weights": (ROWS, observer_of_weights),
    "fused observer": (ROWS, lambda: torch.ao.quantization.FusedMovingAvgObsFakeQuantize()),
    "3-D convolution": (VOLUME, lambda: nn.Conv3d(2, 2, 2)),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", [*FUNCTIONS, *LAYERS])
def test_it_exports_for_training(name):
    torch.manual_seed(0)
    shape, function = FUNCTIONS.get(name) or (LAYERS[name][0], LAYERS[name][1]())
    program = pteron.export.training(Scaled(function, shape), weighted_sum, torch.randn(shape))
    gradient = pteron.load(program, optimize=False).run(torch.randn(shape))[2]
    assert np.isfinite(gradient).all()
    assert gradient.any()
