"""``report.html``: a job's groups, to review and correct on a page that needs no server.

The page holds its data as JSON and builds only what is on show, so it opens quickly however
long the job. `contents` picks the data, `layout` places vectors on a map, `previews` packs
thumbnails and excerpts, and `page` joins them with the markup, style and scripts in ``assets``.
"""

from fastclust.io.report.page import write_report

__all__ = ["write_report"]
