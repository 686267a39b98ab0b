"""A small embedding model that runs in this process, for `BeliefBase(embed=...)`."""

from __future__ import annotations

import os
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["LocalEmbedder"]

_NEEDS = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_MAX_TOKENS = 256  # the length that small sentence models are trained on
_BATCH = 32


class LocalEmbedder:
    """Maps texts to vectors with an ONNX sentence model, on the CPU. It needs the `embed` extra.

    `model` is a name on Hugging Face, downloaded on first use, or a folder. Either must hold
    `tokenizer.json` and `file`. The default is all-MiniLM-L6-v2, a 90 MB model for English. A text's
    vector is the mean of its first 256 tokens' vectors.
    """

    def __init__(
        self, model: str | os.PathLike[str] = "Xenova/all-MiniLM-L6-v2", *, file: str = "onnx/model.onnx"
    ) -> None:
        if missing := [name for name in _NEEDS if find_spec(name) is None]:
            raise ImportError(f"LocalEmbedder needs the 'embed' extra: pip install {' '.join(missing)}")
        self.model, self.file = os.fspath(model), file

    def __call__(self, texts: list[str]) -> NDArray[np.float32]:
        """One row for each text."""
        import numpy as np

        # Texts of like length share a batch, since each batch is padded to its longest.
        order = sorted(range(len(texts)), key=lambda position: len(texts[position]))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        rows = [self._pooled([texts[position] for position in batch]) for batch in batches]
        return np.concatenate(rows)[np.argsort(order)] if rows else np.zeros((0, 0), np.float32)

    def _pooled(self, texts: list[str]) -> NDArray[np.float32]:
        import numpy as np

        encoded = self._tokenizer.encode_batch([text.encode(errors="replace").decode() for text in texts])
        mask = np.array([one.attention_mask for one in encoded], np.int64)
        inputs = {
            "input_ids": np.array([one.ids for one in encoded], np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        wanted = {taken.name: inputs[taken.name] for taken in self._session.get_inputs()}
        tokens = self._session.run(None, wanted)[0]
        return np.asarray((tokens * mask[:, :, None]).sum(1) / mask.sum(1, keepdims=True), np.float32)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizers = import_module("tokenizers")
        tokenizer = tokenizers.Tokenizer.from_file(self._path("tokenizer.json"))
        if not hasattr(tokenizer, "compile"):  # before version 1, which Python 3.10 cannot install
            tokenizer.enable_truncation(_MAX_TOKENS)
            tokenizer.enable_padding()
            return tokenizer
        tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(_MAX_TOKENS), tokenizers.Padding()
        return tokenizer.compile()

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        return onnxruntime.InferenceSession(self._path(self.file), providers=["CPUExecutionProvider"])

    def _path(self, file: str) -> str:
        folder = Path(self.model).expanduser()
        if folder.is_dir():
            if not (folder / file).is_file():
                raise FileNotFoundError(f"the model's folder {folder} has no {file}")
            return str(folder / file)
        from huggingface_hub import hf_hub_download

        try:
            return str(hf_hub_download(self.model, file))
        except Exception as error:
            raise OSError(
                f"could not download {file} of the model {self.model!r}; check its name and the network, "
                f"or pass a folder that holds it ({type(error).__name__})"
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (type(self),), {"model": self.model, "file": self.file}
