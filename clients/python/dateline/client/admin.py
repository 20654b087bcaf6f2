"""What only a publisher's backend does."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypedDict, Unpack

from google.protobuf.field_mask_pb2 import FieldMask

from dateline.client import batches
from dateline.client.client import Client, FeedOptions
from dateline.client.events import timestamp
from dateline.client.paging import pages
from dateline.v1 import admin_service_pb2 as admin
from dateline.v1 import catalog_service_pb2 as catalog
from dateline.v1 import experiment_service_pb2 as trials
from dateline.v1 import reader_service_pb2 as accounts
from dateline.v1 import report_service_pb2 as reports
from dateline.v1 import source_service_pb2 as polling
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Location, Rejection
from dateline.v1.feed_service_pb2 import RecommendRequest


class ReportOptions(TypedDict, total=False):
    """The other fields of ListPerformanceRequest."""

    section: str
    source: str
    region_id: str
    article_id: str
    page_size: int
    page_token: str


class AdminClient(Client):
    """A client whose token is the admin key, or a key with a role. Never ship a key in an app."""

    def publish(
        self, articles: Iterable[Article], fields: Sequence[str] | None = None
    ) -> catalog.PublishArticlesResponse:
        """Adds or updates any number of articles. With `fields`, only those are replaced."""
        if fields is not None and not fields:
            raise ValueError(
                "fields is empty. Name some, or leave it out to replace articles whole."
            )
        mask = FieldMask(paths=[fields] if isinstance(fields, str) else fields)
        warnings: set[str] = set()

        def send(batch: list[Article]) -> Iterable[Rejection]:
            request = catalog.PublishArticlesRequest(articles=batch, update_mask=mask)
            reply = self._call(self._catalog.PublishArticles, request)
            warnings.update(reply.warnings)
            return reply.rejections

        rejections = batches.send_all(articles, Article.ByteSize, send)
        return catalog.PublishArticlesResponse(rejections=rejections, warnings=sorted(warnings))

    def retract(self, article_ids: Iterable[str]) -> list[Rejection]:
        """Takes articles out of every feed."""

        def send(batch: list[str]) -> Iterable[Rejection]:
            request = catalog.RetractArticlesRequest(article_ids=batch)
            return self._call(self._catalog.RetractArticles, request).rejections

        return _send_ids(article_ids, send)

    def restore(self, article_ids: Iterable[str]) -> list[Rejection]:
        """Undoes a retraction."""

        def send(batch: list[str]) -> Iterable[Rejection]:
            request = catalog.RestoreArticlesRequest(article_ids=batch)
            return self._call(self._catalog.RestoreArticles, request).rejections

        return _send_ids(article_ids, send)

    def delete(self, article_ids: Iterable[str]) -> list[Rejection]:
        """Erases articles' text for good."""

        def send(batch: list[str]) -> Iterable[Rejection]:
            request = catalog.DeleteArticlesRequest(article_ids=batch)
            return self._call(self._catalog.DeleteArticles, request).rejections

        return _send_ids(article_ids, send)

    def is_retracted(self, article_id: str) -> bool:
        return self.open(article_id).retracted

    def promote(self, promotion: catalog.Promotion) -> catalog.Promotion:
        """Pins or boosts an article, and returns the promotion with its end time."""
        request = catalog.PromoteArticleRequest(promotion=promotion)
        return self._call(self._catalog.PromoteArticle, request).promotion

    def end_promotion(self, article_id: str) -> None:
        self._call(self._catalog.EndPromotion, catalog.EndPromotionRequest(article_id=article_id))

    def promotions(self) -> list[catalog.Promotion]:
        reply = self._call(self._catalog.ListPromotions, catalog.ListPromotionsRequest())
        return list(reply.promotions)

    def performance(
        self,
        period: reports.Period.ValueType = reports.PERIOD_DAY,
        breakdown: reports.Breakdown.ValueType = reports.BREAKDOWN_ARTICLE,
        **options: Unpack[ReportOptions],
    ) -> reports.ListPerformanceResponse:
        """A page of the most read articles, stories, sections, sources or regions."""
        request = reports.ListPerformanceRequest(period=period, breakdown=breakdown, **options)
        return self._call(self._reports.ListPerformance, request)

    def promotion_results(self, article_id: str = "") -> Iterator[reports.PromotionResult]:
        """Of every promotion or of an article's, newest first. Each page is fetched when needed."""

        def fetch(page_token: str = "") -> reports.ListPromotionResultsResponse:
            request = reports.ListPromotionResultsRequest(
                article_id=article_id, page_token=page_token
            )
            return self._call(self._reports.ListPromotionResults, request)

        return (result for page in pages(fetch) for result in page.results)

    def readers(self, active_after: float | None = None) -> Iterator[accounts.ReaderActivity]:
        """Every reader, or those with an event since a time. Each page is fetched when needed."""
        since = None if active_after is None else timestamp(active_after)

        def fetch(page_token: str = "") -> accounts.ListReadersResponse:
            request = accounts.ListReadersRequest(page_token=page_token, active_after=since)
            return self._call(self._readers.ListReaders, request)

        return (reader for page in pages(fetch) for reader in page.readers)

    def add_sources(self, sources: Iterable[polling.Source]) -> list[Rejection]:
        """Adds or updates any number of sources."""

        def send(batch: list[polling.Source]) -> Iterable[Rejection]:
            request = polling.AddSourcesRequest(sources=batch)
            return self._call(self._sources.AddSources, request).rejections

        return batches.send_all(sources, polling.Source.ByteSize, send)

    def add_opml(self, opml: bytes) -> list[Rejection]:
        """Adds the sources in an OPML file."""
        request = polling.AddSourcesRequest(opml=opml)
        return list(self._call(self._sources.AddSources, request).rejections)

    def sources(self) -> list[polling.Source]:
        """Every source, however many pages that takes."""

        def fetch(page_token: str = "") -> polling.ListSourcesResponse:
            request = polling.ListSourcesRequest(page_token=page_token)
            return self._call(self._sources.ListSources, request)

        return [source for page in pages(fetch) for source in page.sources]

    def remove_source(self, url: str) -> None:
        self._call(self._sources.RemoveSource, polling.RemoveSourceRequest(url=url))

    def start_experiment(
        self, name: str, arms: Iterable[trials.ExperimentArm]
    ) -> trials.Experiment:
        """Splits readers between arms. The first is the one that the others are compared with."""
        request = trials.StartExperimentRequest(name=name, arms=arms)
        return self._call(self._experiments.StartExperiment, request).experiment

    def stop_experiment(self, name: str) -> trials.Experiment:
        request = trials.StopExperimentRequest(name=name)
        return self._call(self._experiments.StopExperiment, request).experiment

    def experiment(self, name: str) -> trials.GetExperimentResponse:
        """An experiment with its results."""
        return self._call(self._experiments.GetExperiment, trials.GetExperimentRequest(name=name))

    def experiments(self) -> list[trials.Experiment]:
        """Every experiment, newest first."""

        def fetch(page_token: str = "") -> trials.ListExperimentsResponse:
            request = trials.ListExperimentsRequest(page_token=page_token)
            return self._call(self._experiments.ListExperiments, request)

        return [experiment for page in pages(fetch) for experiment in page.experiments]

    def explain(
        self, article_id: str, location: Location | None = None, **options: Unpack[FeedOptions]
    ) -> admin.ExplainArticleResponse:
        """Why an article is, or is not, in the page that `feed` returns for these arguments."""
        feed = RecommendRequest(location=location, **options)
        request = admin.ExplainArticleRequest(article_id=article_id, feed=feed)
        return self._call(self._admin.ExplainArticle, request)

    def advance_clock(self, time: float, timeout: float = 600) -> None:
        """Sets the time of a server run with --manual-clock, and waits for it to learn."""
        request = admin.AdvanceClockRequest(time=timestamp(time))
        self._call(self._admin.AdvanceClock, request, timeout)


def _send_ids(
    ids: Iterable[str], send: Callable[[list[str]], Iterable[Rejection]]
) -> list[Rejection]:
    # A lone string is iterable too, and each of its letters could be some article's id.
    return batches.send_all([ids] if isinstance(ids, str) else ids, len, send)
