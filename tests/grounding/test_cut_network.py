"""The shipped cut network, on model-written sentences. It is learned, so rates are tested."""

import re

import numpy as np
import pytest

from ray_summ.grounding.cuts import find_spans
from ray_summ.text import parse

# Square brackets mark what may go.
DETACHABLE = [
    "The bridge[, which opened in 1920,] was closed by the council.",
    "The council has closed the bridge[, which opened in 1920].",
    "Mara Voss[, the mayor of the town,] asked drivers to stay at home.",
    "When the water reached the bridge[, which opened in 1920], the police closed the road.",
    "[However,] the barrier[, which was built last year,] did not hold.",
    "The repairs to the bridge will cost £2m [($2.6m)] this year.",
    "The bridge [- the oldest in the county -] was closed by the council.",
    "The river flooded the valley[, leaving farms under water].",
    "Engineers closed the bridge [after the flood cracked a pier].",
    "Engineers closed the bridge [after the flood cracked a pier], the mayor said.",
    "The council closed the bridge[, and the police blocked the road].",
    "The mayor [also] praised the engineers [on Monday].",
    "The team won a [stunning] victory in the cup.",
    '"We will rebuild the bridge," said Mara Voss[, the mayor of the town].',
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
]
# Each with the words that its meaning or its grammar depends on.
NEEDED = [
    "Engineers did not close the bridge [because the flood cracked a pier].",
    "The council will close the bridge [if the river rises].",
    "The bridge will open in May, [assuming the weather holds].",
    "The plan did not have a [huge] effect on the town.",
    "The mayor took the money, [which she denies].",
    "The mayor took the money, [according to the police].",
    "The mayor [denied] that she closed the bridge after the flood cracked a pier.",
    "The repairs to the bridge will cost £2m [(before tax)] this year.",
    "The mill raised the price from 57 pence, a record low, [to 73 pence].",
    "The farmer said he found Mr Lee, 44, [dead] in a car after they left the market.",
    "The [former] mayor bought a [fake] painting.",
    "Drivers [who ignored the signs] lost their cars.",
    "The decision came [after the flood cracked a pier].",
    "The mayor took the money from the fund, [prosecutors] in the city [allege].",
    "The mayor took the money from the fund, [according to] a former aide.",
    "The mayor, [the newspaper said], had taken the money from the fund.",
    "The mayor [(allegedly)] took the money from the town's fund.",
    "The mayor did not resign from the council [because of the missing money].",
    "The mayor was charged with theft in May, [but was] later [cleared] of it.",
    "The mayor will resign from the council, as planned, [if the vote is lost].",
    "The drug is dangerous to [most] young children [when it is mixed with alcohol].",
    "The town recorded its first flood [in a summer after a] very [dry spring].",
    "The bridge was closed to traffic two days [after a lorry struck it].",
    "The fault affects boilers sold in all countries [but those of the] far [north].",
    "Critics [say] the plan is far too costly, but the council [says] it is cheap.",
    "The value of f[(x)] is called the Mean Load (ML) of the bridge.",
    "the shop was fined for selling the morning [- after pill] to a child .",
    "the men who were held in the raid - a group of six - [walked free] on monday .",
    "The council closed the old bridge at a time [when the ferry had sunk].",
    "Young readers have this year voted Iron Bridge, a tale of a river, [the best book].",
    "The recall is for boilers from all towns [but Leeds] - and boilers sold there before May.",
    "The tenant may keep pets [(other than dogs)] in the flat.",
    "The tenant may sublet the whole flat, [with the owner's] written [consent].",
    "The supplier is liable for all losses, [but only to the extent of its fee].",
    "The second scan of the lung showed a tumour, [which proved to be an artefact].",
]


def plain(marked):
    return re.sub(r"[][]", "", marked)


def marked_words(marked):
    """For each pair of brackets, the offsets of its letters and digits in the plain sentence."""
    found = re.finditer(r"\[.*?\]", marked)
    spans = [(each.start() - 2 * n, each.end() - 2 * n - 2) for n, each in enumerate(found)]
    return [letters(plain(marked), span) for span in spans]


def letters(text, span):
    return {at for at in range(*span) if text[at].isalnum()}


def likely(marked, least, kind=0):
    """For each sentence, the offsets of the letters and digits in each likely span."""
    documents = parse([plain(each) for each in marked])
    firsts = documents.text_sentences[:-1]
    spans = find_spans(documents, firsts, np.ones(len(marked), bool))[kind]
    return [
        [letters(text, documents.span(a, b)) for a, b, p in zip(*own, strict=True) if p > least]
        for text, *own in zip(documents.texts, *spans, strict=True)
    ]


def test_most_detachable_units_can_go():
    missed = [
        marked
        for marked, cuts in zip(DETACHABLE, likely(DETACHABLE, 0.5), strict=True)
        if not all(unit in cuts for unit in marked_words(marked))
    ]
    assert len(missed) <= 0.4 * len(DETACHABLE), missed


def test_conditions_sources_and_restrictions_mostly_stay():
    lost = [
        marked
        for marked, cuts in zip(NEEDED, likely(NEEDED, 0.7), strict=True)
        if any(cut & needed for cut in cuts for needed in marked_words(marked))
    ]
    assert len(lost) <= 0.4 * len(NEEDED), lost


def test_most_noun_phrases_can_be_titles():
    marked = [
        "[The old stone bridge] has been closed.",
        "The council has approved [a new flood barrier].",
        "This paper describes [a method for finding cracks in concrete].",
        "[Heavy rain] flooded the valley on Monday.",
        "The bank has raised [its main interest rate].",
    ]
    found = zip(marked, likely(marked, 0.5, kind=1), strict=True)
    assert sum(marked_words(each)[0] in titles for each, titles in found) >= 4


def test_a_sentences_cuts_do_not_depend_on_its_batch():
    def chances(texts):
        documents = parse(texts)
        cuts, _ = find_spans(documents, documents.text_sentences[:-1], np.ones(len(texts), bool))
        return np.sort(cuts.chances[-1])

    texts = [plain(each) for each in NEEDED + DETACHABLE[:1]]
    assert chances(texts) == pytest.approx(chances(texts[-1:]), abs=1e-3)
