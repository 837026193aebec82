"""The CTC loss as its forward recursion, unrolled over time, with lengths that stay tensors."""

from typing import Any

import torch
from torch.nn import functional

_NEVER = -1e30  # the logarithm of zero, kept finite so that gradients are


def ctc_loss(
    log_probs: Any,
    targets: Any,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Any:
    is_batched = log_probs.dim() == 3
    log_probs = log_probs if is_batched else log_probs.unsqueeze(1)
    frames, lengths = (torch.as_tensor(each).long().reshape(-1) for each in (input_lengths, target_lengths))
    is_heard = (torch.arange(len(log_probs))[:, None] < frames).unsqueeze(-1)
    log_probs = torch.where(is_heard, log_probs, 0).clamp(min=_NEVER)
    labels = _padded_labels(targets.long(), lengths, blank, len(log_probs))
    likelihoods = _log_likelihoods(log_probs, labels, lengths, is_heard, blank)

    # PyTorch's gradient has the probabilities added, which a log-softmax before it cancels.
    mass = log_probs.exp().sum((0, 2))
    losses = (mass - mass.detach()) - likelihoods
    is_impossible = (likelihoods < _NEVER / 2) | (lengths > labels.shape[1])
    losses = torch.where(is_impossible, 0 if zero_infinity else torch.inf, losses)
    if reduction == "mean":
        return (losses / lengths.clamp(min=1)).mean()
    return losses if reduction == "none" and is_batched else losses.sum()


def _padded_labels(targets: Any, lengths: Any, blank: int, most: int) -> Any:
    """A row for each example, filled up with blanks. The targets are such rows, or else are joined end to end."""
    places = torch.arange(min(targets.shape[-1], most))
    if targets.dim() == 1:
        starts = lengths.cumsum(0) - lengths
        targets = targets[(starts[:, None] + places).clamp(max=len(targets) - 1)]
    return torch.where(places < lengths[:, None], targets[:, : len(places)], blank)


def _log_likelihoods(log_probs: Any, labels: Any, lengths: Any, is_heard: Any, blank: int) -> Any:
    """The states are the labels with a blank around each. A path stays, moves on, or skips a blank between two."""
    states = functional.pad(torch.stack([torch.full_like(labels, blank), labels], -1).flatten(1), (0, 1), value=blank)
    can_skip = states != _shifted(states, 2, blank)
    emissions = log_probs.gather(2, states.expand(len(log_probs), -1, -1))
    alpha = functional.pad(log_probs.new_zeros(len(states), 1), (0, states.shape[1] - 1), value=_NEVER)
    for emission, is_live in zip(emissions.unbind(), is_heard.unbind(), strict=True):
        skipped = torch.where(can_skip, _shifted(alpha, 2, _NEVER), _NEVER)
        arrived = _log_sum(torch.stack([alpha, _shifted(alpha, 1, _NEVER), skipped]))
        alpha = torch.where(is_live, arrived + emission, alpha)
    last = 2 * lengths.clamp(max=labels.shape[1])[:, None]
    return _log_sum(torch.stack([alpha.gather(1, last), _shifted(alpha, 1, _NEVER).gather(1, last)])).squeeze(1)


def _shifted(rows: Any, by: int, fill: float) -> Any:
    return functional.pad(rows, (by, 0), value=fill)[:, :-by]


def _log_sum(terms: Any) -> Any:
    largest = terms.detach().amax(0)
    return (terms - largest).exp().sum(0).log() + largest
