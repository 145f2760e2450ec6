"""What holds for every line of the table of methods."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

import ray_summ
from ray_summ import UserError
from ray_summ.methods import METHODS, configure
from ray_summ.nn.weights import save_model
from ray_summ.storage.locations import open_store
from tests import tiny


@pytest.mark.parametrize("name", METHODS)
def test_a_line_says_what_its_class_says(name):
    entry = METHODS[name]
    if not all(map(find_spec, entry.modules)):
        pytest.skip(entry.needs)
    summarizer = entry.summarizer_class()
    assert entry.settings_class() is summarizer.settings_class()
    assert entry.uses_query == summarizer.uses_query
    assert bool(entry.network) == hasattr(summarizer, "network_class")
    if entry.network:
        assert (
            METHODS[entry.network].summarizer_class().network_class() is summarizer.network_class()
        )


def test_listing_a_methods_settings_imports_no_torch():
    """A trained method whose line leaves out `settings` chooses to import it."""
    names = [name for name, entry in METHODS.items() if entry.settings or not entry.uses_model]
    program = (
        "import sys; from ray_summ.cli import main\n"
        f"for name in [[], *zip({names})]: main(['methods', *name], standalone_mode=False)\n"
        "print({'torch', 'ray', 'spacy'} & sys.modules.keys())"
    )
    assert len(names) >= 19
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("set()\n")


@pytest.mark.parametrize(
    ("method", "setting", "other", "helpful"),
    [
        ("bottom-up", {"min_tokens": 5}, {}, {"grounded": False}),
        ("bottom-up", {"copy_threshold": 0.5}, {}, {"grounded": False}),
        ("bottom-up", {"selector": "shipped"}, {}, {"grounded": False}),
        ("bottom-up", {"candidates": 5}, {"grounded": False}, {}),
        ("selector", {"threshold": 0.5}, {}, {"unit": "phrases"}),
        ("lexrank", {"jump": 0.5}, {"centrality": "degree"}, {}),
        ("extract-compress", {"ratio": 0.5}, {}, {"order": "extract-first"}),
        ("extract-compress", {"min_share": 0.5}, {"order": "compress-first"}, {}),
    ],
)
def test_a_setting_that_has_no_effect_is_refused(method, setting, other, helpful):
    if not all(map(find_spec, METHODS[method].modules)):
        pytest.skip(METHODS[method].needs)
    with pytest.raises(UserError, match=f"{min(setting)} has no effect"):
        configure(method, **setting, **other)
    assert (
        configure(method, **setting, **helpful).signature != configure(method, **helpful).signature
    )


@pytest.mark.parametrize(
    ("method", "setting", "without", "model"),
    [
        ("pgn", {"copy_threshold": 0.5}, {}, {"variant": "multi-task"}),
        ("pointer", {"beam": 2}, {"kind": "boundary"}, {}),
        ("nam", {"coverage_penalty": 1}, {"encoder": "bag-of-words"}, {}),
    ],
)
def test_a_setting_that_the_model_has_no_use_for_is_refused_before_loading(
    tmp_path, method, setting, without, model
):
    def saved(changes):
        save_model(open_store(str(tmp_path)), method, tiny.untrained(method, **changes), {})
        return str(tmp_path)

    with pytest.raises(UserError, match=f"{min(setting)} has no effect"):
        configure(method, saved(without), **setting)
    assert configure(method, saved(without)).usable(setting) == {}
    assert configure(method, saved(model)).usable(setting) == setting


def test_the_settings_that_a_report_lists_can_be_given_again():
    listed = configure().settings.model_dump(mode="json")
    assert configure(**listed).signature == configure().signature
    assert ray_summ.load(**listed).settings.grounded
