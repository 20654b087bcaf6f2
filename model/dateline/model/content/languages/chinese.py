"""Chinese words, found by jieba."""

import rjieba


def split(text: str) -> list[str]:
    """The words of a text, in order."""
    return list(rjieba.cut(text))
