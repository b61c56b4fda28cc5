"""The training loop."""

import copy
import math
import time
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
from footfall.flownet.model.encoder import fold_batch_norms
from footfall.flownet.model.file import Model
from footfall.flownet.model.incremental import still_encoder
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import Settings
from footfall.flownet.training.checkpoint import Checkpoint
from footfall.flownet.training.losses import flow_loss
from footfall.flownet.training.pairs import FramePairs
from footfall.flownet.training.pictures import Pictures
from footfall.flownet.training.samples import Sample, Sampler
from footfall.scene import Scene

CHECKPOINT_SECONDS = 15.0
_ORDER, _SAMPLE = 1, 2
"""Separate random streams. Each sample has its own, so a resumed run draws what the first would."""


def fit(
    scene: Scene,
    pairs: FramePairs,
    settings: Settings,
    output: Path,
    seed: int,
    steps: int | None,
    device_name: str | None,
    progress: Progress,
) -> None:
    """Train a model with AdamW and write it to `output`, resuming from `output`.partial."""
    device, cameras = choose_device(device_name), [source.name for source in scene.sources]
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        model = Model.untrained(settings, cameras, pairs.step_seconds)
    network = model.network
    network.encoder.load_pretrained()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    encoder = copy.deepcopy(network.encoder)
    fold_batch_norms(encoder)
    pictures = Pictures.read(scene, pairs, settings, progress)
    encode = None if settings.train_encoder else still_encoder(encoder, settings, device)
    sampler = Sampler(scene, pictures, model, encode, device)

    count = len(sampler.pairs.pairs)
    steps = steps or _scheduled_steps(settings, count)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, weight_decay=settings.weight_decay, fused=True)
    scaler = torch.GradScaler(device.type, enabled=fast_precision(device) == torch.float16)
    inputs = pairs.times, pairs.pairs, np.concatenate(pairs.people + pairs.ignored)
    job = scene.digest(__version__, model.header, seed, steps, *(a.tobytes() for a in inputs))
    partial = output.with_name(f"{output.name}.partial")
    checkpoint = Checkpoint(partial, job, (network, optimiser, scaler))
    network.train().encoder.train(settings.train_encoder)

    def gradients(drawn: int) -> tuple[Tensor, ...]:
        order = np.random.default_rng([seed, _ORDER, drawn // count]).permutation(count)
        sample = sampler.draw(order[drawn % count], np.random.default_rng([seed, _SAMPLE, drawn]))
        loss = sample_loss(network, sample) / settings.batch
        return torch.autograd.grad(scaler.scale(loss), weights)

    def descend(parts: list[tuple[Tensor, ...]]) -> None:
        for weight, *shares in zip(weights, *parts, strict=True):
            # In the weight's own layout, which the fused optimiser takes for granted.
            weight.grad = torch.empty_like(weight).copy_(reduce(torch.add, shares))
        scaler.unscale_(optimiser)
        if settings.gradient_limit:
            torch.nn.utils.clip_grad_norm_(weights, settings.gradient_limit, foreach=True)
        scaler.step(optimiser)
        scaler.update()

    saved = time.monotonic()
    # Batch norms keep running means, which two samples at once would update in no fixed order.
    alone = settings.batch_norm or settings.train_encoder
    with Workers(device, 1 if alone else settings.batch) as workers:
        for step in range(checkpoint.restore(), steps):
            optimiser.param_groups[0]["lr"] = learning_rate(settings, step / steps)
            batch = range(step * settings.batch, (step + 1) * settings.batch)
            parts = list(workers.map(gradients, batch))
            # In a worker too: threads woken from here would spin on the workers' cores.
            next(workers.map(descend, [parts]))
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                checkpoint.save(step + 1)
                saved = time.monotonic()
            progress("Training", step + 1, steps)
    if not all(weight.isfinite().all() for weight in weights):
        raise FootfallError("training diverged; try another --seed")
    model.save(output)
    partial.unlink(missing_ok=True)


def sample_loss(network: FlowNetwork, sample: Sample) -> Tensor:
    """Return the loss of Eq. 6 on one sample."""
    settings, live, device = network.settings, sample.live, sample.live.device
    with mixed_precision(device):
        if settings.train_encoder:
            features = network.encode(sample.inputs)
        else:
            features = [view.to(fast_precision(device)) for view in sample.inputs]
        floor = network.to_floor(features, sample.projections, sample.present, live.shape)
        forward, backward = network(*network.describe(floor).chunk(2), live, sample.border)
    return flow_loss(forward, backward, sample.labels, sample.known, live[None], settings)


def learning_rate(settings: Settings, done: float) -> float:
    """Return the learning rate when the share `done` of training is over."""
    if settings.schedule == "halving":
        return settings.learning_rate / 2 ** min(int(done * settings.epochs) // 20, 5)
    return settings.learning_rate * min(0.02 + done / 0.05, (1 + math.cos(math.pi * done)) / 2)


def _scheduled_steps(settings: Settings, pairs: int) -> int:
    steps = math.ceil(settings.epochs * pairs / settings.batch)
    return int(np.clip(steps, *settings.step_limits)) if settings.step_limits else steps
