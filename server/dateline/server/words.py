"""Which of an article's fields count as its words."""

from dateline.model.content import text
from dateline.v1.article_pb2 import Article


def words_of(article: Article, language: str) -> text.Bag:
    # The body goes last, because only the start of a long text is read.
    rest = "\n".join(filter(None, [*article.tags, article.summary, article.body]))
    return text.bag(article.title, rest, language)
