"""The rule, against the same written plainly, on articles with many values of an attribute."""

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dateline.model.ranking import attributes
from dateline.model.ranking.attributes import CATEGORY, SOURCE, value_id
from dateline.model.ranking.eligibility import Scope, eligible_rows
from tests.model.logs import NOW, entry
from tests.model.ranking.world import READER, World, article

names = st.sets(st.sampled_from("abcd"), max_size=3)


def with_tags_as_categories(articles, log=()):
    declared = list(attributes.ATTRIBUTES)
    declared[CATEGORY] = declared[CATEGORY]._replace(values=lambda article: article.tags)
    with patch.object(attributes, "ATTRIBUTES", declared):
        return World(articles, log)


def ids(attribute, names):
    return [value_id(attribute, name) for name in names]


@given(st.lists(st.tuples(names, st.sampled_from("abcd")), min_size=1), names, names, names)
def test_any_wanted_value_admits_and_any_banned_one_rules_out(held, wanted, banned, sources):
    world = with_tags_as_categories([article(tags=tags, source=source) for tags, source in held])
    scope = Scope(
        NOW,
        banned=np.array(sorted(ids(CATEGORY, banned)), np.int64),
        wanted=np.array(sorted(ids(CATEGORY, wanted) + ids(SOURCE, sources)), np.int64),
        restricted=bool(wanted) << CATEGORY | bool(sources) << SOURCE,
    )
    assert eligible_rows(scope, world.articles).tolist() == [
        row
        for row, (tags, source) in enumerate(held)
        if not tags & banned and (not wanted or tags & wanted) and source in (sources or {source})
    ]


def test_a_signal_sees_every_value():
    articles = [article(tags=tags) for tags in (["a", "b"], ["c", "b"], ["c"], [])]
    found = with_tags_as_categories(articles, [entry(READER, 1)]).values("category_affinity")
    assert np.allclose(found, [1 / 3, 1 / 3, 0, 0])
