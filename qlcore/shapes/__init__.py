"""Descriptors of planar shapes. NumPy only.

An *outline* is one closed polygon, of shape (n_points, 2). A *shape* is one outline, or a list of
outlines for its components and holes.

- ``validation``: conversion of the usual containers to arrays, with errors that name the sample.
- ``resampling``: equally spaced points by arc length.
- ``d1_histogram``: the paper's descriptor, a histogram of distances from the centre.
- ``normalization``: the contours of a shape at a standard position, size and orientation.
- ``contour_batch``, ``point_features``: a state vector for each point of a shape.
- ``matrix_power``: fractional powers of density operators.
- ``outline_density``: the density operator of those states, as a feature vector.
- ``landmarks``, ``procrustes``: Kendall's shape space, Procrustes distances and mean shapes.
- ``correspondence``: Procrustes alignment of outlines, which have no landmarks.
"""
