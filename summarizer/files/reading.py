"""Reading a small text file that a user wrote, such as a prompt or labels."""

import json
from pathlib import Path

from summarizer.errors import UsageError


def read_text(path: Path, advice: str = "") -> str:
    """Takes UTF-8, UTF-16 and UTF-32. `advice` ends the message if the file cannot be opened."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. {advice}".rstrip()) from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{path}:{line}: not valid {error.encoding.upper()}. Save the file as UTF-8."
        ) from error
