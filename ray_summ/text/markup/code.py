from ray_summ.text.markup.blocks import Block


def set_apart(blocks: list[Block]) -> list[Block]:
    return blocks
