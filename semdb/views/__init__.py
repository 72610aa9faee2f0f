"""Self-contained HTML pages of rules, sequence models, streams and HTM runs: `view(source).save("page.html")`."""

from semdb.views.choosing import PAGES, view
from semdb.views.page import Page

__all__ = ["PAGES", "Page", "view"]
