"""What a verdict is about, and what it says."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.v1 import admin_service_pb2 as pb
from dateline.v1.article_pb2 import Article


class Asked(NamedTuple):
    """The article in question."""

    number: int
    row: int
    article: Article

    @property
    def rows(self) -> Array:
        return np.array([self.row], np.int32)

    @property
    def language(self) -> str:
        return self.article.language.strip() or self.article.detected_language


class Finding(NamedTuple):
    """Each field is that of an ExplainArticleResponse."""

    verdict: pb.Verdict.ValueType
    message: str
    cause: pb.Cause.ValueType = pb.CAUSE_UNSPECIFIED
    other_article_id: str = ""


def filtered(cause: pb.Cause.ValueType, message: str) -> Finding:
    return Finding(pb.VERDICT_FILTERED, message, cause)


def outranked(cause: pb.Cause.ValueType, message: str) -> Finding:
    return Finding(pb.VERDICT_OUTRANKED, message, cause)
