"""The names of the files in an output.

No name that a commit drops is ever used again. So a deletion is safe however late it arrives, even
from a run that has lost its lease. To that end a work file's name holds the *generation* that it
was written for, which is the number of the next commit, and a published file's holds the id of the
run that put it there.
"""

import re
from typing import NamedTuple, Self

from ray_summ.storage.locking import LOCK

MANIFEST, REPORT, PAGE = "manifest.json", "report.json", "report.html"
WORK, STAGED = "_work/", "_staged/"
TOTALS = f"{WORK}totals.json"
REPORT_FILES = (REPORT, PAGE, TOTALS)
"""The files that every run replaces, beside the manifest."""

# Names in an output of format 1 have neither a generation nor a run.
_GENERATION = r"(?:-g(\d+))?"
_PART = rf"([0-9a-f]{{16}})-([0-9a-f]{{16}})-([0-9a-f]{{8}}){_GENERATION}"
_RUN = r"[0-9a-f]{12}"
_PUBLISHED = re.compile(rf"part-(?P<place>\d+)-{_PART}(-(?P<run>{_RUN}))?\.parquet")
_WORK_FILE = re.compile(
    rf"{WORK}({_PART}\.(rows|cache)|[0-9a-f]{{16}}{_GENERATION}\.groups)|{STAGED}{_RUN}/.+"
)
_TEMPORARY = re.compile(r"(^|/)\.([^/]+)\.[0-9a-f]{12}\.tmp$")


class Part(NamedTuple):
    signature: str
    """A hash of the method, its settings and its model."""
    key: str
    """The shard's key."""
    digest: str
    """A hash of the file of rows."""
    generation: int

    @classmethod
    def named_in(cls, name: str) -> Self | None:
        if not (found := re.search(_PART, name)):
            return None
        return cls(found[1], found[2], found[3], int(found[4] or 0))

    def __str__(self) -> str:
        generation = f"-g{self.generation}" if self.generation else ""
        return f"{self.signature}-{self.key}-{self.digest}{generation}"

    @property
    def content(self) -> str:
        """Equal for two parts that hold the same rows."""
        return self.key + self.digest

    @property
    def rows(self) -> str:
        return f"{WORK}{self}.rows"

    @property
    def cache(self) -> str:
        return f"{WORK}{self}.cache"


def groups_file(key: str, generation: int) -> str:
    return f"{WORK}{key}-g{generation}.groups"


def published_name(folder: str, place: int, part: Part, run: str) -> str:
    return f"{folder}/part-{place:06}-{part}-{run}.parquet"


def place_and_run(folder: str, name: str) -> tuple[int, str] | None:
    """None unless it is the name of a file of rows in that folder."""
    found = name.startswith(f"{folder}/") and _PUBLISHED.fullmatch(name, len(folder) + 1)
    return (int(found["place"]), found["run"] or "") if found else None


def is_ours(folder: str, name: str) -> bool:
    """Whether the job writes files of that name."""
    name = _TEMPORARY.sub(r"\1\2", name)
    fixed = name in (LOCK, MANIFEST, *REPORT_FILES)
    return fixed or bool(place_and_run(folder, name) or _WORK_FILE.fullmatch(name))
