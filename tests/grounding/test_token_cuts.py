"""The sentences are model-written. Square brackets mark what may go."""

import random
import re

import pytest

from ray_summ.grounding.anaphora import Antecedent, antecedent_of, opens_on_dummy_it
from ray_summ.grounding.token_cuts import Sentence, find_cuts, skip_opener
from ray_summ.text import parse


def sentence_of(text, could_stop=1.0):
    documents = parse([text])
    size = len(documents.ids)
    fields = (documents.in_quotes, documents.gaps > 0, documents.capital)
    tokens = documents.forms_between(0, size)
    return documents, Sentence(tokens, *(f.tolist() for f in fields), [could_stop] * size, size - 1)


def detachable(text, could_stop=1.0):
    documents, sentence = sentence_of(text, could_stop)
    start = skip_opener(sentence, near_top=True)
    cuts = find_cuts(sentence, start)
    spans = [(0, start)] * bool(start) + cuts.asides + cuts.tails
    return [text[slice(*documents.span(*span))] for span in spans]


@pytest.mark.parametrize(
    "marked",
    [
        "[LEEDS, England (Wire) --] A bridge over the river has been closed.",
        "[Leeds (Reuters)] A bridge over the river has been closed.",
        "[LEEDS, May 4, 2021 /PRNewswire/ --] A bridge over the river has been closed.",
        "The council closed the old bridge [because of its rail, said to be ugly].",
        "[However,] the bridge will stay closed to lorries.",
        "The repair will cost £4m [($5m)] in all.",
        "The driver[, 34, who lives in Leeds, Yorkshire,] was not hurt.",
        "The bridge [- the oldest in the county -] has been closed.",
        "The council has closed the old bridge[, which was built in 1820].",
        "The council has closed the old bridge[, forcing a long detour], police said.",
        "The council closed the old bridge on Monday [after a lorry struck it].",
        "The council closed the old bridge on Monday [and opened a ferry service].",
    ],
)
def test_a_detachable_unit_can_go(marked):
    assert detachable(re.sub(r"[\[\]]", "", marked)) == re.findall(r"\[(.*?)\]", marked)


@pytest.mark.parametrize(
    "text",
    [
        "The mayor took the money from the fund, prosecutors in the city allege.",
        "The mayor took the money from the fund, according to a former aide.",
        "The mayor, the newspaper said, had taken the money from the fund.",
        "The mayor (allegedly) took the money from the town's fund.",
        "The mayor did not resign from the council because of the missing money.",
        "The mayor was charged with theft in May, but was later cleared of it.",
        "The mayor will resign from the council, as planned, if the vote is lost.",
        "The drug is dangerous to most young children when it is mixed with alcohol.",
        "The town recorded its first flood in a summer after a very dry spring.",
        "The bridge was closed to traffic two days after a lorry struck it.",
        "The fault affects boilers sold in all countries but those of the far north.",
        "Critics say the plan is far too costly, but the council says it is cheap.",
        'The mayor said "the bridge was closed on Monday, which was a mistake" last night.',
        "Although the council closed the old bridge, which was unsafe, traffic rose.",
        "The value of f(x) is called the Mean Load (ML) of the bridge.",
        "The town had hoped for a new bridge but come August, a ferry was all it got.",
        "the shop was fined for selling the morning - after pill to a child .",
        "the men who were held in the raid - a group of six - walked free on monday .",
        "The council closed the old bridge at a time when the ferry had sunk.",
        "The striker scored twice and put the town 2-1 ahead going into the last day.",
        "The late goal left the town 2-1 ahead going into the last day.",
        "The flood swept through the town: lifting cars, breaking windows and felling trees.",
        "The council has thanked its clerk Ann Lee; Tom Arden, who drew the plan; and Jo Marsh.",
        "Young readers have this year voted Iron Bridge, a tale of a river, the best book.",
        "The recall is for boilers from all towns but Leeds - and boilers sold there before May.",
        "Shops, schools, and libraries, have been closed.",
        "The tenant may keep pets (other than dogs) in the flat.",
        "The tenant may sublet the whole flat, with the owner's written consent.",
        "The supplier is liable for all losses, but only to the extent of its fee.",
        "The second scan of the lung showed a tumour, which proved to be an artefact.",
    ],
)
def test_negation_conditions_sources_and_quotations_stay_whole(text):
    assert detachable(text) == []


def test_a_tail_stays_where_the_selector_doubts_that_the_sentence_could_stop():
    text = "The vote of the full council came after a very long debate."
    assert detachable(text, could_stop=0.5) == ["after a very long debate"]
    assert detachable(text, could_stop=0.005) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He was not hurt.", Antecedent.PREVIOUS),
        ("Police said she was not hurt.", Antecedent.PREVIOUS),
        ("Like Leeds he has a bridge.", Antecedent.PREVIOUS),
        ("On Monday, they closed the bridge.", Antecedent.PREVIOUS),
        ("Built in 1820, it carries two lanes.", Antecedent.PREVIOUS),
        ('"The bridge in Leeds is safe," he said.', Antecedent.PREVIOUS),
        ("As a result, Leeds lost a bridge.", Antecedent.PREVIOUS),
        ("Drivers will ignore those signs.", Antecedent.PREVIOUS),
        ("Critics branded it a waste of money.", Antecedent.PREVIOUS),
        ("Critics called it a waste, and voted no.", Antecedent.PREVIOUS),
        ("A firm called Arden mended a bridge.", Antecedent.NONE),
        ("In a change of plan, the party will stay at home.", Antecedent.PREVIOUS),
        ("Leeds said it would mend a bridge.", Antecedent.NONE),
        ("The firm has never made a loss.", Antecedent.PREVIOUS),
        ("The Leeds firm wanted to buy it.", Antecedent.PREVIOUS),
        ("The Chilean will meet Leeds next.", Antecedent.PREVIOUS),
        ("The Chilean Navy sent a ship.", Antecedent.NONE),
        ("The gates stayed shut all day.", Antecedent.PREVIOUS),
        ("Drivers have criticised the plan.", Antecedent.ANY_EARLIER),
        ("A driver said that he was not hurt.", Antecedent.NONE),
        ("Drivers said they were not warned.", Antecedent.NONE),
        ("This paper describes a safer bridge.", Antecedent.NONE),
    ],
)
def test_a_sentence_says_where_its_antecedent_lies(text, expected):
    _, sentence = sentence_of(text)
    names = [token in ("leeds", "chilean", "navy") for token in sentence.tokens]
    assert antecedent_of(sentence.tokens, names) == expected


@pytest.mark.parametrize(
    ("text", "empty"),
    [
        ("It is now illegal to park on the bridge.", True),
        ("It will take six months to mend the bridge.", True),
        ("It has emerged that the bridge is unsafe.", True),
        ("It is expected to open again in May.", False),
        ("It said on Monday that the bridge is unsafe.", False),
    ],
)
def test_an_it_may_stand_for_nothing(text, empty):
    assert opens_on_dummy_it(sentence_of(text)[1].tokens) == empty


def test_we_is_the_author_unless_the_text_reports_speech():
    tokens, names = ["we", "will", "fight", "on", "."], [False] * 5
    assert antecedent_of(tokens, names) == Antecedent.NONE
    assert antecedent_of(tokens, names, reports_speech=True) == Antecedent.PREVIOUS


def test_no_cut_of_a_random_sentence_breaks_a_guard():
    rng, made = random.Random(0), 0
    asides = ["", "", " (the last one)", " (not for long)", ", who lives in Leeds,", " - a man -"]
    tails = [", forcing a detour", " after a lorry struck it", " if it rains, as it may"]
    tails += [' and called it "a ruin, which was too kind"', " (in May, after a long debate)"]
    for _ in range(300):
        ending = "".join(rng.sample(tails, 2))
        text = f"The mayor{rng.choice(asides)} closed the old bridge on Monday{ending}."
        for cut in detachable(text):
            made += 1
            assert cut.count('"') % 2 == 0, (text, cut)
            assert cut.count("(") == cut.count(")"), (text, cut)
            assert not {"not", "if"} & set(re.findall(r"\w+", cut)), (text, cut)
    assert made > 200
