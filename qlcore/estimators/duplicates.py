"""Detection of copies: repeated rows, and rotated, mirrored or resized versions of a shape.

A model that is tested on a copy of a training sample scores too high. ``find_duplicate_groups``
is the one rule for which samples must be held out together.
"""

from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.utils import check_consistent_length

from qlcore.estimators.labels import Indices, encode_labels, split_by_class
from qlcore.shapes.normalization import compute_area_moments, normalize_shape
from qlcore.shapes.validation import validate_shapes

# Distances between area moments. Of rotated or shrunk images of a leaf, 99 % are within the first
# of the original, and 99 % of the other leaves of its species are not. The second is rounding.
MAX_TRACED_COPY_DISTANCE, MAX_EXACT_COPY_DISTANCE = 0.02, 1e-5
MAX_COPY_LINKS_PER_SHAPE = 10  # Chains of links reach the other copies.
# If more of a class than this is one shape, as with squares or screws, new samples will be that
# shape too. It exceeds one half, so that two shapes and their copies remain two groups.
MAX_COPY_FRACTION_OF_CLASS = 0.6
# The median in a contingency table. A file that was appended twice has 2.
MIN_CONTINGENCY_ROW_REPEATS = 3


def find_duplicate_groups(X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Indices:
    """Return a group index for each sample, shared by copies and by the members of a given group.

    Parameters
    ----------
    X : table or sequence of shapes, of length n_samples
    y : array_like of shape (n_samples,)
    groups : array_like of shape (n_samples,), optional
        The source of each sample, such as its specimen. A missing value links it to no other.

    Returns
    -------
    ndarray of shape (n_samples,)
        The groups are numbered from 0 in a pseudorandom order that depends on the values of the
        samples, and not on their order.
    """
    _, class_indices = encode_labels(y)
    shapes = validate_shapes(X) if _contains_shapes(X) else None
    keys = _convert_to_matrix(X) if shapes is None else _hash_samples(shapes)
    check_consistent_length(keys, class_indices, groups)
    row_indices = index_distinct_rows(keys)
    links = [] if groups is None else [link_equal_values(groups)]
    if shapes is not None or not is_contingency_table(keys, row_indices):
        links.append(link_equal_values(row_indices))
    if shapes is not None:
        known_groups = label_connected_components(links, len(keys))
        for members in split_by_class(class_indices):
            members = members[row_indices[members].argsort()]
            pairs = _link_similar_shapes([shapes[i] for i in members], known_groups[members])
            links.append(members[pairs])
    components = label_connected_components(links, len(keys))

    order = np.lexsort([class_indices, row_indices])
    numbers = np.empty_like(order)
    numbers[order] = pd.factorize(components[order])[0]
    return np.random.default_rng(0).permutation(numbers.max() + 1)[numbers]


def index_distinct_rows(table: NDArray) -> Indices:
    """Return the index of each row of ``table`` among its distinct rows, sorted by their bytes."""
    table = np.ascontiguousarray(table + table.dtype.type(0))  # The addition turns −0.0 into 0.0.
    # As one byte string each, the rows sort many times faster than with axis=0.
    return np.unique(table.view(f"V{table[0].nbytes}").ravel(), return_inverse=True)[1]


def is_contingency_table(
    table: NDArray, row_indices: Indices, counts: NDArray | None = None
) -> bool:
    """Return whether equal rows are independent observations, and not copies of one.

    That is so when the columns have so few values that the typical distinct row occurs several
    times, and would also occur if the columns were independent. New samples then repeat the
    training rows too, and holding all equal rows out together would understate the accuracy.

    Parameters
    ----------
    table : ndarray of shape (n_rows, n_columns)
    row_indices : ndarray of shape (n_rows,)
        The result of ``index_distinct_rows(table)``.
    counts : ndarray of shape (n_rows,), optional
        The number of observations that each row represents, by default 1.
    """
    cell_counts = np.bincount(row_indices, counts)
    if np.median(cell_counts) < MIN_CONTINGENCY_ROW_REPEATS:
        return False
    total = cell_counts.sum()
    expected_counts = np.full(len(cell_counts), float(total))
    for column in table[np.unique(row_indices, return_index=True)[1]].T:
        values, value_indices = np.unique(column, return_inverse=True)
        # A column with more values than observations of each is continuous, or a hash. Its values
        # identify the rows, whatever the other columns hold.
        if len(values) ** 2 > total:
            return False
        expected_counts *= np.bincount(value_indices, cell_counts)[value_indices] / total
    return bool(np.median(expected_counts) >= 1)


def link_equal_values(values: ArrayLike) -> Indices:
    """Return pairs of indices, of shape (n_links, 2), that connect equal non-missing values."""
    codes = pd.Series(values if np.ndim(values) == 1 else map(tuple, np.asarray(values)))
    codes = codes.factorize()[0]
    indices = np.flatnonzero(codes >= 0)
    first_indices = indices[np.unique(codes[indices], return_index=True)[1]]
    return np.column_stack([indices, first_indices[codes[indices]]])


def label_connected_components(links: list[Indices], node_count: int) -> Indices:
    """Return the component of each node, in the graph with these arrays of edges (n_links, 2)."""
    edges = np.vstack([np.empty((0, 2), np.intp), *links])
    graph = sparse.coo_array((np.ones(len(edges)), edges.T), shape=(node_count, node_count))
    return connected_components(graph, directed=False)[1]


def _link_similar_shapes(shapes: list[list[NDArray]], groups: Indices) -> Indices:
    """Return the pairs among the shapes of one class that are equal up to a similarity.

    ``groups`` labels the shapes that are already linked.
    """
    moments = [compute_area_moments(normalize_shape(shape)) for shape in shapes]
    distances, neighbors = KDTree(moments).query(  # A missing neighbour is infinitely distant.
        moments, MAX_COPY_LINKS_PER_SHAPE, distance_upper_bound=MAX_TRACED_COPY_DISTANCE
    )
    max_group_size = max(MAX_COPY_FRACTION_OF_CLASS * len(shapes), np.bincount(groups).max())
    for max_distance in (MAX_TRACED_COPY_DISTANCE, MAX_EXACT_COPY_DISTANCE):
        is_copy = distances < max_distance
        links = np.column_stack([np.nonzero(is_copy)[0], neighbors[is_copy]])
        merged_groups = label_connected_components([links, link_equal_values(groups)], len(shapes))
        if np.bincount(merged_groups).max() <= max_group_size:
            return links
    return links[:0]


def _contains_shapes(X: Any) -> bool:
    """Return whether the first sample is an outline, or a list of outlines."""
    if sparse.issparse(X):
        return False
    is_column = isinstance(X, pd.DataFrame) and X.shape[1] == 1
    sample: Any = next(iter(X.iloc[:, 0] if is_column else X), ())
    if isinstance(sample, list | tuple):
        return len(sample) > 0 and np.shape(sample[0])[-1:] == (2,)
    return np.ndim(sample) >= 2 and np.shape(sample)[-1] == 2


def _convert_to_matrix(X: Any) -> NDArray:
    """Return a numeric matrix whose rows are equal exactly where the samples are equal."""
    if sparse.issparse(X):
        rows = sparse.lil_array(X)
        return _hash_samples(list(zip(rows.rows, rows.data, strict=True)))
    if not isinstance(X, pd.DataFrame) and np.ndim(next(iter(X), ())) > 1:  # Point clouds.
        return _hash_samples([[sample] for sample in X])
    table = pd.DataFrame(X).infer_objects()
    if table.dtypes.map(pd.api.types.is_numeric_dtype).all():
        return table.to_numpy(float, na_value=np.nan)
    hashes = [pd.util.hash_pandas_object(column, index=False) for _, column in table.items()]
    return np.column_stack(hashes)


def _hash_samples(samples: list) -> NDArray[np.uint64]:
    """Return a 64-bit hash, of shape (n_samples, 1), of the list of arrays of each sample."""
    contents = (b"".join(np.asarray(part, float).tobytes() for part in parts) for parts in samples)
    digests = b"".join(blake2b(content, digest_size=8).digest() for content in contents)
    return np.frombuffer(digests, np.uint64)[:, None]
