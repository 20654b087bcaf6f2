"""Enrichment: finding each article's language, places and story. See docs/enrichment.md."""

from dateline.server.learning.enrichment.enricher import Enricher

__all__ = ["Enricher"]
