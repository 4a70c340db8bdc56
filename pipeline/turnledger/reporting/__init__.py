"""The published pages: a review per month, a page per night, and their index."""

from turnledger.reporting.publishing import publish_pages, publish_review

__all__ = ["publish_pages", "publish_review"]
