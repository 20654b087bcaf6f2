"""The language of an article that states none, found by py3langid."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

# More text takes longer, and seldom changes the answer.
_CHARACTERS = 1000
# A wrong language hides an article from readers who filter by language; an unknown one does not.
_SURE = 0.7
# In the prior, an outlet's own languages share this many times the weight of any other.
_OUTLET_ODDS = 30
# An outlet's first few articles say little about the next.
_UNSEEN_ARTICLES = 5
# The text itself must give a language this much, so that a prior cannot name one for gibberish.
_PLAUSIBLE = 0.05
_NOT_A_LANGUAGE = "zxx"
_ADDRESS = regex.compile(r"https?://\S+")
_WORD = regex.compile(r"[\p{L}\p{M}]{2}")


def detect(title: str, body: str = "", earlier: Mapping[str, int] | None = None) -> str:
    """An ISO 639-1 code, or "" when unsure.

    `earlier` counts the outlet's earlier articles by such codes. It settles short texts.
    """
    # Headlines come in Title Case and in capitals, which say nothing of their language.
    text = _ADDRESS.sub(" ", f"{title[:_CHARACTERS]}\n{body[:_CHARACTERS]}").lower()
    if not _WORD.search(text):
        return ""
    likelihoods: dict[str, float] = dict(_identifier().rank(text))
    counts = {code: n for code, n in (earlier or {}).items() if code in likelihoods}
    articles = sum(counts.values()) + _UNSEEN_ARTICLES
    posterior = likelihoods | {
        code: likelihoods[code] * (1 + _OUTLET_ODDS * n / articles) for code, n in counts.items()
    }
    best = max(posterior, key=posterior.__getitem__)
    is_sure = posterior[best] >= _SURE * sum(posterior.values()) and likelihoods[best] >= _PLAUSIBLE
    return best if is_sure and best != _NOT_A_LANGUAGE else ""


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with longer codes draw headlines away from their neighbours: Wu from Chinese, and
    # Nigerian Pidgin from English.
    codes = [code for code in identifier.labels if len(code) == 2]
    identifier.set_languages([*codes, _NOT_A_LANGUAGE])
    # That leaves its table in column order, but a text is scored by reading rows.
    identifier.nb_ptc = np.ascontiguousarray(identifier.nb_ptc)
    return identifier
