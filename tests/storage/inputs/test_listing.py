import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import list_inputs
from ray_summ.storage.locations import open_store


def fill(uri, *names, data=b"x"):
    for name in names:
        open_store(uri).write(name, data)


def listed(uri):
    return [file.name for file in list_inputs(uri)]


def test_a_folder_is_its_data_files_without_the_litter(any_uri):
    data = ["A.CSV", "_day=1/part.snappy.parquet", "b/000000_0", "b/c.jsonl.gz"]
    fill(any_uri, *data, "_SUCCESS", "_temporary/0/x.csv", ".git/x.csv", "b/.c.crc", "README.md")
    fill(any_uri, "LICENSE", "Thumbs.db", "~$A.CSV", "b_$folder$", "__MACOSX/x.csv")
    fill(any_uri, "_profile.html", "b/_notes.md")
    fill(any_uri, "empty-partition.json", data=b"")
    fill(any_uri + "-old", "x.csv")
    assert listed(any_uri) == listed(any_uri + "/") == data


def test_among_text_files_every_one_is_a_document(tmp_path):
    fill(tmp_path, "README.md", "_index.md", "a.txt")
    assert listed(tmp_path) == ["README.md", "_index.md", "a.txt"]


def test_documents_mix_and_a_saved_page_is_read_without_its_folder(tmp_path):
    pages = ["_index.html", "a.docx", "a.rst", "a.srt", "b/Bridge.html", "old_files/c.htm"]
    fill(tmp_path, *pages, "LICENSE", "b/Bridge_files/logo.png", "b/Bridge_files/frame.html")
    assert listed(tmp_path) == pages
    assert listed(f"{tmp_path}/b/**/*.html") == ["Bridge.html"]


def test_a_page_folder_in_another_language_is_skipped_but_no_other_folder(tmp_path):
    pages = ["a-archive/b.html", "a.html", "c.htm"]
    fill(tmp_path, *pages, "a-Dateien/logo.png", "c_fichiers/frame.html", "c.files/x.css")
    assert listed(tmp_path) == pages


def test_a_file_is_taken_by_its_exact_name(any_uri):
    fill(any_uri, "_a[1].csv", "_a[1].csv.gz", "_a1.csv")
    [file] = list_inputs(f"{any_uri}/_a[1].csv")
    assert (file.name, file.size, file.uri) == ("_a[1].csv", 1, f"{any_uri}/_a[1].csv")


def test_globs_match_as_in_a_shell(any_uri):
    fill(any_uri, "a.csv", "a.pdf", "d1/b.csv", "d1/e/c.csv", "d2/b.jsonl", ".hidden/a.csv")
    assert listed(f"{any_uri}/*.csv") == ["a.csv"]
    assert listed(f"{any_uri}/*/*.csv") == ["d1/b.csv"]
    assert listed(f"{any_uri}/**/*.csv") == ["a.csv", "d1/b.csv", "d1/e/c.csv"]
    assert listed(f"{any_uri}/d[12]/b.*") == ["d1/b.csv", "d2/b.jsonl"]
    assert listed(f"{any_uri}/d?") == ["d1/b.csv", "d1/e/c.csv", "d2/b.jsonl"]


def test_a_whole_bucket_can_be_the_input(s3_uri):
    with pytest.raises(UserError, match="no input"):
        list_inputs(s3_uri)
    fill(s3_uri, "a.csv")
    assert listed(s3_uri) == listed(f"{s3_uri}/*.csv") == listed(f"{s3_uri}/a.csv") == ["a.csv"]


def test_missing_or_empty_input_is_an_error(any_uri):
    fill(any_uri, "done/_SUCCESS", "blank/a.csv", "blank/b.txt", data=b"")
    for place in ("absent", "absent/x.csv", "*.csv", "done", "blank/a.csv/x"):
        with pytest.raises(UserError, match=r"no input at|Not a directory"):
            list_inputs(f"{any_uri}/{place}")
    for place in ("blank", "blank/a.csv"):
        with pytest.raises(UserError, match="is empty"):
            list_inputs(f"{any_uri}/{place}")


def test_an_empty_parquet_file_is_kept_so_that_it_is_reported(tmp_path):
    fill(tmp_path, "a.parquet")
    fill(tmp_path, "b.parquet", data=b"")
    assert listed(tmp_path) == ["a.parquet", "b.parquet"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.txt", "b.odt"], r"b\.odt is in none of the input formats"),
        (["a.csv", "notes.txt"], r"both text files \(notes.txt\) and tables \(a.csv\)"),
        (["a.parquet", "_delta_log/0.json"], "Delta Lake"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(any_uri, names, cause):
    fill(any_uri, *names)
    with pytest.raises(UserError, match=cause):
        list_inputs(any_uri)


def test_a_glob_does_not_get_round_the_check_for_a_delta_table(any_uri):
    fill(any_uri, "a.parquet", "_delta_log/0.json")
    with pytest.raises(UserError, match="Delta Lake"):
        list_inputs(f"{any_uri}/**/*.parquet")
