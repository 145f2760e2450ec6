import pyarrow as pa
import pytest

from ray_summ import UserError
from ray_summ.storage.inputs import references, resolve, texts


def test_an_exact_name_wins_and_an_absent_optional_one_is_left_out():
    names = ["\ufeffID", "Text", "text"]
    assert resolve(names, ["text"], ["id", "reference"]) == {"text": "text", "id": "\ufeffID"}


@pytest.mark.parametrize("names", [["Text", "TEXT"], ["text", "text"]])
def test_an_ambiguous_name_is_refused(names):
    with pytest.raises(UserError, match="more than one column named 'text'"):
        resolve(names, [], ["text"])


def test_a_document_in_place_of_a_header_is_not_printed_whole():
    with pytest.raises(UserError, match="no column 'text'") as caught:
        resolve(["word " * 1000] * 1000, ["text"])
    assert len(str(caught.value)) < 5000


def test_texts_are_strings_and_what_is_not_text_is_left_to_fail():
    assert texts(pa.array(["é".encode(), b"\xff", None])) == ["é", b"\xff", None]
    assert texts(pa.array([["One.", None, "Two."], []])) == ["One.\nTwo.", ""]
    assert texts(pa.array([7])) == [7]


def test_a_reference_is_one_string_or_a_list():
    assert references(pa.array(["a", " ", None])) == [["a"], [], []]
    assert references(pa.array([[b"a", None, b"b"], None])) == [["a", "b"], []]
