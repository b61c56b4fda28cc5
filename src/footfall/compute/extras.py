"""The optional parts of an install, and the error that names one that is missing."""

from importlib.util import find_spec

from footfall.errors import FootfallError


def require_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise FootfallError(
            f'this needs the {extra} extra: run pip install ".[{extra}]" in footfall'
        )


def require_runtime() -> None:
    require_extra("edge", "openvino")


def require_vision(*more: str) -> None:
    require_extra("vision", "torch", "openvino", "huggingface_hub", *more)
