"""Downloads the files of a public model from Hugging Face."""

from collections.abc import Sequence
from pathlib import Path

from summarizer.errors import RunStopped


def download(
    repository: str, revision: str, names: Sequence[str], folder: Path, *, otherwise: str
) -> None:
    """`otherwise` says what a user can do without a connection."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # The hub reads its environment only when first imported, so a variable would come too late.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        # A download tries six times before it gives up, so one plain request tests the network.
        # The models are public, so the user's token has no reason to leave the machine.
        get_hf_file_metadata(hf_hub_url(repository, names[0], revision=revision), token=False)
        for name in names:
            hf_hub_download(repository, name, revision=revision, local_dir=folder, token=False)
    except Exception as error:  # The hub lets through the errors of several transports.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise RunStopped(
            f"Cannot download {repository}: {cause or type(error).__name__}.\n"
            f"Check the connection and run again, or {otherwise}."
        ) from error
