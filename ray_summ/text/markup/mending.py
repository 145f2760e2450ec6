from ray_summ.text.markup.runs import Run


def mend(text: str) -> list[Run] | None:
    return None
