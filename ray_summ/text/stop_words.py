"""Function words of several languages, which say nothing of what a text is about."""

from ray_summ.text.tokens import words

ENGLISH_STOP_WORDS = words(
    "a about above after again against all also am an and another any are as at be because been "
    "before being below between both but by ca can could did do does doing down during each "
    "either even few for from further had has have having he her here hers herself him himself "
    "his how however i if in into is it its itself just may me might more most much must my "
    "myself neither no nor not now of off on once only onto or other our ours ourselves out over "
    "own same shall she should since so some such than that the their theirs them themselves then "
    "there these they this those though through thus to too under until up upon us very was we "
    "were what when where whether which while who whom whose why will with within without wo "
    "would yet you your yours yourself n't 's 'd 'm 're 've 'll said says mr mrs ms "
    "ah eh er hmm mm oh ok okay uh um yeah yes"
)
# German, French, Spanish, Italian, Portuguese and Dutch, less those that are English words too.
WEST_EUROPEAN_STOP_WORDS = words(
    "aber als auch auf aus bei das dass dem der des ein eine einem einen einer es für haben ich "
    "im ist mit nach nicht noch oder sich sie sind über und vom von werden wie wir wird wurde zu "
    "zum zur à au aux avec ce ces cette dans de du elle en est et été il ils je la le les leur "
    "mais ne nous ont ou où pas que qui sa se ses sont sur un une vous como con del el fue las "
    "lo los más para pero por su sus una y alla che dei della di è gli nel più sono ao da não "
    "os uma dat een het naar niet ook te voor zijn"
)
_RUSSIAN_STOP_WORDS = words(
    "а без более будет будут бы был была были было быть в вам вас ведь весь во вот все всё всего "
    "всех вы где да даже для до его ее её ей ему если есть еще ещё же за здесь и из или им их к "
    "как какой когда которая которого которое которой котором которую которые который которых кто "
    "ли либо лишь между меня мне может можно мы на над нам нас не него нее неё ней нем нём нет ни "
    "них но ну о об однако он она они оно от очень перед по под после потом потому поэтому при "
    "про с свое своего своей свои своих свой свою себе себя со так такие также такой там те тем "
    "то того тоже только том тот тут ты у уже хотя чего чем через что чтобы эта эти этим этих это "
    "этого этой этом этот эту я"
)
_CHINESE_STOP_WORDS = words("的 了 和 与 及 或 是 在 也 而 之 其 这 那 着 把 被 等 并 就 都")
STOP_WORDS = (
    ENGLISH_STOP_WORDS | WEST_EUROPEAN_STOP_WORDS | _RUSSIAN_STOP_WORDS | _CHINESE_STOP_WORDS
)

# A sentence that opens on one of these refers back to the one before it.
BACK_REFERENCES = words(
    "he she it they his her its their but however yet instead nevertheless nonetheless therefore "
    "он она оно они его ее её их но однако поэтому зато 他 她 它 但"
)
