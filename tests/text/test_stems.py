from ray_summ.text import parse
from ray_summ.text.stems import stem, stem_ids, term_ids


def terms_of(*texts):
    tokens = parse(texts)
    return term_ids(tokens, stem_ids(tokens, {})).tolist()


def test_each_word_is_stemmed_by_its_own_script():
    assert stem(["running", "книгами", "книги", "书"]) == ["run", "книг", "книг", "书"]


def test_what_is_no_word_is_its_own_stem():
    forms = ["", "1,200", ",", "\ud800", "running" * 100]
    assert stem(forms) == forms


def test_inflections_share_a_term_and_stop_words_and_symbols_have_none():
    the, rivers, comma, river, and_, first, second = terms_of("The rivers, river и реками реки")
    assert the == comma == and_ == -1
    assert 0 <= rivers == river != first == second >= 0


def test_chinese_terms_are_pairs_of_characters_that_stop_words_break():
    terms = terms_of("大河的河大，大河，河")
    assert [term >= 0 for term in terms] == [1, 0, 0, 1, 0, 0, 1, 0, 0, 1]
    assert terms[0] == terms[6]
    assert len({terms[0], terms[3], terms[9]}) == 3


def test_no_pair_of_characters_spans_two_texts():
    first, second, alone = terms_of("大", "河", "大")
    assert first == alone != second >= 0
