"""Models from Hugging Face or a folder, which need the `pretrained` extra."""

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
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if auto_class.startswith("Auto"):
        options["trust_remote_code"] = False
    if auto_class.startswith("AutoModel"):
        # Left alone it fetches kernels from the hub, by default and where a config.json names one.
        options |= {"use_kernels": False, "attn_implementation": None}
    try:
        return getattr(transformers, auto_class).from_pretrained(name, **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"Cannot load {name}: {error}") from None


def from_config(values: dict[str, Any]) -> Any:
    """An untrained model of a saved configuration. It downloads nothing."""
    import transformers

    # A setting such as attn_implementation can name code on the hub.
    plain = {name: value for name, value in values.items() if "implementation" not in name}
    config = transformers.AutoConfig.for_model(**plain)
    return transformers.AutoModel.from_config(config, trust_remote_code=False).float()
