"""The key under which a name is indexed. The build imports this, so it needs no other package."""

import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana and Han, as ranges for a character class.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff"

# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, soft hyphens and full stops.
_DROPPED = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f\xad.]")
_SEPARATORS = re.compile(
    r"[\x00-/:-@\[-`{-\xbf\u02bb\u02bc\u05be\u2000-\u206f\u3000-\u3003\u30fb\ud800-\udfff]+"
)
_FULL_STOP_BEFORE_WORD = re.compile(r"\.(?=\w\w)")
# Letters that Unicode does not decompose.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def fold(name: str) -> str:
    """A name without case, accents or punctuation: "St. Jean-d'Angély" is "st jean d angely"."""
    name = _FULL_STOP_BEFORE_WORD.sub(" ", name)
    if name.isascii():
        name = name.lower().replace(".", "")
    else:
        name = _DROPPED.sub("", unicodedata.normalize("NFKD", name).casefold())
        name = unicodedata.normalize("NFC", name).translate(_PLAIN)
    return name if name.isalnum() else _SEPARATORS.sub(" ", name).strip()
