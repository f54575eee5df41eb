"""Sends each entry of a corpus through the pipeline, and its outcome to the judge."""

from msgspec.structs import replace

from greenroom.app.corpus.fixtures import Corpus
from greenroom.app.corpus.pipeline import run_pipeline
from greenroom.authoring.corpus.fixture import Entry
from greenroom.authoring.corpus.matrix import Matrix, matrix_of
from greenroom.authoring.corpus.rows import Row, row_of
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder


def run_matrix(corpus: Corpus, *, include_variants: bool = False) -> Matrix:
    entries = corpus.entries(include_variants=include_variants)
    rows = [_row(entry, folder, corpus.limits) for entry, folder in entries]
    return matrix_of(rows, include_variants=include_variants)


def _row(entry: Entry, folder: PluginFolder, limits: Limits) -> Row:
    if entry.task is None:
        return row_of(entry, None)
    try:
        observed = run_pipeline(entry.task, folder, limits).observed
    except Exception as error:  # a crash must neither end the run nor count as a rejection
        message = f"Greenroom crashed on it with {type(error).__name__}"
        crash = Diagnostic("crash", message, fix="this is a bug; please report it with the fixture")
        return row_of(replace(entry, problems=(crash,)), None)
    return row_of(entry, observed)
