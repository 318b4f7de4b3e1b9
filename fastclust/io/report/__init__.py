"""``report.html``: a job's groups on one page that needs no server or network.

The page holds its data as JSON and builds only what is on show, so it opens quickly however
long the job. `contents` picks the data, `previews` packs thumbnails and excerpts, and `page`
joins them with the template, style and scripts in ``assets``.
"""

from fastclust.io.report.page import write_report

__all__ = ["write_report"]
