import random
from collections import Counter

import pytest

from dateline.model.content import text
from dateline.model.content.stories.articles import Article, Place
from dateline.model.content.stories.clustering import Clustering

HOUR, DAY = 3600, 86_400
NOW = 1_750_000_000
HOBART = Place(-42.88, 147.33, 15_000)
PERTH = Place(-31.95, 115.86, 30_000)
TASMANIA = Place(-42.0, 146.6, 200_000)

FERRY = "Ferry runs aground near Bruny Island"
FERRY_REWORDED = "Passengers rescued from ferry aground off Bruny Island"
BUDGET = "Council approves record library budget"
REPORT = (
    "A ferry carrying ninety passengers ran aground on a sandbank in thick fog on Tuesday morning. "
    "Lifeboats took everyone ashore within two hours, and nobody was hurt. The operator cancelled "
    "later crossings while divers inspect the hull. Tugs will try to refloat it at high tide."
)
WARNING = (
    "Forecasters expect damaging winds, heavy rain and large hail across {} this evening. "
    "Residents should secure loose furniture, park cars under cover and keep clear of fallen "
    "power lines. Emergency crews are standing by."
)


def article(number, title, body="", after=0, outlet=None, language="en", **fields):
    outlet = f"outlet {number}" if outlet is None else outlet
    bag = text.bag(title, body, language)
    return Article(number, NOW + after, outlet, title, body, bag, language, **fields)


def one_by_one(articles, clustering=None):
    clustering = clustering or Clustering()
    assignments = {}
    for each in articles:
        assignments |= clustering.add([each])
    return assignments


def together(*articles):
    return len({each.story for each in one_by_one(articles).values()}) == 1


def made_up(seed, stories=20, each=6):
    """Shuffled headlines, and the true story of each: 4 of its 6 words, and 3 common ones."""
    rng = random.Random(seed)
    truth = list(range(stories)) * each
    rng.shuffle(truth)
    articles = []
    for number, story in enumerate(truth):
        words = [f"s{story}w{n}" for n in rng.sample(range(6), 4)]
        words += [f"common{n}" for n in rng.sample(range(60), 3)]
        rng.shuffle(words)
        articles.append(article(number, " ".join(words), after=rng.uniform(0, DAY)))
    return articles, truth


def test_rewordings_are_one_story_from_the_first_article():
    got = one_by_one([article(1, FERRY), article(2, BUDGET), article(3, FERRY_REWORDED)])
    assert got[1].story == got[3].story != got[2].story
    assert got[1].copy_group != got[3].copy_group


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [1, 7, 500])
def test_known_stories_are_found_in_any_order_and_batch_size(seed, size):
    articles, truth = made_up(seed)
    clustering, got = Clustering(), {}
    for start in range(0, len(articles), size):
        got |= clustering.add(articles[start : start + size])
    pairs = Counter((got[number].story, story) for number, story in enumerate(truth))
    assert 18 <= len({each.story for each in got.values()}) <= len(pairs) <= 22
    assert all(0 < each.story < 2**63 and 0 < each.copy_group < 2**63 for each in got.values())


def test_one_shared_word_is_not_a_story():
    assert not together(article(1, "Ferry aground"), article(2, "Ferry timetable"))


TOWN_NEWS = [
    "{} man jailed for arson",
    "{} man rows across strait",
    "{} council sells car park",
    "{} council hires lifeguards",
    "New cinema opens in {}",
    "{} dentists warn of sugar",
    "Frost ruins {} cherry crop",
    "{} choir tours abroad",
]


@pytest.mark.parametrize("town", ["Hobart", "Alice Springs"])
def test_a_towns_name_and_one_more_word_are_not_a_story(town):
    titles = [f"Ferry runs aground in fog off {town}"] * 6 + [t.format(town) for t in TOWN_NEWS]
    got = one_by_one(article(n, title, towns=[town]) for n, title in enumerate(titles))
    assert len({each.story for each in got.values()}) == 1 + len(TOWN_NEWS)


@pytest.mark.parametrize("seed", range(3))
def test_headlines_do_not_snowball_around_a_word(seed):
    """Each has one of four common words, and four of 400 others."""
    rng = random.Random(seed)
    titles = [
        " ".join([f"common{rng.randrange(4)}", *(f"w{n}" for n in rng.sample(range(400), 4))])
        for _ in range(120)
    ]
    got = one_by_one(article(n, title) for n, title in enumerate(titles))
    assert max(Counter(each.story for each in got.values()).values()) <= 8


def test_articles_without_a_place_do_not_outvote_those_with_one():
    places = [[], [], [], [HOBART], [PERTH]]
    got = one_by_one(article(n, "Man jailed for arson", places=p) for n, p in enumerate(places))
    assert got[0].story == got[3].story != got[4].story


def test_articles_without_words_stay_apart():
    got = one_by_one([article(1, "160974"), article(2, "160975"), article(3, ""), article(4, "")])
    assert len({a.story for a in got.values()}) == len({a.copy_group for a in got.values()}) == 4


def test_full_texts_on_one_subject_stay_apart():
    rng = random.Random(0)
    common, rare = [f"common{n}" for n in range(20)], [f"rare{n}" for n in range(125)]
    articles = []
    for number in range(60):
        body = " ".join(rng.sample(common, 7) + rng.sample(rare, 20))
        articles.append(article(number, " ".join(rng.sample(common, 3)), body, outlet=""))
    assert len({each.story for each in one_by_one(articles).values()}) == 60


def test_a_headline_joins_a_full_text():
    assert together(article(1, FERRY, REPORT), article(2, FERRY_REWORDED))


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("Severe weather warning for Hobart", "Severe weather warning for Perth", "en"),
        ("Severe Weather Warning For Hobart", "Severe Weather Warning For Alice Springs", "en"),
        ("Severe weather warning for Hobart", "Storms bring Perth a severe weather warning", "en"),
        ("Acme reports record quarterly profit", "Globex reports record quarterly profit", "en"),
        ("ACME CORP 4TH QTR NET", "GLOBEX INC 4TH QTR NET", "en"),
        ("Rovers beat United 2-1 in league", "Rovers beat Athletic 3-0 in league", "en"),
        ("Amtliche Unwetterwarnung für Kassel", "Amtliche Unwetterwarnung für Passau", "de"),
        ("부산 호우 경보 발령", "대전 호우 경보 발령", "ko"),
        ("北京发布暴雨红色预警", "广州发布暴雨红色预警", "zh"),
    ],
)
def test_a_template_with_another_name_is_another_story(one, other, language):
    assert not together(article(1, one, language=language), article(2, other, language=language))


def test_each_town_gathers_its_own_warnings():
    towns = ["Hobart", "Perth", "Darwin"] * 4
    got = one_by_one(
        article(n, f"Severe weather warning for {town}", WARNING.format(town))
        for n, town in enumerate(towns)
    )
    assert len({each.story for each in got.values()}) == 3
    assert len({(got[n].story, got[n].copy_group, town) for n, town in enumerate(towns)}) == 3


def test_a_changed_verb_is_no_other_name():
    assert together(article(1, "Storm closes coastal road"), article(2, "Storm shuts coastal road"))


@pytest.mark.parametrize(
    ("places", "same"),
    [([PERTH], False), ([HOBART], True), ([TASMANIA], True), ([PERTH, HOBART], True), ([], True)],
)
def test_places_tell_equal_words_apart(places, same):
    title = "Severe weather warning"
    assert together(article(1, title, places=[HOBART]), article(2, title, places=places)) == same


@pytest.mark.parametrize(("days", "same"), [(-5, False), (-1, True), (1, True), (5, False)])
def test_another_week_is_another_story(days, same):
    assert together(article(1, FERRY), article(2, FERRY_REWORDED, after=days * DAY)) == same


def test_each_edition_of_a_daily_report_is_a_story():
    got = one_by_one(
        article(day, f"Stock market closes {way}", after=day * DAY, outlet="Mercury")
        for day, way in enumerate(["lower", "lower", "higher", "flat"])
    )
    assert len({a.story for a in got.values()}) == len({a.copy_group for a in got.values()}) == 4


def test_a_story_ends_after_a_week():
    got = one_by_one(article(day, FERRY, after=day * DAY) for day in range(10))
    assert got[0].story == got[7].story != got[8].story


def test_a_merge_keeps_the_larger_id_and_reports_who_moved():
    clustering = Clustering()
    titles = ["alpha beta gamma", "alpha beta gamma", "delta epsilon zeta"]
    before = one_by_one([article(n, title) for n, title in enumerate(titles)], clustering)
    assert before[0].story != before[2].story
    changed = clustering.add([article(3, "alpha beta gamma delta epsilon zeta")])
    assert {number: each.story for number, each in changed.items()} == {
        2: before[0].story,
        3: before[0].story,
    }


def test_a_lightly_edited_wire_story_is_a_copy():
    edited = REPORT.replace("thick", "dense") + " Reporting by staff."
    got = one_by_one([article(1, FERRY, REPORT), article(2, FERRY, edited, after=5 * HOUR)])
    assert got[1] == got[2]


def test_an_identical_text_is_a_copy_weeks_later():
    got = one_by_one([article(1, FERRY, REPORT), article(2, FERRY, REPORT, after=20 * DAY)])
    assert got[1].copy_group == got[2].copy_group


@pytest.mark.parametrize("is_stated", [False, True])
def test_only_stated_places_part_identical_texts(is_stated):
    got = one_by_one(
        article(n, FERRY, REPORT, places=[place], is_place_stated=is_stated)
        for n, place in enumerate([HOBART, PERTH])
    )
    assert (got[0].story != got[1].story) == (got[0].copy_group != got[1].copy_group) == is_stated


@pytest.mark.parametrize(("url", "same"), [("/ferry", True), ("/other", False), ("", False)])
def test_a_headline_for_the_same_page_is_a_copy_days_later(url, same):
    first = article(1, FERRY, outlet="Mercury", url=url and "/ferry")
    got = one_by_one([first, article(2, FERRY, after=5 * DAY, outlet="Mercury", url=url)])
    assert (got[1].copy_group == got[2].copy_group) == same


def test_a_storys_first_figure_is_a_development():
    got = one_by_one([article(1, FERRY), article(2, f"{FERRY}: 14 hurt", after=8 * HOUR)])
    assert got[1].story == got[2].story and got[2].development


def test_an_article_under_embargo_hides_no_development():
    embargoed = article(2, "Bruny Island ferry aground: why 14 were hurt", after=DAY)
    got = one_by_one([article(1, FERRY), embargoed, article(3, f"{FERRY}: 14 hurt", after=DAY / 3)])
    assert got[1].story == got[2].story == got[3].story and got[3].development


def test_a_developments_retellings_are_its_copies_unless_they_add_to_it():
    titles = [
        f"{FERRY}, 3 hurt",
        f"{FERRY}, 14 hurt",
        "14 hurt on Bruny Island ferry",
        "Captain charged with negligence after 14 hurt on Bruny Island ferry",
    ]
    got = one_by_one(article(n, title, after=4 * n * HOUR) for n, title in enumerate(titles))
    assert got[1] == got[2] and got[2].development
    assert got[3].development and got[3].copy_group != got[1].copy_group


@pytest.mark.parametrize("hours", [1, 8])
@pytest.mark.parametrize("title", [FERRY, f"{FERRY}, 3 hurt"])
def test_an_edit_with_a_new_figure_is_a_development(title, hours):
    clustering = Clustering()
    before = one_by_one([article(n, title, REPORT, after=n * HOUR) for n in (0, 1)], clustering)
    edited = article(1, f"{FERRY}, 14 hurt", REPORT, after=hours * HOUR)
    after = clustering.add([edited])
    assert after[1].story == before[0].story and after[1].copy_group != before[0].copy_group
    assert after[1].development and clustering.add([edited]) == after


@pytest.mark.parametrize(
    ("title", "hours", "development"),
    [
        ("Captain charged with negligence over Bruny Island ferry", 8, True),
        ("Ferry aground near Bruny Island, 14 hurt", 8, True),
        ("Bruny Island ferry is aground", 8, False),
        ("Passengers rescued from stranded Bruny Island ferry", 1, False),
        ("Captain charged with negligence over Bruny Island ferry", -8, False),
    ],
)
def test_a_development_comes_later_and_says_something_new(title, hours, development):
    got = one_by_one([article(1, f"{FERRY}, 3 hurt"), article(2, title, after=hours * HOUR)])
    assert got[1].story == got[2].story
    assert (got[1].development, got[2].development) == (False, development)


@pytest.mark.parametrize(
    "edit", [(FERRY, ""), ("Ferry runs aground close to Bruny Island", ""), (FERRY, REPORT)]
)
def test_a_corrected_article_keeps_its_assignment(edit):
    clustering = Clustering()
    before = one_by_one([article(1, FERRY), article(2, FERRY_REWORDED)], clustering)
    assert clustering.add([article(1, *edit)]) == {1: before[1]}


def test_a_rewritten_first_article_leaves_its_ids_behind():
    clustering = Clustering()
    before = one_by_one([article(1, FERRY), article(2, FERRY)], clustering)
    after = one_by_one([article(1, BUDGET), article(3, FERRY)], clustering)
    assert after[1].story != before[2].story and after[1].copy_group != before[2].copy_group
    assert after[3] == before[2]
    assert clustering.add([article(1, FERRY)]) == {1: before[1]}


def test_a_redated_article_leaves():
    clustering = Clustering()
    before = one_by_one([article(1, FERRY), article(2, FERRY)], clustering)
    assert clustering.add([article(1, FERRY, after=30 * DAY)])[1].story != before[2].story


def test_a_restart_changes_no_id_and_carries_on():
    articles, _ = made_up(0)
    running, restarted = Clustering(), Clustering()
    stored = one_by_one(articles[:100], running)
    for part in (articles[:60], articles[40:100]):
        restarted.restore((each, stored[each.number]) for each in part)
    assert restarted.add(articles[:100]) == stored
    assert one_by_one(articles[100:], restarted) == one_by_one(articles[100:], running)


def test_an_archive_and_absurd_dates_do_not_push_out_the_news():
    clustering = Clustering(capacity=20)
    first = clustering.add([article(0, FERRY)])[0]
    clustering.add([article(1, BUDGET, after=250e9), article(2, BUDGET, after=-60e9)])
    clustering.add([article(n, f"old{n} news{n}", after=-n * 9 * DAY) for n in range(3, 200)])
    assert sum(number in clustering for number in range(200)) == 20
    assert clustering.add([article(200, FERRY_REWORDED)])[200].story == first.story


@pytest.mark.parametrize("seed", range(5))
def test_what_add_reports_is_all_that_a_store_needs(seed):
    """Under edits, repeats within a batch, empty texts and evictions."""
    rng = random.Random(seed)
    titles = [each.title for each in made_up(seed, stories=5)[0]] + ["", "7"]
    clustering, stored, latest = Clustering(capacity=30), {}, {}
    for _ in range(60):
        batch = [
            article(rng.randrange(60), rng.choice(titles), after=rng.uniform(0, 6 * DAY))
            for _ in range(rng.randint(1, 8))
        ]
        changed = clustering.add(batch)
        assert changed.keys() >= {each.number for each in batch}
        stored |= changed
        latest |= {each.number: each for each in batch}
    held = [each for each in latest.values() if each.number in clustering and each.bag.labels]
    assert clustering.add(held) == {each.number: stored[each.number] for each in held}
