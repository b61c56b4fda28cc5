"""The training loop."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from footfall import __version__
from footfall.compute.device import choose_device, fast_precision, mixed_precision
from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.errors import FootfallError
from footfall.flownet.model.encoder import encode
from footfall.flownet.model.file import Model
from footfall.flownet.model.in_torch import TorchOps
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import Settings
from footfall.flownet.training.checkpoint import Checkpoint
from footfall.flownet.training.flow_field import flow_fields
from footfall.flownet.training.lessons import Lesson
from footfall.flownet.training.losses import flow_loss
from footfall.flownet.training.muon import Muon
from footfall.flownet.training.pictures import Pictures
from footfall.flownet.training.samples import Sample, Sampler

CHECKPOINT_SECONDS = 15.0
_ORDER, _SAMPLE = 1, 2
"""Separate random streams. Each sample has its own, so a resumed run draws what the first would."""


def fit(
    model: Model,
    lessons: Sequence[Lesson],
    partial: Path,
    seed: int,
    steps: int | None,
    device_name: str | None,
    progress: Progress,
) -> Model:
    """Return a model trained further, on each lesson in turn, resuming from the file `partial`."""
    device, network, settings = choose_device(device_name), model.network, model.header.settings
    share = settings.model_copy(update={"memory": settings.memory / len(lessons)})
    samplers = [
        Sampler(scene, Pictures.read(scene, pairs, share, progress), model)
        for scene, pairs, *_ in lessons
    ]
    turns = np.repeat(np.arange(len(lessons)), [lesson.turns for lesson in lessons])
    steps = steps or scheduled_steps(settings, sum(len(own.pairs.pairs) for own in samplers))
    ops, frozen = TorchOps(model.weights, device), settings.frozen_encoder
    learning = {
        name: weight.requires_grad_()
        for name, weight in ops.weights.items()
        if ".running_" not in name and not (frozen and name.startswith("encoder."))
    }
    weights, optimisers = list(learning.values()), _optimisers(learning, settings)
    scaler = torch.GradScaler(device.type, enabled=fast_precision(device) == torch.float16)
    negatives = [own for sampler in samplers for own in sampler.negatives]
    job = _digest(model, lessons, seed, steps)
    checkpoint = Checkpoint(partial, job, (ops, *optimisers, scaler, *negatives))

    def draw(drawn: int) -> Sample:
        rounds, turn = divmod(drawn, len(turns))
        sampler, own = samplers[turns[turn]], turns == turns[turn]
        turn = rounds * own.sum() + own[:turn].sum()
        epoch, place = divmod(turn, count := len(sampler.pairs.pairs))
        order = np.random.default_rng([seed, _ORDER, epoch]).permutation(count)
        return sampler.draw(order[place], np.random.default_rng([seed, _SAMPLE, drawn]))

    def gradients(drawn: int) -> tuple[tuple[Tensor, ...], Sample, np.ndarray]:
        loss, occupancy = sample_loss(ops, network, sample := draw(drawn))
        found = torch.autograd.grad(scaler.scale(loss / settings.batch), weights)
        return found, sample, occupancy

    def descend(parts: Sequence[tuple[Tensor, ...]]) -> None:
        for weight, *shares in zip(weights, *parts, strict=True):
            # In the weight's own layout, which the fused optimiser takes for granted.
            weight.grad = torch.empty_like(weight).copy_(reduce(torch.add, shares))
        for optimiser in optimisers:
            scaler.unscale_(optimiser)
        if settings.gradient_limit:
            torch.nn.utils.clip_grad_norm_(weights, settings.gradient_limit, foreach=True)
        for optimiser in optimisers:
            scaler.step(optimiser)
        scaler.update()

    saved = time.monotonic()
    # Batch norms keep running means, which two samples at once would update in no fixed order.
    alone = settings.batch_norm or settings.train_encoder
    with Workers(device, 1 if alone else settings.batch) as workers:
        for step in range(checkpoint.restore(), steps):
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = learning_rate(settings, step / steps)
            batch = range(step * settings.batch, (step + 1) * settings.batch)
            parts, samples, found = zip(*workers.map(gradients, batch), strict=True)
            for own, occupancy in zip(samples, found, strict=True):
                own.negatives.update(own.grid.centres()[own.clear], occupancy[own.clear])
            # In a worker too: threads woken from here would spin on the workers' cores.
            next(workers.map(descend, [parts]))
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                checkpoint.save(step + 1)
                saved = time.monotonic()
            progress("Training", step + 1, steps)
    if not all(weight.isfinite().all() for weight in weights):
        raise FootfallError("training diverged; try another --seed")
    return replace(model, weights={name: w.numpy() for name, w in ops.state_dict().items()})


def _optimisers(weights: dict[str, Tensor], settings: Settings) -> list[torch.optim.Optimizer]:
    """Muon suits the hidden layers' weights, and AdamW takes the rest."""
    hidden = [
        name
        for name, weight in weights.items()
        if settings.optimiser == "muon" and weight.ndim > 1 and not name.startswith("head")
    ]
    rest = [weight for name, weight in weights.items() if name not in hidden]
    adam = torch.optim.AdamW(rest, weight_decay=settings.weight_decay, fused=True)
    matrices = [weights[name] for name in hidden]
    return [adam, Muon(matrices, settings.weight_decay)] if hidden else [adam]


def _digest(model: Model, lessons: Sequence[Lesson], seed: int, steps: int) -> str:
    job, start = "", b"".join(values.tobytes() for values in model.weights.values())
    for scene, pairs, *_ in lessons:
        inputs = pairs.times, pairs.pairs, np.concatenate(pairs.people + pairs.ignored)
        facts = __version__, model.header, seed, steps, start, job
        job = scene.digest(*facts, *(values.tobytes() for values in inputs))
    return job


def sample_loss(ops: TorchOps, network: FlowNetwork, sample: Sample) -> tuple[Tensor, np.ndarray]:
    """Return the loss of Eq. 6 on one sample, and the mean occupancy of its two frames."""
    settings, pictures = network.settings, list(map(ops.pictures, sample.pictures))
    maps = sample.labels, sample.known, sample.live, sample.border, sample.stress
    labels, known, live, border, stress = map(ops.constant, maps)
    with mixed_precision(ops.device):
        if settings.train_encoder:  # Together, so that the batch norms see every view.
            features = list(encode(ops, settings, torch.cat(pictures)).chunk(len(pictures)))
        else:
            features = [encode(ops, settings, view) for view in pictures]
        table = torch.cat([view.permute(0, 2, 3, 1).flatten(1, 2) for view in features], 1)
        masks = map(ops.constant, sample.projection.masks(sample.present))
        floors = network.describe(ops, table, sample.projection, *masks)
        forward, backward = flow_fields(ops, network, floors, live, border)
    loss = flow_loss(forward, backward, labels, known, live[None], settings, stress)
    return loss, ((forward.before + backward.before) / 2)[0].detach().cpu().numpy()


def learning_rate(settings: Settings, done: float) -> float:
    """Return the learning rate when the share `done` of training is over."""
    if settings.schedule == "halving":
        return settings.learning_rate / 2 ** min(int(done * settings.epochs) // 20, 5)
    return settings.learning_rate * min(0.02 + done / 0.05, (1 + math.cos(math.pi * done)) / 2)


def scheduled_steps(settings: Settings, pairs: int) -> int:
    """Return the length of the schedule, for so many pairs of frames."""
    steps = math.ceil(settings.epochs * pairs / settings.batch)
    return int(np.clip(steps, *settings.step_limits)) if settings.step_limits else steps
