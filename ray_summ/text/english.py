"""English word classes, for the rules on what a sentence can lose and what it refers back to."""

from functools import lru_cache

from ray_summ.text.tokens import words

AUXILIARIES = words("is are was were has have had does do did 're 've 'm")
MODALS = words("will would can could may might must shall should wo ca 'll 'd")
IRREGULAR_PASTS = words(
    "ate became began blew bore bought broke brought built came caught chose drank drew drove "
    "fell felt fled flew forgot fought found gave got grew heard held hid hung kept knew led left "
    "lost made meant met paid ran rang rode rose said sang sank sat saw sent shook shot slept "
    "sold sought spent spoke stole stood struck swam swept swore taught thought threw told took "
    "tore underwent went withdrew woke won wore wrote"
)
PRESENT_VERBS = words(
    "admits appears argues believes comes contains continues denies expects feels gets gives goes "
    "includes insists involves knows lives makes provides remains requires says seems sits takes "
    "tells thinks wants writes"
)
_DEMONYMS = words(
    "spaniard briton scot swiss swede dane finn pole czech slovak serb croat greek turk argentine "
    "israeli pakistani kiwi aussie"
)
_NOT_VERBS = words("hundred united indeed need speed seed feed red bed aged named called based")

# Words that attribute a claim to someone.
REPORTING = words(
    "said says say told tells tell according claim claims claimed reported reports report added "
    "adds warned warns warn believe believes believed alleged allege alleges suggest suggests "
    "suggested argue argues argued insisted insists insist wrote writes revealed reveals reveal "
    "announced confirmed stated states heard show shows showed shown found finds predict predicts "
    "predicted estimate estimates estimated understands understood emerged explained explains "
    "admitted admits noted notes thinks thought fear fears feared learned learnt indicate "
    "indicates indicated seems appears ruled concluded testified continued recalled asked"
)
NEGATIONS = words(
    "not n't no never none nor neither nothing nobody without hardly barely scarcely rarely deny "
    "denies denied denying refuse refuses refused fail fails failed unable false falsely wrongly "
    "nowhere seldom dispute disputes disputed"
)
CONDITIONS = words(
    "if unless until till provided providing assuming except excluding whether "
    "supposing depending pending barring"
)
HEDGES = words("allegedly reportedly apparently supposedly perhaps possibly probably maybe")
# What follows one of these is measured against the rest of the clause, which so cannot be cut.
COMPARISONS = words(
    "first last only most least more less fewer than best worst better worse likely unlikely twice "
    "times every always often usually too so such ever even again either longest biggest highest "
    "lowest largest fastest youngest oldest second third"
)
# A clause with one of these may be overturned by a later one with one of the REVERSALS.
EXPECTATIONS = words(
    "initially originally first once expected thought believed feared due supposed planned tried "
    "appeared seemed accused alleged claimed charged arrested convicted sentenced guilty suspected"
)
REVERSALS = words("later cleared acquitted overturned instead actually fact turned dropped now")

RELATIVES = words("who which whose whom")
SUBORDINATORS = words(
    "if unless although though while whilst when whenever whereas because since as after before "
    "once until despite whether"
)
PREPOSITIONS = words(
    "in on at by for with from to of under over during among between within without through "
    "against about around across like unlike following amid according"
)
ARTICLES = words("the a an one")
TIME_UNITS = words(
    "second seconds minute minutes hour hours day days week weeks month months year years decade "
    "decades moment moments night morning shortly soon just immediately long only even right"
)
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
CALENDAR = WEEKDAYS | words(
    "january february march april may june july august september october november december"
)

PERSONAL = words("he she him her his hers")
PLURAL = words("they them their theirs")
# A sentence that opens on one of these refers back to the one before it.
ANAPHORIC_OPENERS = words(
    "it its this that these those such both neither either another other others instead therefore "
    "thus hence then later otherwise afterwards afterward consequently so or nor similarly "
    "likewise finally secondly thirdly here again rather nevertheless nonetheless because which "
    "plus earlier previously subsequently conversely specifically namely"
)
ANAPHORIC_PHRASES = frozenset(
    tuple(phrase.split())
    for phrase in (
        *("as a result", "as such", "in contrast", "by contrast", "by comparison", "in response"),
        *("in comparison", "in return", "in turn", "in particular", "for example", "for instance"),
        *("since then", "at the time", "at the same", "on the other", "the latter", "the other"),
        *("the same", "the rest", "the second", "the third", "even so", "in doing", "in other"),
        *("to this", "to do so", "second ,", "third ,", "next ,", "in fact", "one of them"),
        *("left ,", "right ,", "above ,", "below ,", "at least that"),
    )
)
DEMONSTRATIVES = words("this these those")
# After "the", these stand for someone or something that was named just before.
GENERIC_NOUNS = words(
    "company firm group bank club side team party organisation organization agency court school "
    "man woman boy girl pair couple duo trio victim suspect star singer actor actress player "
    "striker midfielder defender former move decision deal plan report study figure figures "
    "problem issue incident case film show game service system technology project device site "
    "airline carrier results scheme bill law attack victims band"
)
# "This paper", "this week" and "those who" do not point back.
NON_ANAPHORIC_AFTER_THIS = WEEKDAYS | words(
    "paper work study article report week weekend month year season summer winter spring autumn "
    "morning afternoon evening days who of with in time term"
)
# These join a sentence to the last one and add nothing to its claim. The second kind needs a comma.
CONJUNCTIONS = words("but and")
CONNECTIVES = words(
    "however meanwhile yet moreover furthermore also additionally still indeed separately "
    "further elsewhere nevertheless nonetheless"
)
DISCOURSE_MARKERS = CONJUNCTIONS | CONNECTIVES


def may_be_demonym(word: str) -> bool:
    """Whether the word may name someone by their country, as "Chilean" and "Frenchman" do."""
    return word in _DEMONYMS or word.endswith(("an", "ese"))


@lru_cache(1 << 16)
def is_past(word: str) -> bool:
    return word in IRREGULAR_PASTS or (word.endswith("ed") and word not in _NOT_VERBS)


@lru_cache(1 << 16)
def may_be_finite(word: str) -> bool:
    """Whether the word is probably a verb with a tense. A past participle passes too."""
    return word in AUXILIARIES or word in MODALS or word in PRESENT_VERBS or is_past(word)
