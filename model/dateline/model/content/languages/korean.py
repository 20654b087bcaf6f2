"""Korean nouns, as in Yoon et al. (section 6.1), found by Kiwi."""

from kiwipiepy import Kiwi

# Common nouns, proper nouns, and words in Latin, Chinese or any other foreign script.
_KEPT = frozenset({"NNG", "NNP", "SL", "SH", "SW"})

# The dictionary of names with several words is large, and its entries hold spaces.
_kiwi = Kiwi(num_workers=1, load_multi_dict=False)
_kiwi.tokenize("뉴스")  # Kiwi finishes loading at its first call, which must not be a race.


def split(text: str) -> list[str]:
    """The nouns and foreign words of a text, in order."""
    return [token.form for token in _kiwi.tokenize(text) if token.tag in _KEPT]
