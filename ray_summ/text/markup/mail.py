from ray_summ.text.markup.blocks import Block


def matches(source: str) -> bool:
    return False


def blocks(source: str) -> list[Block]:
    raise NotImplementedError
