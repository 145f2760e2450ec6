"""The example files in docs/extending.md."""

import re
from pathlib import Path

_PAGE = Path(__file__).parents[1] / "docs" / "extending.md"


def save_examples(folder):
    """A block's first line is its file's name."""
    for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", _PAGE.read_text(), re.S):
        (folder / name).write_text(code)
