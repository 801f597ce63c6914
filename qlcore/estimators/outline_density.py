"""The outline density as a scikit-learn transformer."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from numbers import Real
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, gen_batches

from qlcore.allocator import prime_allocator
from qlcore.estimators.persistence import PersistenceMixin
from qlcore.shapes.normalization import normalize_shape
from qlcore.shapes.outline_density import (
    DEFAULT_MATRIX_POWER,
    DEFAULT_VIEWS,
    compute_descriptors,
    compute_point_descriptors,
    compute_point_states,
)
from qlcore.shapes.point_features import FEATURE_FUNCTIONS
from qlcore.shapes.validation import (
    KeepParameter,
    ShapeLike,
    ShapesLike,
    validate_keep,
    validate_shapes,
)

CONTOURS_PER_TASK = 32  # The fastest of the counts from 4 to 64 that were timed.
SHAPES_PER_BATCH = 1000  # Their descriptors take 8 MB.

DescriptorSettings = tuple[tuple[str, ...], float, frozenset[str]]  # views, power and keep

prime_allocator()  # On import, so that it also runs in each worker.


class OutlineDensity(PersistenceMixin, TransformerMixin, BaseEstimator):
    r"""Turn each shape into a density operator, and that into a unit vector.

    A shape is one outline, or a list of up to 200: the ``boundaries`` of its pieces and holes, in
    any order. Each of 128 points on each outline gets a unit vector :math:`\phi` that says how the
    whole shape looks from there. Their mixture by length, over the shape and its mirror image, is

    .. math:: \rho = \operatorname{mean} \phi \phi^\top ,

    and the shape's row is the matrix :math:`\rho^{q}`, read as a vector of unit length. For
    :math:`q = 1/2` that is the canonical purification of :math:`\rho`.

    Position, starting point, direction and whatever is not kept move a row by less than 10⁻³. The
    exception is an outline with several unlike points at exactly the greatest distance from the
    shape's centre. Sampling starts at one of them, and the choice moves the row by about 0.03, or
    up to 0.2 for a very spiky shape.
    Nothing is learnt from the data. The rest of the batch affects only rounding, below 5 × 10⁻⁵.

    Parameters
    ----------
    views : sequence of str, default=("bends", "texture", "places", "headings")
        The equally weighted parts of :math:`\phi`: multiscale turning angles, the roughness of the
        edge, a shape context, and a histogram of relative tangent directions.
    power : float, default=0.25
        The power :math:`q`, in (0, 1]. A small one gives more weight to rare kinds of point.
    n_jobs : int, optional
        The number of joblib workers. It does not change the result.
    keep : str or collection of str, default=()
        What is to count, of "size", "rotation" and "reflection". Size needs the same units in all
        shapes. Rotation adds a block to :math:`\rho` that says where each point lies and which way
        it faces; it tells b from p, and with reflection also from d.

    Examples
    --------
    >>> from qlcore import OutlineDensity
    >>> square = [(0, 0), (1, 0), (1, 1), (0, 1)]
    >>> rectangle = [(0, 0), (3, 0), (3, 1), (0, 1)]
    >>> diamond = [(5, 0), (0, -5), (-5, 0), (0, 5)]
    >>> rows = OutlineDensity().fit_transform([square, diamond, rectangle])
    >>> rows.shape
    (3, 2026)
    >>> [round(float(overlap), 2) for overlap in rows @ rows[0]]
    [1.0, 1.0, 0.88]
    """

    def __init__(
        self,
        views: Sequence[str] = DEFAULT_VIEWS,
        power: float = DEFAULT_MATRIX_POWER,
        n_jobs: int | None = None,
        keep: KeepParameter = (),
    ) -> None:
        self.views = views
        self.power = power
        self.n_jobs = n_jobs
        self.keep = keep

    def fit(self, X: ShapesLike, y: Any = None) -> Self:
        """Validate the parameters. There is nothing to learn.

        Parameters
        ----------
        X : sequence of n_samples shapes
        y : ignored

        Returns
        -------
        self
        """
        resolve_descriptor_settings(self)
        return self

    def transform(self, X: ShapesLike) -> NDArray[np.float32]:
        """Return the descriptor of each shape, a vector of unit length.

        Parameters
        ----------
        X : sequence of n_samples shapes

        Returns
        -------
        float32 ndarray of shape (n_samples, n_features)
        """
        return self.rows(X)

    def rows(self, X: ShapesLike) -> NDArray[np.float32]:
        """Like ``transform``, but return an array whatever ``set_output`` has configured.

        Parameters
        ----------
        X : sequence of n_samples shapes

        Returns
        -------
        float32 ndarray of shape (n_samples, n_features)
        """
        return np.concatenate(list(self.batches(X)))

    def batches(self, X: ShapesLike) -> Iterator[NDArray[np.float32]]:
        """Yield the result of ``transform`` in batches, which bounds the memory.

        Parameters
        ----------
        X : sequence of n_samples shapes

        Returns
        -------
        iterator of float32 ndarrays of shape (at most 1000, n_features)
        """
        settings = resolve_descriptor_settings(self)
        return generate_descriptors(validate_shapes(X), settings, self.n_jobs)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray:
        """Return the column names ``outlinedensity0``, ``outlinedensity1`` and so on.

        Parameters
        ----------
        input_features : ignored

        Returns
        -------
        object ndarray of shape (n_features,)
        """
        feature_count = self.rows([[(0, 0), (1, 0), (0, 1)]]).shape[1]
        return np.array([f"outlinedensity{i}" for i in range(feature_count)], dtype=object)

    def point_states(self, outline: ShapeLike) -> tuple[NDArray, NDArray]:
        """Return 128 points on each contour of one shape, and the state φ of each point.

        Parameters
        ----------
        outline : array_like of shape (n, 2), or a list of them

        Returns
        -------
        points : ndarray of shape (n_points, 2)
            Centred, and scaled to a root-mean-square radius of 1.
        states : ndarray of shape (n_points, state_dimension)
        """
        views, _, _ = resolve_descriptor_settings(self)
        return compute_point_states(normalize_shape(*validate_shapes([outline])), views)

    def point_rows(self, shape: ShapeLike) -> tuple[NDArray, NDArray, NDArray]:
        """Decompose the descriptor of one shape into one term for each of its points.

        Parameters
        ----------
        shape : array_like of shape (n, 2), or a list of them

        Returns
        -------
        points : ndarray of shape (n_points, 2)
        weights : ndarray of shape (n_points,)
        rows : ndarray of shape (n_points, n_features)
            ``weights @ rows`` is the descriptor.
        """
        settings = resolve_descriptor_settings(self)
        return compute_point_descriptors(normalize_shape(*validate_shapes([shape])), *settings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def resolve_descriptor_settings(density: OutlineDensity) -> DescriptorSettings:
    """Validate the parameters of ``density``, and return those that determine a descriptor."""
    views, power = density.views, density.power
    if not (np.iterable(views) and len(views) and set(views) <= set(FEATURE_FUNCTIONS)):
        raise ValueError(f"views must be a list from {list(FEATURE_FUNCTIONS)}, got {views!r}.")
    if not (isinstance(power, Real) and 0 < power <= 1):
        raise ValueError(f"power must be a number in (0, 1], got {power!r}.")
    return tuple(views), float(power), frozenset(validate_keep(density.keep))


def generate_descriptors(
    shapes: list[list[NDArray]], settings: DescriptorSettings, n_jobs: int | None
) -> Iterator[NDArray[np.float32]]:
    """Yield the descriptors of validated ``shapes``, in batches of ``SHAPES_PER_BATCH``."""
    parallel = Parallel(n_jobs, max_nbytes=None)
    for batch in gen_batches(len(shapes), SHAPES_PER_BATCH):
        tasks = (
            delayed(_describe_shapes)(task, settings)
            for task in _split_shapes_into_tasks(shapes[batch])
        )
        yield np.concatenate(parallel(tasks))


def _describe_shapes(shapes: list[list[NDArray]], settings: DescriptorSettings) -> NDArray:
    return compute_descriptors([normalize_shape(shape) for shape in shapes], *settings)


def _split_shapes_into_tasks(shapes: list[list[NDArray]]) -> Iterator[list[list[NDArray]]]:
    """Yield consecutive shapes with about ``CONTOURS_PER_TASK`` contours, or one larger shape."""
    counts = np.array([len(shape) for shape in shapes])
    keys = zip(counts.cumsum() // CONTOURS_PER_TASK, counts > CONTOURS_PER_TASK, strict=True)
    return (list(task) for _, task in groupby(shapes, lambda _: next(keys)))
