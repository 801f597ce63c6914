import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qlcore.shapes.resampling import parametrize_by_arc_length, resample_outline
from qlcore.shapes.validation import validate_outlines

ARROW = np.array([(0, 0), (90, 10), (120, 60), (50, 40), (10, 100)])


def resample(outlines, n=64):
    """Return equally spaced points, in units of the perimeter."""
    outlines = validate_outlines(outlines)
    perimeters = [[parametrize_by_arc_length(outline).length] for outline in outlines]
    return np.array([resample_outline(outline, n) for outline in outlines]) / perimeters


def make_random_polygon(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rng.integers(3, 400), 2))


def make_object_array(*items):
    array = np.empty(len(items), dtype=object)
    for index, item in enumerate(items):
        array[index] = item
    return array


@given(st.integers(0, 10**6), st.integers(3, 600))
def test_points_agree_with_interpolation(seed, n):
    points = make_random_polygon(seed)
    z = np.append(points @ [1, 1j], points[0] @ [1, 1j])
    arc = np.append(0, np.abs(np.diff(z)).cumsum())
    z -= np.trapezoid(z, arc) / arc[-1]
    at = arc[np.abs(z).argmax()] + np.arange(n) / n * arc[-1]
    assert_allclose(resample([points], n)[0], np.interp(at % arc[-1], arc, z) / arc[-1], atol=1e-9)


FORMS = {
    "closed": np.vstack([ARROW, ARROW[:1]]),
    "another start": np.roll(ARROW, 2, axis=0),
    "repeated points": ARROW.repeat([3, 1, 2, 4, 2], axis=0),
    "split edges": np.linspace(ARROW, np.roll(ARROW, -1, axis=0), 9, axis=1).reshape(-1, 2),
    "opencv": ARROW[:, None].astype(np.int32),
    "lists": ARROW.tolist(),
    "tuples": tuple(map(tuple, ARROW)),
    "objects": ARROW.astype(object),
    "frame": pd.DataFrame(ARROW, columns=["x", "y"]),
    "column order": np.asfortranarray(ARROW, dtype=float),
    "reversed strides": ARROW[:, ::-1].astype(float)[:, ::-1],
    "far away": ARROW + 10**9,
    "huge": ARROW * 1e200,
    "tiny": ARROW * 1e-200,
    **{kind: ARROW.astype(kind) for kind in ["u1", "i1", "u2", "u8", "f2", "f4", ">f8", "g"]},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_an_outline_does_not_matter(form):
    assert_allclose(resample([FORMS[form]] * 2), resample([ARROW] * 2), atol=1e-8)


@pytest.mark.parametrize("gap", [0, 1e-14])
def test_a_sample_may_fall_on_the_closing_point(gap):
    rhombi = np.array([[(0, 1), (w, 0), (0, -1), (-w, 0), (gap, 1)] for w in np.linspace(2, 5, 99)])
    assert_allclose(resample(rhombi), resample(rhombi[:, :4]), atol=1e-9)


def test_the_other_direction_gives_the_same_points():
    assert_allclose(resample([ARROW[::-1]])[0], resample([ARROW])[0, -np.arange(64)], atol=1e-9)


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.stack,
        lambda pair: np.stack(pair).astype(np.uint8),
        lambda pair: np.stack(pair)[:, :, None],
        lambda pair: make_object_array(*pair),
        lambda pair: pd.Series(make_object_array(*pair), index=[7, 3]),
        lambda pair: pd.DataFrame({"outline": make_object_array(*pair)}),
    ],
)
def test_the_container_does_not_matter(container):
    pair = [ARROW, ARROW[:, ::-1]]
    assert_array_equal(resample(container(pair)), resample(pair))


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        ([(0, 0), (1, np.nan), (1, 1)], "contains NaN"),
        ([(0, 0), (1, np.inf), (1, 1)], "contains NaN or infinity"),
        ([(0, 0), (1e308, 1e308), (-1e308, 1)], "contains .* overflow"),
        ([(0, 0), (1, None), (1, 1)], "contains NaN"),
        ([(0, 0), (1, 1)], "has too few points"),
        ([], "has too few points"),
        (np.empty((0, 2)), "has too few points"),
        (np.full((9, 2), 0.1), "has zero length"),
        (ARROW[:1, None], r"has too few points: 1.* if len\(c\) >= 3"),
        (ARROW.ravel().tolist(), r"has shape \(10,\).* np.reshape\(polygon, \(-1, 2\)\)"),
        (ARROW.T, r"has shape \(2, 5\)"),
        (np.ones((5, 3)), r"has shape \(5, 3\)"),
        (np.zeros((20, 20), dtype=bool), "has shape .* Trace an image"),
        (None, r"has shape \(\)"),
        ("leaf.png", "is not an .* Trace an image"),
        (ARROW * 1j, "is not an .* real numbers"),
        ([(0, 0), (1,), (1, 1)], "is not an"),
    ],
)
def test_a_bad_outline_is_named_with_its_fault(invalid, cause):
    with pytest.raises(ValueError, match=f"Outline 700 {cause}"):
        resample([ARROW] * 700 + [invalid, ARROW])


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        (ARROW, "single outline in a list"),
        (ARROW.tolist(), "single outline in a list"),
        (ARROW[:, None], "single outline in a list"),
        (np.zeros((20, 20)), "Trace an image"),
        (np.zeros((20, 20, 3), dtype=np.uint8), "got an image"),
        (np.ones((20, 20, 3)), "got an image"),
        ("directory", "read_shapes"),
        (None, "Expected a list"),
        ([], "at least one"),
    ],
)
def test_anything_but_a_list_of_outlines_is_refused(invalid, cause):
    with pytest.raises(ValueError, match=cause):
        resample(invalid)
