"""From a stored model and new files to a stream of result rows, as ``qlcore predict`` does.

SciPy, scikit-learn and pandas are imported inside the functions that a worker runs. The process
that distributes the batches then starts its workers a second earlier, and holds no model.
"""

import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from qlcore.images.directories import split_batches
from qlcore.parallel import create_progress_bar, map_tasks, resolve_n_jobs
from qlcore.recipes.loading import find_model_file, load_model

RESULT_COLUMNS = ["predicted_label", "confidence", "warning"]
REJECTION_WARNING = "rejected: unlike every training class"
CONFIDENCE_DECIMALS, POSITION_DECIMALS = 4, 1
MIN_BATCHES_TO_PARALLELIZE = 8  # About two seconds of work; see ``MAX_BATCH_FILE_COUNT``.
BATCH_ROW_COUNT = 10_000  # Rows of a table in one task, which then outweighs its dispatch.

Row = list[Any]


@dataclass(frozen=True)
class ImagePredictor:
    """The settings of one run. Workers receive these, and each loads the model once."""

    model_path: Path
    root: Path  # File names are reported relative to it.
    overlay_directory: Path | None = None
    threshold: float | None = None  # This and ``objects`` override the model's options.
    objects: str | None = None

    def generate_rows(
        self, paths: Sequence[Path], n_jobs: int | None = None
    ) -> Generator[Row, None, None]:
        """Yield a header, then a row for each object or unreadable file. ``paths`` are absolute."""
        yield ["file", "object_index", "x", "y", *RESULT_COLUMNS]
        batches = split_batches(paths)
        n_jobs = resolve_n_jobs(n_jobs, len(batches) >= MIN_BATCHES_TO_PARALLELIZE)
        results = map_tasks(self.predict_batch, batches, n_jobs)
        with create_progress_bar(len(paths), "image") as progress_bar:
            for batch, rows in zip(batches, results, strict=True):
                yield from rows
                progress_bar.update(len(batch))

    def predict_batch(self, paths: Sequence[Path]) -> list[Row]:
        """Return the rows of ``paths``, and write their overlays."""
        from qlcore.images.dataset import ImageOptions, trace_files
        from qlcore.recipes.checked_classifier import takes_outlines_as_input
        from qlcore.recipes.overlays import draw_overlay
        from qlcore.recipes.pictures import create_pictures, tabulate_predictions

        model = _load_checked_classifier(self.model_path)
        if not takes_outlines_as_input(model.estimator_):
            raise ValueError(f"{self.model_path} was trained on a table, but the input is images.")
        options = ImageOptions(**(model.image_options_ or {}))
        options = options.override(self.threshold, self.objects)
        samples, failures = trace_files(paths, options, os.getcwd())
        pictures = create_pictures(samples, failures, self.root, options)
        table = tabulate_predictions(pictures, model)
        if self.overlay_directory is not None:
            for file in pictures.positions["file"].unique():
                destination = self.overlay_directory / get_overlay_name(file)
                destination.parent.mkdir(parents=True, exist_ok=True)
                overlay = draw_overlay(pictures, file, table["answer"], model.classes_)
                overlay.save(destination, compress_level=1)  # The default is several times slower.
        positions = table[["file", "object_index", "x", "y"]].round(POSITION_DECIMALS)
        return _convert_to_rows(positions.join(_format_results(table)))


def get_overlay_name(file: str) -> str:
    """Return an overlay's relative path. It keeps the image's suffix, so a.jpg and a.tif differ."""
    return f"{file}.png"


def predict_table(
    model_path: Path, path: Path, n_jobs: int | None = None, **table_options: Any
) -> tuple[Generator[Row, None, None], list[str]]:
    """Read the table at ``path``. Return its result rows, lazily, and the reader's notes."""
    from qlcore.recipes.checked_classifier import takes_outlines_as_input
    from qlcore.tables import read_table

    model = _load_checked_classifier(model_path)
    if takes_outlines_as_input(model.estimator_):
        raise ValueError(f"{model_path} was trained on shapes, but {path} is not an image.")
    if model.columns_ is None:
        raise ValueError(f"{model_path} has no column names; fit it on read_table's X.")
    table = read_table(path, like=model.columns_, **table_options)
    return _generate_table_rows(model_path.absolute(), table, n_jobs), table.notes


def _generate_table_rows(
    model_path: Path, table: Any, n_jobs: int | None
) -> Generator[Row, None, None]:
    """Yield a header, then each row's number, its cells that are not features, and its results."""
    # The input may be an earlier output, and a reader selects the results by their names.
    names = [f"input {name}" if name in ["row", *RESULT_COLUMNS] else name for name in table.rest]
    yield ["row", *names, *RESULT_COLUMNS]
    starts = range(0, len(table.X), BATCH_ROW_COUNT)
    batches = [table.X.iloc[start : start + BATCH_ROW_COUNT] for start in starts]
    results = map_tasks(partial(_predict_table_batch, model_path), batches, n_jobs)
    with create_progress_bar(len(table.X), "row") as progress_bar:
        for batch, result_rows in zip(batches, results, strict=True):
            identifiers = _convert_to_rows(table.rest.loc[batch.index])
            for number, cells, result in zip(batch.index, identifiers, result_rows, strict=True):
                yield [number, *cells, *result]
            progress_bar.update(len(batch))


def _predict_table_batch(model_path: Path, X: Any) -> list[Row]:
    return _convert_to_rows(_format_results(_load_checked_classifier(model_path).answers(X)))


def _load_checked_classifier(path: Path) -> Any:
    path = find_model_file(path)
    # joblib reuses its workers, and the file can be replaced between two runs.
    return _load_model_cached(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _load_model_cached(path: Path, modification_time: int) -> Any:
    from qlcore.recipes.checked_classifier import CheckedClassifier
    from qlcore.recipes.pipelines import infer_input_columns

    model = load_model(path)
    if not hasattr(model, "classes_"):
        raise ValueError(f"{path} holds a {type(model).__name__}; expected a fitted classifier.")
    if isinstance(model, CheckedClassifier):
        return model
    return CheckedClassifier.wrap_fitted(model, infer_input_columns(model))


def _format_results(answers: Any) -> Any:
    """Return the ``RESULT_COLUMNS`` for a DataFrame from ``CheckedClassifier.answers``."""
    results = answers.reindex(columns=["answer", "confidence", "warning"], fill_value="")
    if "none of these" in answers:
        is_rejected = answers["none of these"].eq(True)
        warnings = REJECTION_WARNING + "; " + results["warning"]
        results["warning"] = results["warning"].mask(is_rejected, warnings.str.removesuffix("; "))
    return results.round({"confidence": CONFIDENCE_DECIMALS})


def _convert_to_rows(table: Any) -> list[Row]:
    """Return the rows of a DataFrame as lists, with None for a missing value."""
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()
