"""Writing a small file that its owner alone can read."""

import os
import tempfile
from pathlib import Path


def write_privately(file: Path, text: str) -> None:
    """Replace a file durably, and whole or not at all."""
    # A temporary file is the owner's alone from its first byte.
    descriptor, name = tempfile.mkstemp(dir=file.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as draft:
            draft.write(text)
            draft.flush()
            os.fsync(descriptor)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)
