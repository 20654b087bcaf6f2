"""Japanese content words, found by Sudachi."""

import textwrap

from sudachipy import Dictionary

_dictionary = Dictionary(dict="small")
# Nouns but not numerals, verbs and adjectives but not auxiliary ones, and adjectival nouns.
_is_content = _dictionary.pos_matcher(
    lambda tags: (
        tags[0] in ("名詞", "動詞", "形容詞", "形状詞")
        and tags[1] not in ("数詞", "非自立可能", "助動詞語幹")
    )
)
# Sudachi refuses more than 49,149 bytes at once, and a character takes up to four.
_MAX_PIECE = 10_000


def split(text: str) -> list[str]:
    """The content words of a text in their dictionary forms, in order."""
    tokenizer = _dictionary.tokenizer()  # Threads may share a dictionary, but not a tokenizer.
    return [
        morpheme.dictionary_form()
        for piece in textwrap.wrap(text, _MAX_PIECE)
        for morpheme in tokenizer.tokenize(piece)
        if _is_content(morpheme)
    ]
