"""Finding the sentence encoder that the settings name, and giving articles its vectors."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from dateline.server.learning.enrichment.documents import Document
from dateline.server.store.encodings import Encoding

if TYPE_CHECKING:
    from dateline.model.content.encoder import Encoder

_TOKENIZER, _NETWORKS = "tokenizer.json", ("onnx/model.onnx", "model.onnx")
_RETRY_SECONDS = 600.0

log = structlog.get_logger()


class Loader:
    def __init__(self, name: str) -> None:
        self.encoder: Encoder | None = None
        self._name = name
        self._retry_time = -math.inf

    def load(self) -> "Encoder | None":
        """None if the settings name none. One that fails is tried again now and then."""
        if self._name and not self.encoder and time.monotonic() >= self._retry_time:
            try:
                self.encoder = _load(self._name)
                log.info("encoder_loaded", encoder=self._name)
            except Exception as error:  # Each library has its own, and none may stop enrichment.
                self._retry_time = time.monotonic() + _RETRY_SECONDS
                cure = "; install dateline[encoder]" if isinstance(error, ImportError) else ""
                log.error("encoder_not_loaded", encoder=self._name, problem=f"{error}{cure}")
        return self.encoder


def encode(batch: Sequence[Document], encoder: "Encoder") -> list[Encoding]:
    """Give each article an encoding of its present text. Returns the new ones."""
    new = []
    for each in batch:
        if not each.encoding or each.encoding.digest != each.stored.digest:
            article = each.article
            vector = encoder.encode(article.title, article.summary or article.body)
            each.encoding = Encoding(each.number, encoder.id, each.stored.digest, vector.tobytes())
            new.append(each.encoding)
    return new


def _load(name: str) -> "Encoder":
    from dateline.model.content.encoder import Encoder

    if not (folder := Path(name).expanduser()).is_dir():
        from huggingface_hub import snapshot_download

        # A large network has its weights in a second file.
        wanted = [_TOKENIZER, *(f"{network}*" for network in _NETWORKS)]
        folder = Path(snapshot_download(name, allow_patterns=wanted))
    networks = [folder / network for network in _NETWORKS if (folder / network).exists()]
    if not (networks and (folder / _TOKENIZER).exists()):
        raise FileNotFoundError(f"it needs {_TOKENIZER}, and {' or '.join(_NETWORKS)}")
    return Encoder(folder / _TOKENIZER, networks[0])
