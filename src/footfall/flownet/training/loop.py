"""The training loop."""

import copy
import hashlib
import math
import time
from functools import reduce
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from footfall.compute.device import fast_precision, mixed_precision
from footfall.compute.workers import Workers
from footfall.core.progress import Progress
from footfall.errors import FootfallError
from footfall.flownet.model.encoder import fold_batch_norms
from footfall.flownet.model.file import Model
from footfall.flownet.model.network import FlowNetwork
from footfall.flownet.settings import Settings
from footfall.flownet.training.checkpoint import Checkpoint
from footfall.flownet.training.feature_cache import FeatureCache
from footfall.flownet.training.losses import flow_loss
from footfall.flownet.training.pairs import Pairs
from footfall.flownet.training.samples import Sample, Samples
from footfall.scene import Scene

CHECKPOINT_SECONDS = 15.0
_LOOKS, _ORDER, _SAMPLE = range(3)
"""Separate random streams. Each sample has its own, so a resumed run draws what the first would."""


def fit(
    scene: Scene,
    pairs: Pairs,
    settings: Settings,
    *,
    seed: int,
    steps: int | None,
    device: torch.device,
    checkpoint_path: Path,
    progress: Progress,
) -> Model:
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        model = Model.untrained(
            settings, [source.name for source in scene.sources], pairs.step_seconds
        )
    network = model.network
    network.encoder.load_pretrained()
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    encoder = copy.deepcopy(network.encoder)
    fold_batch_norms(encoder)
    store = FeatureCache(scene, pairs, settings, device, np.random.default_rng([seed, _LOOKS]))
    store.fill(encoder, progress)
    samples = Samples(scene, store, model)

    count = len(samples.pairs.pairs)
    steps = steps or _scheduled_steps(settings, count)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, weight_decay=settings.weight_decay, fused=True)
    scaler = torch.GradScaler(device.type, enabled=fast_precision(device) == torch.float16)
    job = _digest(scene, pairs, f"{model.header} {seed} {steps}")
    checkpoint = Checkpoint(checkpoint_path, job, network, optimiser)
    network.train().encoder.train(settings.train_encoder)

    def gradients(drawn: int) -> tuple[Tensor, ...]:
        order = np.random.default_rng([seed, _ORDER, drawn // count]).permutation(count)
        sample = samples.draw(order[drawn % count], np.random.default_rng([seed, _SAMPLE, drawn]))
        loss = sample_loss(network, sample, device) / settings.batch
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
    network.eval()
    return model


def sample_loss(network: FlowNetwork, sample: Sample, device: torch.device) -> Tensor:
    present, live, border, labels, known = (
        torch.tensor(values, dtype=torch.float32, device=device)
        for values in (sample.present, sample.live, sample.border, sample.labels, sample.known)
    )
    with mixed_precision(device):
        if network.settings.train_encoder:
            features = network.encode(sample.inputs)
        else:
            features = [view.to(fast_precision(device)) for view in sample.inputs]
        floor = network.to_floor(features, sample.projections, present, sample.grid.shape)
        forward, backward = network(*network.describe(floor).chunk(2), live, border)
    return flow_loss(
        forward, backward, labels[:, None], known[:, None], live[None], network.settings
    )


def learning_rate(settings: Settings, done: float) -> float:
    """Return the rate when the share `done` of training is over."""
    if settings.schedule == "halving":
        return settings.learning_rate / 2 ** min(int(done * settings.epochs) // 20, 5)
    return settings.learning_rate * min(0.02 + done / 0.05, (1 + math.cos(math.pi * done)) / 2)


def _scheduled_steps(settings: Settings, pairs: int) -> int:
    steps = math.ceil(settings.epochs * pairs / settings.batch)
    return int(np.clip(steps, *settings.step_limits)) if settings.step_limits else steps


def _digest(scene: Scene, pairs: Pairs, choices: str) -> str:
    digest = hashlib.sha256(choices.encode() + pairs.times.tobytes() + pairs.pairs.tobytes())
    digest.update(np.concatenate(pairs.people + pairs.doubts).tobytes())
    return scene.digest(digest.hexdigest())
