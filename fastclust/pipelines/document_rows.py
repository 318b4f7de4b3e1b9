"""From a run's files to described rows: a file, a page or a record, each as text or as an image."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastclust.errors import UnreadableError, UsageError
from fastclust.io.formats import TABLE_HINT
from fastclust.io.outcome import Row
from fastclust.piles import texts
from fastclust.piles.method import Method
from fastclust.pipelines import document_readers as readers
from fastclust.pipelines.run import Run
from fastclust.pipelines.tasks import WHOLE, File
from fastclust.threads import libraries_on_one_thread

SCANS_PROBED = 8

Input = tuple[File, int]


class Reading(NamedTuple):
    """What decides how files are read: the options of `cluster_documents`, and these.

    Attributes
    ----------
    by
        May also be ``"published"``.
    as_one_kind
        Whether all must be comparable, as a number of groups demands. Then any scan has every PDF
        rendered, and a mix of scans and text files is refused.
    has_earlier_scans
        Whether ``like=`` offers groups of scans.
    """

    by: str | None
    per_page: bool
    render: bool
    field: str | None
    encoding: str | None
    as_one_kind: bool
    has_earlier_scans: bool

    @property
    def texts(self) -> Method:
        """The method for what is read as text."""
        return {"script": texts.SCRIPT, "published": texts.PUBLISHED}.get(
            self.by or "", texts.LANGUAGE
        )

    @property
    def scans(self) -> Method:
        """The method for what is read as an image."""
        from fastclust.piles.pictures import SCANS  # Loads OpenCV, which texts do not need.

        return SCANS[self.by or "script"]


class DocumentRows(NamedTuple):
    """Every row in the order of the files, and whether PDFs were `rendered` without exception."""

    rows: list[Row]
    rendered: bool
    notes: list[str]


def read_rows(run: Run, reading: Reading) -> DocumentRows:
    """Describe the files of a run."""
    files = run.files()
    plain = [file for file in files if file.kind not in ("picture", "pdf", "table")]
    reader = readers.text_reader(reading.texts.descriptor, reading.encoding)
    rows = run.stage.describe(plain, reader)
    if len(plain) == len(files):
        return DocumentRows(rows, False, [])
    for table in (file for file in files if file.kind == "table"):
        rows += _records(run, table, reading)
    paged = [file for file in files if file.kind in ("picture", "pdf")]
    inputs = _pages(run, paged) if reading.per_page else [(file, WHOLE) for file in paged]
    found = _pictures_and_pdfs(run, inputs, reading, _example(rows))
    rows += found.rows
    place = {file.path: at for at, file in enumerate(files)}
    rows.sort(key=lambda row: (place[row.name], row.page or 0))
    return found._replace(rows=rows)


def _pictures_and_pdfs(
    run: Run, inputs: list[Input], reading: Reading, text: str | None
) -> DocumentRows:
    """Read each as text if it can be, and else as an image. `text` names a text beside them."""
    pdfs = [each for each in inputs if each[0].kind == "pdf"]
    layers = {}
    if not reading.render:
        # The picture shows the script more surely than OCR, which had to assume one.
        reader = readers.pdf_reader(reading.texts.descriptor, trust_ocr=reading.by != "script")
        layers = dict(zip(pdfs, run.stage.describe_pages(pdfs, reader), strict=True))
    typed = {each: row for each, row in layers.items() if row.read_as != "image"}
    scans = [each for each in inputs if each not in typed]
    only_garbled = all(each in layers and layers[each].reason == readers.GARBLED for each in scans)
    if only_garbled and not reading.has_earlier_scans and (text or _example(typed.values())):
        # With no scans to join, they would only repeat the groups of the texts.
        return DocumentRows(list(layers.values()), False, [])

    if reading.as_one_kind and text:
        # A few scans nearly always show a mix, which spares the wait for all of them.
        _refuse_mix(text, _images(run, scans[:SCANS_PROBED], reading))
    images = _images(run, scans, reading)
    if reading.as_one_kind:
        _refuse_mix(text, images)
        if (scan := _example(images)) and _example(typed.values()):
            note = f"{scan} is a scan, so for -k all PDFs were compared as page images."
            return DocumentRows(images + _images(run, list(typed), reading), True, [note])
    return DocumentRows([*typed.values(), *images], reading.render and bool(pdfs), [])


def _pages(run: Run, files: Sequence[File]) -> list[Input]:
    inputs: list[Input] = []
    for file, row in zip(files, run.stage.describe(files, readers.PAGE_COUNTER), strict=True):
        if row.record is None:
            inputs.append((File(file.path, problem=row.reason), WHOLE))
        else:
            count = int(run.state.record(row.record)["pages"])
            inputs += [(file, page) for page in range(1, count + 1)]
    return inputs


def _images(run: Run, inputs: Sequence[Input], reading: Reading) -> list[Row]:
    if not inputs:
        return []
    from fastclust.features.pages import WORKING_SIZE

    reader = readers.scan_reader(reading.scans.descriptor, WORKING_SIZE)
    with libraries_on_one_thread():  # Again, now that OpenCV is loaded.
        return run.stage.describe_pages(inputs, reader)


def _records(run: Run, table: File, reading: Reading) -> list[Row]:
    """Return a row for each record of a table. Each is known by its text, wherever it moves."""
    from fastclust.io.fields import read_field

    try:
        if reading.field is None:
            raise UnreadableError(TABLE_HINT)
        records, encoding = read_field(table.path, reading.field, reading.encoding)
    except UnreadableError as error:
        return [Row(table.path, status="skipped", reason=str(error))]
    inputs = [
        File(table.path, problem=text)
        if isinstance(text, str)
        else File(table.path, digest=hashlib.sha256(text).digest(), kind="text", content=text)
        for text in records
    ]
    rows = run.stage.describe(inputs, readers.field_reader(reading.texts.descriptor))
    for number, row in enumerate(rows, 1):
        row.page, row.encoding = number, encoding
    return rows


def _example(rows: Iterable[Row]) -> str | None:
    """Return the name of a row that can be grouped."""
    return next((row.name for row in rows if not row.reason), None)


def _refuse_mix(text: str | None, scans: list[Row]) -> None:
    if text and (scan := _example(scans)):
        raise UsageError(
            f"-k cannot be used on a mix of texts (such as {text}) and scans (such as {scan}), "
            "which are grouped apart: run each kind alone, or leave -k out"
        )
