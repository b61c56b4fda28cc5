"""Where the network runs, and at what precision."""

import logging

import torch

from footfall.errors import FootfallError

logger = logging.getLogger(__name__)


def choose_device(name: str | None) -> torch.device:
    """Return the named device; with no name, CUDA if there is one that works."""
    if name in (None, "auto"):
        try:
            return choose_device("cuda" if torch.cuda.is_available() else "cpu")
        except FootfallError as error:
            logger.warning("%s; using the CPU", error)
            return torch.device("cpu")
    kind, _, index = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise FootfallError(f"device {name!r} is not cpu, cuda or cuda:N")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise FootfallError(f"device {name!r} is not available on this machine")
    try:
        torch.ones(1, device=name).item()  # A build has no kernels for a GPU that is too old.
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise FootfallError(f"this PyTorch cannot use device {name!r}: {cause}") from error
    return torch.device(str(name))


def fast_precision(device: torch.device) -> torch.dtype:
    """Return the narrowest float that the hardware has instructions for."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    """Return a context in which layers run at the device's `fast_precision`."""
    precision = fast_precision(device)
    # Threads share the cache of cast weights, so with it their timing would change the gradients.
    return torch.autocast(device.type, precision, precision != torch.float32, cache_enabled=False)
