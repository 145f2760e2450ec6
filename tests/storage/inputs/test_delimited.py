import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import DEFAULT_ID, ROW_ERROR, CorruptInput, list_inputs, read, split

CLEAN = 'id,body\n007,"Rain, then ""sun"";\nwind."\nNA,null\n'
ROWS = [("007", 'Rain, then "sun";\nwind.'), ("NA", "null")]


def separated(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"Rain{delimiter}", "Rain,")


def rows(folder, text, names=("id", "body"), name="x.csv"):
    """The same whether the file is read whole or in the smallest pieces."""
    (folder / name).write_bytes(text.encode(errors="surrogateescape"))
    [file] = list_inputs(folder / name)
    whole, cut = (
        [
            tuple(row.values())
            for piece in split(file, target)
            for table in read(piece, names)
            for row in table.to_pylist()
        ]
        for target in (1 << 30, 1)
    )
    assert whole == cut
    return whole


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        *(separated(delimiter) for delimiter in (";", "\t", "|", ", ")),
        "sep=;\r\n" + separated(";"),
        '\ufeff"sep=^"\n' + separated("^"),
        "Export\nMade on 2 May\n\n" + CLEAN,
        "Export;\n;\n" + separated(";"),
        "Export, with notes\n" + separated(";"),
        'id,body\r007,"Rain, then ""sun"";\nwind."\rNA,null\r',
        '\n\nID , Body\r\n,\r\n007,"Rain, then ""sun"";\nwind."\r\n\r\nNA,null\r\n , \r\n',
        ',id,body,,\n0,007,"Rain, then ""sun"";\nwind.",,\n1,NA,null,,\n,,,,\n',
        CLEAN.replace("NA,", "\ufeffid,body\nNA,"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_rows_and_ids(tmp_path, text):
    assert rows(tmp_path, text, ["id", "body", DEFAULT_ID]) == [
        (*ROWS[0], "x.csv:1"),
        (*ROWS[1], "x.csv:2"),
    ]


def test_one_column_is_not_cut_at_another_separator(tmp_path):
    text = 'text\nRain; then sun.\n""\n\nWind; then snow.\ntext\n'
    assert rows(tmp_path, text, ["text"]) == [
        ("Rain; then sun.",),
        ("",),
        ("Wind; then snow.",),
        ("text",),
    ]


def test_tabs_may_come_without_any_quoting(tmp_path):
    text = 'id\tbody\n1\t"Go," he said.\n2\t"Unclosed\n3\tPlain.\n'
    assert rows(tmp_path, text, name="x.tsv") == [
        ("1", '"Go," he said.'),
        ("2", '"Unclosed'),
        ("3", "Plain."),
    ]


def test_a_cell_that_says_text_is_not_a_header(tmp_path):
    with pytest.raises(UserError, match="Its columns are: 'id', 'kind', 'body'"):
        rows(tmp_path, "id,kind,body\n1,text,Rain.\n2,text,Sun.\n", ["text"])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("3,Rain, then sun", "the row has 3 cells but the header has 2.*half written"),
        ('3,"Merged\n4,rows",\'5\n', "the row has 3 cells but the header has 2"),
        ("and a second line\n", "the row has 1 cells but the header has 2"),
        ('3,"Unclosed\n4,Swallowed.\n', "unexpected end of data"),
        ('3,"Unclosed\n4,"Swallowed."\n', "',' expected after"),
        ('3,"He said \\"go\\" twice."\n', 'with " doubled'),
    ],
)
def test_a_malformed_row_is_refused_with_its_line(tmp_path, bad, cause):
    with pytest.raises(CorruptInput, match=f"x.csv, line 5: .*{cause}"):
        rows(tmp_path, CLEAN + bad)


def test_a_bad_row_whose_bounds_are_certain_fails_alone(tmp_path):
    text = CLEAN + '3,Rain, then sun.\n4,"Two\ncaf\udce9s."\n5,Fine.\n'
    found = rows(tmp_path, text, ["id", DEFAULT_ID, ROW_ERROR])[2:]
    assert [(*row[:2], row[2] and row[2].split(". ")[0]) for row in found] == [
        ("3", "x.csv:3", "x.csv, line 5: the row has 3 cells but the header has 2"),
        ("4", "x.csv:4", "x.csv, line 6: this is not UTF-8"),
        ("5", "x.csv:5", None),
    ]


def test_unquoted_commas_in_every_row_do_not_hide_the_header(tmp_path):
    with pytest.raises(CorruptInput, match="line 2: the row has 3 cells"):
        rows(tmp_path, "id,text\n1,Rain, then sun.\n2,Wind, then snow.\n", ["text"])


def test_two_stray_quotes_do_not_merge_unquoted_rows(tmp_path):
    text = 'id\tbody\n1\t"Opened\n2\tPlain.\n3\tClosed"\n'
    assert [row[0] for row in rows(tmp_path, text, name="x.tsv")] == ["1", "2", "3"]


@pytest.mark.parametrize("before", range(196, 201))
def test_a_quoted_line_break_at_the_end_of_the_sample_is_not_a_stray_quote(tmp_path, before):
    text = "id\tbody\n" + "1\tPlain.\n" * before + '2\t"One.\nTwo."\n'
    assert rows(tmp_path, text, name="x.tsv")[-1] == ("2", "One.\nTwo.")


def test_a_truncated_file_of_one_column_is_not_read_line_by_line(tmp_path):
    with pytest.raises(CorruptInput, match="line 4"):
        rows(tmp_path, 'text\n"One.\nTwo."\n"Thr', ["text"])
