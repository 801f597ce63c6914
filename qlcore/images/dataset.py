"""From a directory of images to a labelled data set of outlines."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from qlcore.formatting import format_list
from qlcore.images import Tracing, check_threshold, trace_image
from qlcore.images.directories import infer_labels, list_image_paths, split_batches
from qlcore.parallel import create_progress_bar, map_tasks

MAX_REPR_CLASS_COUNT = 10  # About one line.
ATTRS_METADATA_KEY = "qlcore.images"  # It tells a model how images were read.


@dataclass(frozen=True)
class ImageOptions:
    """The arguments of ``read_shapes`` that determine the outlines."""

    whole: bool = False
    threshold: float | None = None
    objects: str = "largest"

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        if self.objects not in ("largest", "all"):
            raise ValueError(f'objects must be "largest" or "all", got {self.objects!r}.')
        if self.whole and self.objects == "all":
            raise ValueError(
                'whole=True makes one sample of all pieces, and objects="all" one of each: '
                "pass only one of them."
            )

    def override(self, threshold: float | None, objects: str | None) -> "ImageOptions":
        """Return these options with ``threshold`` and ``objects`` where those are not None."""
        return ImageOptions(
            self.whole,
            self.threshold if threshold is None else threshold,
            objects or self.objects,
        )


class Sample(NamedTuple):
    """One object in one image."""

    path: Path
    object_index: int
    shape: Any  # An outline of shape (n, 2), or with ``whole`` a list of them.
    position: tuple[float, float]  # The centroid (x, y), in pixels.
    warnings: list[str]
    resolution: tuple[int, int, float | None]  # The image's width, height and dots per inch.


class OutlineList(list):
    """A list of outlines that carries metadata in ``attrs``, as a pandas Series does."""

    attrs: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Shapes:
    """The result of ``read_shapes``.

    Attributes
    ----------
    outlines : list of n_samples ndarrays of shape (n_points, 2)
        With ``whole=True``, each entry is a list of such arrays.
    labels : ndarray of shape (n_samples,)
    paths : list of n_samples Paths
        With ``objects="all"`` a path repeats. Pass ``paths`` as ``groups`` in cross-validation.
    skipped : list of Path
        The files that gave no outline.
    reasons : list of str
        The error message for each of ``skipped``.
    doubts : dict from Path to str
        The tracing warnings of each file that has any, such as several comparable objects, an
        object cut by the image border, or a weak edge. Its outlines are kept.
    object_indices : ndarray of shape (n_samples,)
        The index of each object within its image, from 0 for the largest.
    positions : ndarray of shape (n_samples, 2)
        The centroid (x, y) of each object, in pixels.
    """

    outlines: list[Any]
    labels: NDArray
    paths: list[Path]
    skipped: list[Path]
    reasons: list[str]
    doubts: dict[Path, str] = field(default_factory=dict)
    object_indices: NDArray = field(default_factory=lambda: np.empty(0, dtype=int))
    positions: NDArray = field(default_factory=lambda: np.empty((0, 2)))

    @property
    def doubtful(self) -> list[Path]:
        """The paths that have a tracing warning in ``doubts``."""
        return list(self.doubts)

    def __repr__(self) -> str:
        classes = sorted(set(map(str, self.labels)))
        return (
            f"Shapes({len(self.paths)} outlines, {len(self.doubts)} doubtful, "
            f"{len(self.skipped)} skipped; {len(classes)} classes: "
            f"{format_list(classes, MAX_REPR_CLASS_COUNT)})"
        )


def read_shapes(
    folder: str | os.PathLike[str],
    label: Callable[[Path], Any] | None = None,
    errors: Literal["raise", "skip"] = "raise",
    n_jobs: int | None = None,
    whole: bool = False,
    threshold: float | None = None,
    objects: Literal["largest", "all"] = "largest",
) -> Shapes:
    """Trace every image in a directory and its subdirectories, in sorted order.

    An image is recognised by its extension, in any letter case. Other files, and hidden files and
    directories, are ignored. Only outlines are kept in memory. A long job shows a progress bar.

    Parameters
    ----------
    folder : path
    label : callable, optional
        A function from a file's ``Path`` to its label. By default the label is the first
        directory in which the paths differ, "train" and "test" aside: ``oak/site1/1.png`` is
        "oak". Without such directories it is the file name up to its serial number, as in
        ``oak-1.png``, or the directory's name if the file names do not distinguish classes.
    errors : {"raise", "skip"}
        Unreadable and blank files are either all named in one ``ValueError``, or omitted and
        listed in ``skipped``.
    n_jobs : int, optional
        The number of joblib workers. ``joblib.parallel_config`` can select a Dask cluster, whose
        machines must see the directory at the same path.
    whole : bool
        Whether each shape is the image's ``boundaries``, with all pieces and holes.
    threshold : float, optional
        A fixed grey level, as in ``outline``.
    objects : {"largest", "all"}
        One sample for each image, as in ``outline``, or for each object, as in ``outlines``.

    Returns
    -------
    Shapes

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> import qlcore as ql
    >>> from qlcore.datasets import shape_image
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     for name in ("star", "circle"):
    ...         image = Image.fromarray(shape_image(name))
    ...         image.save(Path(directory, f"{name}_1.png"))
    ...     shapes = ql.read_shapes(directory)
    >>> shapes
    Shapes(2 outlines, 0 doubtful, 0 skipped; 2 classes: circle, star)
    """
    if errors not in ("raise", "skip"):
        raise ValueError(f'errors must be "raise" or "skip", got {errors!r}.')
    options, root = ImageOptions(whole, threshold, objects), Path(folder).expanduser()
    paths = list_image_paths(root)
    labels = dict(
        zip(paths, map(label, paths) if label else infer_labels(paths, root), strict=True)
    )
    # As in scikit-learn, n_jobs=None is one worker unless joblib's context sets another count.
    samples, failures = trace_files_in_parallel(paths, options, effective_n_jobs(n_jobs))
    if failures and errors == "raise":
        raise ValueError(
            f'{len(failures)} of {len(paths)} images gave no outline; errors="skip" omits them:'
            + "".join(f"\n  {path}: {reason}" for path, reason in failures.items())
        )
    outlines = OutlineList(sample.shape for sample in samples)
    outlines.attrs = create_metadata(samples, range(len(samples)), options)
    return Shapes(
        outlines=outlines,
        labels=np.array([labels[sample.path] for sample in samples]),
        paths=[sample.path for sample in samples],
        skipped=list(failures),
        reasons=list(failures.values()),
        doubts=_join_warnings_by_path(samples),
        object_indices=np.array([sample.object_index for sample in samples], dtype=int),
        positions=np.reshape([sample.position for sample in samples], (-1, 2)),
    )


def trace_files_in_parallel(
    paths: Sequence[Path], options: ImageOptions, n_jobs: int | None
) -> tuple[list[Sample], dict[Path, str]]:
    """Do as ``trace_files``, in batches through ``map_tasks`` and with a progress bar."""
    samples: list[Sample] = []
    failures: dict[Path, str] = {}
    batches = split_batches(paths)
    trace_batch = partial(trace_files, options=options, working_directory=os.getcwd())
    results = map_tasks(trace_batch, batches, n_jobs)
    with create_progress_bar(len(paths), "image") as progress_bar:
        for batch, (batch_samples, batch_failures) in zip(batches, results, strict=True):
            samples += batch_samples
            failures |= batch_failures
            progress_bar.update(len(batch))
    return samples, failures


def trace_files(
    paths: Iterable[Path], options: ImageOptions, working_directory: str
) -> tuple[list[Sample], dict[Path, str]]:
    """Return the samples in ``paths``, and the error message of each file that has none.

    Relative paths start at ``working_directory``, since a worker process has one of its own.
    """
    samples, failures = [], {}
    mode: Any = "whole" if options.whole else options.objects
    for path in paths:
        try:
            tracing = trace_image(os.path.join(working_directory, path), mode, options.threshold)
        except Exception as error:  # A damaged file can make a decoder raise any type.
            failures[path] = str(error) or repr(error)
        else:
            samples += _create_samples(path, tracing, options.whole)
    return samples, failures


def create_metadata(
    samples: Sequence[Sample], index: Iterable[Any], options: ImageOptions
) -> dict[str, str]:
    """Return ``attrs`` with ``options`` and each sample's resolution, keyed by ``index``."""
    resolutions = {key: sample.resolution for key, sample in zip(index, samples, strict=True)}
    # One string, because pandas deep-copies ``attrs`` in every operation.
    metadata = {"options": asdict(options), "resolutions": resolutions}
    return {ATTRS_METADATA_KEY: json.dumps(metadata, default=float)}


def _create_samples(path: Path, tracing: Tracing, whole: bool) -> list[Sample]:
    resolution = (*tracing.size, tracing.dpi[0] if tracing.dpi else None)
    return [
        Sample(
            path,
            object_index,
            traced.contours if whole else traced.contours[0],
            _compute_centroid(traced.contours[0]),
            tracing.warnings + traced.warnings,
            resolution,
        )
        for object_index, traced in enumerate(tracing.objects)
    ]


def _compute_centroid(contour: NDArray) -> tuple[float, float]:
    moments = cv2.moments(contour.astype(np.float32))
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def _join_warnings_by_path(samples: Iterable[Sample]) -> dict[Path, str]:
    warnings: dict[Path, list[str]] = {}
    for sample in samples:
        if sample.warnings:
            warnings.setdefault(sample.path, []).extend(sample.warnings)
    return {path: "; ".join(dict.fromkeys(messages)) for path, messages in warnings.items()}
