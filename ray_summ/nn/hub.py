"""Models from Hugging Face or a folder, which need the `pretrained` extra."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from safetensors import SafetensorError

from ray_summ.errors import UserError


def from_pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """Calls `transformers.<auto_class>.from_pretrained(name)`, quietly."""
    try:
        import transformers
    except ImportError:
        raise UserError(
            f"{name} needs transformers. In the checkout, run: pip install '.[pretrained]'"
        ) from None
    if auto_class.startswith("Auto"):
        options["trust_remote_code"] = False
    if auto_class.startswith("AutoModel"):
        # Left alone it fetches kernels from the hub, by default and where a config.json names one.
        options |= {"use_kernels": False, "attn_implementation": None}
    try:
        with quiet():
            return getattr(transformers, auto_class).from_pretrained(name, **options)
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise UserError(f"Cannot load {name}: {_cause(error)}") from None


@contextmanager
def quiet() -> Iterator[None]:
    """Holds back transformers' notices and progress bars, then restores the caller's choices."""
    from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars
    from transformers import logging as notices

    logger = logging.getLogger("transformers")
    with ExitStack() as stack:
        if logger.level < logging.ERROR:
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        if notices.is_progress_bar_enabled():
            if are_progress_bars_disabled():  # transformers switches the hub's bars with its own.
                stack.callback(disable_progress_bars)
            stack.callback(notices.enable_progress_bar)
            notices.disable_progress_bar()
        yield


def _cause(error: Exception) -> str:
    """transformers takes a SentencePiece file that it cannot read for one of tiktoken's."""
    if not any(library in str(error).lower() for library in ("tiktoken", "sentencepiece")):
        return str(error)
    if not find_spec("sentencepiece"):
        return (
            "its tokenizer needs sentencepiece. In the checkout, run: pip install '.[pretrained]'"
        )
    return f"SentencePiece cannot read its tokenizer's file, which may be damaged. ({error})"


def from_config(values: dict[str, Any]) -> Any:
    """An untrained model of a saved configuration. It downloads nothing."""
    import transformers

    # A setting such as attn_implementation can name code on the hub.
    plain = {name: value for name, value in values.items() if "implementation" not in name}
    config = transformers.AutoConfig.for_model(**plain)
    return transformers.AutoModel.from_config(config, trust_remote_code=False).float()
