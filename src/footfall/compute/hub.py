"""Pretrained files from the Hugging Face hub."""

import logging
from pathlib import Path

from footfall.errors import FootfallError

logger = logging.getLogger(__name__)


def hub_file(repository: str, name: str) -> Path:
    """Return a model's file, in a folder that is named for its commit.

    Once it is downloaded the hub is not asked again, so the model never changes under its user.
    """
    import huggingface_hub as hub
    from huggingface_hub import constants

    # The hub's HTTP client overflows on a timeout of over 24 days, which some set to mean none.
    timeout = constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        if not isinstance(path := hub.try_to_load_from_cache(repository, name), str):
            # One try first, as with no network a download goes on trying for minutes.
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, name), timeout=timeout)
            logger.info("Downloading %s", repository)
            path = hub.hf_hub_download(repository, name)
    except Exception as error:  # The hub's errors share no base class.
        cause = str(error).partition("\n")[0]
        raise FootfallError(
            f"{repository}: is not on this machine, and cannot be downloaded from the Hugging Face "
            f"hub; check the name and the network ({cause})"
        ) from error
    return Path(path)
