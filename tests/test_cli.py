import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from ray_summ.cli import main
from ray_summ.methods import METHODS
from ray_summ.storage.locking import lock_output
from tests.pipeline.corpus import Site, rows
from tests.ray_cluster import ROOT


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    site = Site(tmp_path)
    site.fill(rows(range(40)))
    return site


def invoke(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def summarize(site, *options):
    return invoke("summarize", *site.arguments, "--method=lead", *options)


def test_a_run_ends_with_its_account(site):
    result = summarize(site, "--set", "max-words=9", "--keep-column=text", "--keep-column=id")
    assert result.exit_code == 0
    assert "40 computed, 0 reused, 0 failed" in result.stdout
    assert "lead-3 scores" in result.stdout
    assert {len(summary.split()) for _, summary in site.pairs()} == {8}
    assert site.table().column_names[-2:] == ["text", "input_id"]


def test_each_kind_of_failure_has_its_status_and_one_message(site, s3_client):
    def failure(*options):
        result = summarize(site, *options)
        assert result.stderr.startswith("Error: ")
        return result.exit_code

    assert failure("--text-column=body") == 2
    assert failure("--max-words=0") == 2
    with lock_output(site.output):
        assert failure() == 4
    assert failure("--output=s3://no-such-bucket/out") == 5
    site.input.write("torn.parquet", b"PAR1")
    assert failure() == 3
    assert "torn.parquet" in summarize(site).stderr
    assert len(site.table()) == 40


def test_a_loss_is_refused_with_status_6_until_it_is_allowed(site):
    assert "40 added, 0 changed, 0 removed" in summarize(site).stdout
    site.input.delete(["part-00020.parquet"])
    refused = summarize(site)
    assert (refused.exit_code, len(site.table())) == (6, 40)
    assert "0 added, 0 changed, 20 removed" in refused.stderr
    allowed = summarize(site, "--max-loss", "1")
    assert (allowed.exit_code, len(site.table())) == (0, 20)
    assert "0 added, 0 changed, 20 removed" in allowed.stdout


@pytest.mark.parametrize(
    ("failed", "total", "status"), [(1, 1, 7), (40, 40, 7), (21, 40, 7), (20, 40, 0), (2, 3, 0)]
)
def test_too_many_failed_rows_are_published_with_status_7(site, failed, total, status):
    site.fill([r | {"text": ""} if r["id"] < failed else r for r in rows(range(total))])
    assert [summarize(site).exit_code for _ in range(2)] == [status, status]
    assert len(site.table()) == total
    assert summarize(site, "--max-failed", "1").exit_code == 0


@pytest.mark.parametrize("options", [[], ["--dry-run"], ["--output=FULL"]])
def test_control_characters_in_names_reach_the_console_as_text(site, tmp_path, options):
    name = "a\x1b]0;title\x07\x9b2J\r.parquet"
    site.input.write(name, b"PAR1")
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / name).touch()
    options = [option.replace("FULL", str(tmp_path / "full")) for option in options]
    assert r"a\x1b]0;title\x07\x9b2J\r.parquet" in summarize(site, *options).output


def test_sigterm_ends_a_job_whose_server_has_gone_silent(site, s3_uri, s3_proxy):
    silent, over = threading.Event(), threading.Event()

    def rule(request):
        if silent.is_set() or request.key.endswith(".cache"):
            silent.set()
            over.wait(120)

    s3_proxy.rule = rule
    program = "import ray_summ.cli as c; from ray_summ.system import signals as s; "
    program += "s.GRACE_SECONDS = 0.5; c.main()"
    options = ["--method=lead", f"--input={site.input.uri}", f"--output={s3_uri}/out"]
    with subprocess.Popen([sys.executable, "-c", program, "summarize", *options], cwd=ROOT) as job:
        try:
            assert silent.wait(60)
            job.terminate()
            assert job.wait(50) == 143
        finally:
            over.set()
            job.kill()


def test_an_unchanged_corpus_and_help_import_neither_ray_nor_torch(site):
    site.run(method="bottom-up", max_words=None)

    def imports(*options):
        command = [sys.executable, "-X", "importtime", ROOT / "jobs/summarize.py", *options]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    for modules in (imports("--help"), imports(*site.arguments)):
        assert "click" in modules
        assert not modules & {"ray", "torch", "boto3"}


@pytest.mark.parametrize("command", main.commands)
def test_every_option_has_help(command):
    assert invoke(command, "--help").exit_code == 0
    assert all(p.help for p in main.commands[command].params if p.param_type_name == "option")


def test_methods_lists_every_method_and_the_settings_of_one():
    lines = invoke("methods").stdout.splitlines()
    assert [line.split()[0] for line in lines if not line.startswith(" ")] == list(METHODS)
    assert "max_words=80" in invoke("methods", "lead").stdout


def test_compare_gives_each_method_its_own_settings(site):
    compare = ["compare", "--input", site.input.uri, "--sample=10", "--method=lead"]
    table = invoke(*compare, "--method=mmr", "--max-words=16", "--query=storm").stdout
    assert {line.split()[0] for line in table.splitlines()[1:4]} == {"lead", "mmr", "(lead-3)"}
    assert "all 40 rows" in table
    assert "setting beam" in invoke(*compare, "--set=beam=2").stderr
    assert "takes no query" in invoke(*compare, "--query=storm").stderr
    assert "no model.json" in invoke(*compare, "--method=selector", "--model=nowhere").stderr
    assert "no method 'best'" in invoke(*compare, "--method=best").stderr


@pytest.mark.parametrize("option", ["--group-column", "--max-words", "--keep-column", "--model"])
def test_an_option_without_its_value_is_refused(site, option):
    result = summarize(site, option)
    assert (result.exit_code, site.output.list()) == (2, [])
    assert f"'{option}' requires an argument" in result.stderr


def test_a_value_may_start_with_a_dash(site):
    assert summarize(site, "--method=mmr", "--query", "-5 degrees").exit_code == 0


def piped(data, *options):
    command = [sys.executable, ROOT / "jobs/summarize.py", "--input=-", "--method=lead", *options]
    return subprocess.run(command, input=data, capture_output=True)


def test_one_text_from_standard_input_gives_its_summary_and_nothing_else():
    result = piped("\ufeff<p>The caf&eacute; shut. It cost £5.</p>\r\n".encode(), "--max-words=4")
    assert (result.returncode, result.stdout.decode()) == (0, "The café shut.\n")


@pytest.mark.parametrize(
    ("data", "options", "status", "cause"),
    [
        (b"", [], 7, "empty"),
        (b"%PDF-1.7 \xff\xfe", [], 2, "not UTF-8"),
        (b"It rained.", ["--output=out"], 2, "takes no --output"),
    ],
)
def test_standard_input_that_has_no_summary_prints_none(data, options, status, cause):
    result = piped(data, *options)
    assert (result.returncode, result.stdout) == (status, b"")
    assert cause in result.stderr.decode()


def test_any_other_input_needs_an_output(site):
    result = invoke("summarize", "--input", site.input.uri)
    assert result.exit_code == 2
    assert "--output" in result.stderr


def test_the_text_format_reaches_the_summaries_and_their_baseline(site):
    site.fill([{"text": "<p>The tank leaked.</p>", "reference": "The tank leaked."}])
    assert "lead-3 scores 100.0" in summarize(site).stdout
    assert site.pairs()[0][1] == "The tank leaked."
    assert "lead-3 scores 100.0" not in summarize(site, "--text-format=plain").stdout
    assert site.pairs()[0][1] == "<p>The tank leaked.</p>"
