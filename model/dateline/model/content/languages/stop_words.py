"""Words too common to say what an article is about."""

import stopwordsiso

# Two of Stopwords ISO's lists are lists of frequent words: the English one has "fire", "bill" and
# "world", the Russian one "war", "Russia" and "money". These hold only function words, titles and
# the verbs of attribution.
_ENGLISH = """
    a an the this that these those such some any each every either neither both all no none other
    another own same more most less least much many few several
    i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves
    who whom whose which what whatever when where why how whether
    am is are was were be been being have has had having do does did doing
    can cannot could may might must shall should will would
    aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't shouldn't wasn't weren't
    won't wouldn't i'd i'll i'm i've we'd we'll we're we've you'd you'll you're you've he'd he'll
    she'd she'll they'd they'll they're they've
    about above across after against along among around as at before behind below between beyond by
    despite down during for from in into of off on onto out over per since through to toward towards
    under until up upon via with within without
    and but or nor so yet if because although though while unless than then however therefore thus
    not also again already even ever here there just now once only still too very
    said say says told mr mrs ms
"""
_RUSSIAN = """
    без во для до за из ко между на над об около от перед по под после при про против со среди через
    будто бы ведь вот да даже если еще ещё же зато или как когда ли либо лишь не нет ни но однако
    пока потому поэтому так также тоже только уже хотя чем что чтобы
    меня мне мной ты тебя тебе он его ему им нем нём него нему ним она ее её ей нее неё ней оно мы
    нас нам нами вы вас вам вами они их ими них ними себя себе собой мой моя мои наш наша наше наши
    ваш ваша ваши свой своя свое своё свои своего своей своих свою сам сама сами
    этот эта это эти этого этой этом этому эту этим этих тот та то те того той том тому ту тем тех
    такой такая такие весь вся все всё всего всей всем всех кто кого кому чего где куда почему
    который которая которое которые которого которой котором которую которым которых какой какие
    здесь там тут тогда теперь сейчас очень более менее
    быть был была было были есть будет будут может могут можно
    сказал сказала заявил заявила сообщил сообщила сообщает
"""
_OWN = {"en": _ENGLISH, "ru": _RUSSIAN}

# The news words that stray into its other lists: state, work, council and the like.
_NEWS_WORDS = {
    "ar": "زيارة قوة لقاء لوكالة للامم وقف",
    "ca": "estat estats",
    "cs": "design email strana",
    "de": "gott mann mensch menschen mittel ordnung recht rechte rechten suche uhr",
    "es": "acuerdo cuenta embargo empleo estado estados general pais poder tiempo trabajo valor",
    "fa": "جناح خدمات",
    "fr": "essai force gens mine pièce sein valeur voie état",
    "id": "ibu kasus masalah pihak",
    "it": "città consiglio forza futuro gruppo mondo paese persone stati stato tempo titolo vita",
    "no": "arbeid folk makt verdi",
    "pt": "apoio conselho direita estado grupo obra poder povo sistema tempo trabalho valor viagem",
    "ro": "acord drept mare",
    "sv": "beslut höger vänster",
    "tr": "kaynak",
}


def stop_words(language: str) -> set[str]:
    """The stop words of a language given by its ISO 639-1 code; none if it has no list."""
    if language in _OWN:
        return set(_OWN[language].split())
    return set(stopwordsiso.stopwords(language)) - set(_NEWS_WORDS.get(language, "").split())
