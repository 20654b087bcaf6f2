"""A sentence encoder on ONNX Runtime. It needs the extra `encoder`."""

import hashlib
import os
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from dateline.model.compiled import Array

_TOKENS = 128  # the headline and the lead; few sentence encoders are trained on more
_CHARACTERS = 16 * _TOKENS


class Encoder:
    def __init__(self, tokenizer: Path, network: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or importing it starts reports to its maker.
        import onnxruntime

        editable = Tokenizer.from_file(str(tokenizer))
        editable.padding, editable.truncation = None, Truncation(_TOKENS)
        self._tokenizer = editable.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores are for serving.
        self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        digest = hashlib.sha256()
        # A large network has its weights in a second file.
        for path in (tokenizer, *sorted(network.parent.glob(f"{network.name}*"))):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        self.id = digest.hexdigest()[:16]
        self.encode("A model that cannot run fails here", "and not at the first article.")

    def encode(self, title: str, text: str) -> Array:
        """int8: the mean of its tokens' vectors, at a scale of its own."""
        tokens = self._tokenizer.encode(f"{title}\n{text[:_CHARACTERS]}"[:_CHARACTERS])
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        vector = np.atleast_2d(self._session.run(None, inputs)[0][0]).mean(axis=0)
        encoding: Array = np.rint(127 * vector / max(np.abs(vector).max(), 1e-9)).astype(np.int8)
        return encoding
