"""The steps that look at a batch's texts. Each first learns from the batch, then applies that."""

from collections.abc import Mapping, Sequence

import numpy as np

from dateline.model.content.languages.detection import detect
from dateline.model.content.places.geoparser import Geoparser
from dateline.model.geo import LOCAL_METERS
from dateline.model.ranking.articles import MOST_PLACES
from dateline.server.fixes import radius_of
from dateline.server.learning.enrichment.documents import Document
from dateline.server.learning.enrichment.outlets import Outlet
from dateline.server.state.localities import locality_of
from dateline.server.words import words_of
from dateline.v1.common_pb2 import Area, Locality


def detect_languages(batch: Sequence[Document], outlets: Mapping[int, Outlet]) -> None:
    """Set each untagged article's `detected_language`, and find its words in that language."""
    for each in batch:
        is_tagged = bool(each.article.language.strip())
        each.inferred.detected_language = "" if is_tagged else detect(each.article.title, each.text)
        # An outlet's counts hold no guess that they helped to make.
        if each.is_new and each.language:
            outlets[each.outlet].languages[each.language] += 1
    for each in batch:
        if not each.language and (earlier := outlets[each.outlet].languages):
            each.inferred.detected_language = detect(each.article.title, each.text, earlier)
        if not each.article.language.strip():
            bag = words_of(each.article, each.language)
            each.bag, each.is_reworded = bag, not np.array_equal(bag.ids, each.bag.ids)


def find_places(
    batch: Sequence[Document], outlets: Mapping[int, Outlet], geoparser: Geoparser
) -> list[int]:
    """Set each article's `places`. Returns the outlets whose homes have moved."""
    mentions = {}
    for each in batch:
        if not each.article.HasField("place"):
            found = geoparser.mentions(each.article.title, each.text, each.language)
            mentions[each.number] = found
            if each.is_new:
                geoparser.learn(outlets[each.outlet].names, found)
    moved = [id for id, outlet in outlets.items() if outlet.update_home(geoparser)]
    for each in batch:
        del each.inferred.places[:]
        if each.article.HasField("place"):
            each.inferred.places.append(_named(each.article.place, geoparser))
            continue
        home = outlets[each.outlet].home
        if each.stored.home:
            area = Area.FromString(each.stored.home)
            home = geoparser.stated_home(area.latitude, area.longitude, area.radius_meters)
        places = geoparser.resolve(mentions[each.number], home)[:MOST_PLACES]
        each.inferred.places.extend(map(locality_of, places))
    return moved


def _named(stated: Area, geoparser: Geoparser) -> Locality:
    """The publisher's own circle, named after the district, town, region or country it fits."""
    area = Area(
        latitude=stated.latitude, longitude=stated.longitude, radius_meters=radius_of(stated)
    )
    gazetteer, spot = geoparser.gazetteer, (area.latitude, area.longitude)
    if stated.radius_meters > LOCAL_METERS:
        place = gazetteer.fitting_division(*spot, stated.radius_meters)
    elif stated.radius_meters:
        place = gazetteer.fitting_town(*spot, stated.radius_meters)
    else:
        place = gazetteer.nearest(*spot)
    return Locality(name=place.name if place else "", area=area)
