"""The public functions, one a command. Each joins the stages and owns no logic of theirs."""

from importlib.util import find_spec

from footfall.errors import FootfallError


def require_vision(*more: str) -> None:
    if not all(map(find_spec, ("torch", "safetensors", "huggingface_hub", *more))):
        raise FootfallError('this needs the vision extra: run pip install ".[vision]" in footfall')
