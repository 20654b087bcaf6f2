"""Finding the sentence encoder that the settings name, and giving articles its vectors."""

import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from dateline.server.learning.enrichment.documents import Document
from dateline.server.store.encodings import Encoding

if TYPE_CHECKING:
    from dateline.model.content.encoder import Encoder

_TOKENIZER, _NETWORKS = "tokenizer.json", ("onnx/model.onnx", "model.onnx")
_RETRY_SECONDS = 600.0
_PATIENCE_SECONDS = 5.0  # Articles wait this long, which spares them a second pass at each start.

log = structlog.get_logger()


class Loader:
    """It loads on a thread of its own, so that no article waits for a download."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._encoder: Encoder | None = None
        self._retry_time = -math.inf

    def load(self, wait: bool) -> "Encoder | None":
        """None until it has loaded. One that fails is tried again now and then."""
        if self._name and time.monotonic() >= self._retry_time:
            self._retry_time = math.inf
            thread = threading.Thread(target=self._try, name="encoder", daemon=True)
            thread.start()
            thread.join(None if wait else _PATIENCE_SECONDS)
        return self._encoder

    def _try(self) -> None:
        try:
            self._encoder = _load(self._name)
            log.info("encoder_loaded", encoder=self._name)
        except Exception as error:  # Each library has its own.
            cure = "; install dateline[encoder]" if isinstance(error, ImportError) else ""
            log.error("encoder_not_loaded", encoder=self._name, problem=f"{error}{cure}")
            self._retry_time = time.monotonic() + _RETRY_SECONDS


def encode(batch: Sequence[Document], encoder: "Encoder") -> list[Encoding]:
    """Give each article an encoding of its present text. Returns the new ones."""
    new = []
    for each in batch:
        if each.encoding and each.encoding.digest == each.stored.digest:
            continue
        try:
            vector = encoder.encode(each.article.title, each.article.summary or each.article.body)
        except Exception as error:  # It still gets its places and its story.
            log.error("article_not_encoded", article=each.number, problem=str(error))
        else:
            each.encoding = Encoding(each.number, encoder.id, each.stored.digest, vector.tobytes())
            new.append(each.encoding)
    return new


def _load(name: str) -> "Encoder":
    from dateline.model.content.encoder import Encoder

    if (folder := Path(name).expanduser()).is_dir():
        return Encoder(*_files(folder))
    if name.startswith((".", "/", "~")):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import snapshot_download

    wanted = [_TOKENIZER, *(f"{network}*" for network in _NETWORKS)]
    with suppress(Exception):  # The copy that is here is kept to, if it is whole.
        return Encoder(
            *_files(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        )
    log.info("encoder_downloading", encoder=name)
    return Encoder(*_files(snapshot_download(name, allow_patterns=wanted)))


def _files(folder: Path | str) -> tuple[Path, Path]:
    tokenizer, networks = Path(folder, _TOKENIZER), [Path(folder, each) for each in _NETWORKS]
    if not (tokenizer.exists() and (network := next(filter(Path.exists, networks), None))):
        raise FileNotFoundError(f"it needs {_TOKENIZER}, and {' or '.join(_NETWORKS)}")
    return tokenizer, network
