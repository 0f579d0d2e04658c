"""A pretrained BERT-family model that turns titles into vectors."""

from pathlib import Path

import numpy as np
import pandas as pd

from fairpromote import Floats, InputError
from fairpromote.plugins.predictors.fellow.extra import missing_extra

BATCH = 64
MAX_TOKENS = 64
_PROBE = "A proof of a bound on learning in networks"
"""Stored classifiers hold its vector, so it must never change."""


class TitleEncoder:
    """`name` is a folder, or a model on the Hugging Face Hub. The latter is held to one commit, `revision`."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        if advice := missing_extra("Reading titles", "torch", "transformers"):
            raise InputError(*advice)
        from safetensors import SafetensorError
        from transformers import AutoModel, AutoTokenizer, logging
        from transformers.utils import cached_file

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        is_folder = Path(name).is_dir()
        # A folder is named in full, since the policy is run from somewhere else.
        self.name = str(Path(name).resolve()) if is_folder else name
        self.revision: str | None = None
        try:
            if not is_folder:  # the Hub's cache keeps each commit's files in a folder of that name
                self.revision = Path(str(cached_file(name, "config.json", revision=revision))).parent.name
            # A policy names this model, so neither its code nor a pickle may be loaded.
            source = {"revision": self.revision or "main", "trust_remote_code": False}
            self._model = AutoModel.from_pretrained(name, use_safetensors=True, **source).eval()
            self._tokenizer = AutoTokenizer.from_pretrained(name, **source)
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(
                f"Cannot load the encoder {name!r}: {str(error).strip().splitlines()[0]} Give the name of a "
                "BERT-family model on the Hugging Face Hub, or a folder, with safetensors weights."
            ) from None
        if self._tokenizer.pad_token is None or self._model.config.is_encoder_decoder:
            raise InputError(f"{name} is not a BERT-family encoder. Choose one that is.")

    def fingerprint(self) -> list[float]:
        return self.encode(pd.Series([_PROBE]))[0].tolist()

    def encode(self, titles: pd.Series) -> Floats:
        """The mean of each title's token vectors, at unit length."""
        import torch

        device = "cuda" if torch.cuda.is_available() else "cpu"
        model = self._model.to(device)
        # Like lengths together, to save on padding; and each title once.
        distinct = sorted(set(titles), key=lambda title: (len(title), title))
        vectors = np.empty((len(distinct), model.config.hidden_size), dtype=np.float32)
        for start in range(0, len(distinct), BATCH):
            some = distinct[start : start + BATCH]
            tokens = self._tokenizer(
                some, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
            )
            with torch.no_grad():
                states = model(**tokens.to(device)).last_hidden_state
            total = (states * tokens["attention_mask"][..., None]).sum(dim=1)
            vectors[start : start + BATCH] = torch.nn.functional.normalize(total.float()).cpu().numpy()
        return vectors[pd.Index(distinct).get_indexer(titles)]
