"""The manual's links lead somewhere, and it names all that a user can set."""

import re
from pathlib import Path

from ray_summ.cli import main
from ray_summ.methods import METHODS
from ray_summ.settings import Settings
from ray_summ.training.objectives import OBJECTIVES, find_objective
from ray_summ.training.settings import TrainingSettings

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def named_in(*pages):
    """Each name that opens a piece of inline code, as `beam`, `unit=phrases` or `--input` does."""
    return {name for page in pages for name in re.findall(r"`([\w-]*)[^`]*`", prose(DOCS / page))}


def setting_names(settings):
    for name, field in settings.model_fields.items():
        yield name
        if isinstance(field.default, Settings):
            yield from setting_names(type(field.default))


def test_every_relative_link_and_anchor_resolves():
    links = [
        (page, link)
        for page in [*ROOT.glob("*.md"), *DOCS.glob("*.md")]
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    ]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_every_option_is_named_under_its_command():
    sections = dict(re.findall(r"(?ms)^## (\w+)\n(.*?)(?=^## |\Z)", prose(DOCS / "options.md")))
    missing = [
        f"{name} {option}"
        for name, command in main.commands.items()
        for parameter in command.params
        for option in parameter.opts
        if option.startswith("--") and f"`{option}`" not in sections[name]
    ]
    assert missing == []


def test_every_method_is_named_with_its_settings():
    wanted = set(METHODS)
    for method in METHODS.values():
        wanted.update(setting_names(method.settings_class()))
    assert wanted - named_in("methods.md", "trained-methods.md") == set()


def test_every_setting_of_training_is_named():
    trained = [each.summarizer_class() for each in METHODS.values() if each.network]
    wanted = {*OBJECTIVES, *setting_names(TrainingSettings)}
    own = [method.objective for method in trained if not isinstance(method.objective, str)]
    networks = [method.network_class() for method in trained]
    for owner in [*networks, *own, *map(find_objective, OBJECTIVES)]:
        wanted.update(setting_names(owner.settings_class()))
    assert wanted - named_in("training.md", "trained-methods.md") == set()
