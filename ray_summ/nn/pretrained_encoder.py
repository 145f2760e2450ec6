"""A Hugging Face encoder inside a model whose folder is whole, so that loading downloads nothing.

The encoder's configuration is saved with the settings, and its tokenizer with the weights.
"""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from ray_summ.errors import UserError
from ray_summ.nn.hub import from_config, from_pretrained

if TYPE_CHECKING:
    from tokenizers import Encoding


class WithEncoder(nn.Module):
    def open_encoder(self, name: str, architecture: dict[str, Any] | None, pieces: int) -> dict:
        """Downloads `name`, unless `architecture` says that saved weights will follow.

        Returns the settings to record: the architecture, and how many of `pieces` it can read.
        """
        if architecture is not None:
            self.encoder = from_config(architecture)
            return {}
        tokenizer = from_pretrained("AutoTokenizer", name)
        self.encoder = from_pretrained("AutoModel", name).float()
        config = self.encoder.config
        if config.is_encoder_decoder or not hasattr(tokenizer, "backend_tokenizer"):
            raise UserError(f"{name} is no encoder like BERT with a tokenizer.json.")
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        if tokenizer.cls_token_id not in self.tokenizer.encode("").ids[:1]:
            raise UserError(f"{name} opens a sentence with no token such as [CLS] to stand for it.")
        window = min(pieces, tokenizer.model_max_length)
        window = min(window, getattr(config, "max_position_embeddings", window))
        return {"architecture": config.to_dict(), "source_pieces": window}

    def split(self, text: str) -> "Encoding":
        # The tokenizer refuses half a surrogate pair. Its stand-in keeps the offsets.
        return self.tokenizer.encode(text.encode(errors="replace").decode())

    def get_extra_state(self) -> Tensor:
        return torch.frombuffer(bytearray(self.tokenizer.to_str().encode()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_buffer(state.cpu().numpy().tobytes())
