import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import cv2
import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import fractional_matrix_power
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

import qlcore as ql
from qlcore.estimators.distortions import DEGRADATIONS, distort_shape, get_distortions
from qlcore.shapes.matrix_power import EIGENVALUE_FLOOR
from qlcore.shapes.normalization import compute_area_moments, normalize_shape
from qlcore.shapes.point_features import FEATURE_FUNCTIONS
from qlcore.shapes.validation import KEEP_OPTIONS, validate_shapes

TOLERANCE, TOLERANCE_WITH_TIES = 1e-3, 0.2
SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])
ROUNDING = 5e-5  # some FFT libraries round a row by its place in the batch
density = ql.OutlineDensity()


def make_polygon(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(3, 60)
    angles = (np.arange(n) + rng.uniform(0, 0.45, n)) * 2 * np.pi / n
    return (rng.uniform(0.3, 1, n) * [np.cos(angles), np.sin(angles)]).T


def compute_distance(a, b):
    first, second = density.transform([a, b])
    return np.linalg.norm(first - second)


def make_rotation(angle):
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


polygons = st.integers(0, 10**6).map(make_polygon)
traced_outlines = st.sampled_from(ql.datasets.geometric_shapes(10)[0])
poses = st.tuples(
    st.floats(-1e4, 1e4),
    st.integers(-200, 200),
    st.floats(0, 7),
    st.sampled_from([1, -1]),
    st.integers(0, 500),
    st.sampled_from([1, -1]),
)


def apply_pose(shape, pose):
    shift, exponent, angle, mirror, start, direction = pose
    moved = (shape * [1, mirror] @ make_rotation(angle) + [shift, -shift / 3]) * 10.0**exponent
    return np.roll(moved, start, axis=0)[::direction]


@given(polygons, poses)
def test_pose_start_and_direction_do_not_matter(shape, pose):
    assert compute_distance(shape, apply_pose(shape, pose)) < TOLERANCE


@given(traced_outlines, poses)
def test_nor_do_they_for_traced_outlines_whose_pixels_may_tie(shape, pose):
    assert compute_distance(shape, apply_pose(shape, pose)) < TOLERANCE_WITH_TIES / 3


@given(st.sampled_from(ql.datasets.GEOMETRIC_CLASSES).map(ql.datasets.shape_corners), poses)
def test_nor_for_symmetric_shapes(shape, pose):
    assert compute_distance(shape, apply_pose(shape, pose)) < TOLERANCE


@given(polygons, poses)
def test_unlike_points_that_tie_for_farthest_stay_within_their_tolerance(shape, pose):
    z = np.sqrt(np.hypot(*shape.T)) * np.exp(0.5j * (np.arctan2(*shape.T[::-1]) % (2 * np.pi)))
    z[[0, len(z) // 2]] /= np.abs(z[[0, len(z) // 2]])
    half = np.c_[z.real, z.imag]
    tied = np.r_[half, -half]  # its centre is the origin, and four corners lie at distance 1
    assert compute_distance(tied, apply_pose(tied, pose)) < TOLERANCE_WITH_TIES


@given(st.lists(polygons, min_size=2, max_size=25))
def test_the_batch_does_not_matter(shapes):
    assert_allclose(density.transform(shapes)[-1], density.transform(shapes[-1:])[0], atol=ROUNDING)


@pytest.mark.parametrize(
    "form",
    [
        SQUARE.tolist(),
        SQUARE.astype(np.uint8),
        SQUARE.astype(np.float32),
        SQUARE.astype(np.int32)[:, None],
        np.r_[SQUARE, SQUARE[:1]],
        SQUARE.repeat(3, axis=0),
        np.linspace(SQUARE, np.roll(SQUARE, -1, axis=0), 700, axis=1).reshape(-1, 2),
    ],
    ids=["list", "uint8", "float32", "OpenCV", "closed", "repeated", "dense"],
)
def test_every_form_of_an_outline_gives_one_state(form):
    assert compute_distance(SQUARE, form) < TOLERANCE


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-9, 1e-25, 1e-37, 1e-60])
def test_a_vanishingly_short_contour_has_no_effect(scale):
    shape = make_polygon(1) + 2
    assert compute_distance(shape, [shape, scale * SQUARE]) < TOLERANCE


@pytest.mark.parametrize("power", [0.25, 0.5, 1])
def test_rows_overlap_as_powers_of_the_mixture_over_outline_and_mirror_image(power):
    def compute_power(shape):
        phi = np.vstack([density.point_states(s)[1] for s in (shape, (shape * [1, -1])[::-1])])
        assert_allclose(np.linalg.norm(phi, axis=1), 1, atol=1e-5)
        rho, one = phi.T.astype(float) @ phi / len(phi), np.eye(phi.shape[1])
        root = (
            fractional_matrix_power(rho + EIGENVALUE_FLOOR * one, power)
            - EIGENVALUE_FLOOR**power * one
        )
        return root / np.linalg.norm(root)

    a, b = make_polygon(1), make_polygon(2)
    rows = ql.OutlineDensity(power=power).transform([a, b])
    assert_allclose(rows @ rows[0], [1, np.sum(compute_power(a) * compute_power(b))], atol=1e-4)


@pytest.mark.parametrize("view", FEATURE_FUNCTIONS)
def test_a_circle_is_pure_and_a_triangle_is_mixed(view):
    def compute_purity(shape):
        phi = ql.OutlineDensity([view]).point_states(ql.datasets.shape_corners(shape))[1]
        return np.mean((phi @ phi.T) ** 2)

    assert compute_purity(4096) == pytest.approx(1, abs=0.02)
    assert compute_purity("triangle") < 0.9


@pytest.mark.parametrize(
    "shape",
    [[(0, 0), (1, 0), (2, 0)], [(0, 0), (1, 1), (1, 0), (0, 1)], SQUARE * [1, 1e-9]],
    ids=["line", "bow tie", "sliver"],
)
def test_shapes_without_area_still_have_a_state(shape):
    assert np.linalg.norm(density.transform([shape])) == pytest.approx(1)


@pytest.mark.parametrize(
    ("invalid", "cause"), [(SQUARE * np.nan, "contains NaN"), (SQUARE * 0, "has zero length")]
)
def test_a_bad_outline_is_named(invalid, cause):
    with pytest.raises(ValueError, match=f"Outline 600 {cause}"):
        ql.OutlineDensity(["bends"]).transform([SQUARE] * 600 + [invalid])


@pytest.mark.parametrize(
    "invalid",
    [{"views": []}, {"views": "bends"}, {"views": None}, {"power": 0}, {"power": "1"}]
    + [{"keep": keep} for keep in ("colour", ["size", "pose"], True)],
)
def test_bad_parameters_are_named(invalid):
    with pytest.raises(ValueError, match=next(iter(invalid))):
        ql.OutlineDensity(**invalid).fit([SQUARE])


def test_workers_pickling_and_data_frames_keep_the_result():
    shapes = [make_polygon(seed) for seed in range(60)]
    for shape in shapes:
        shape.flags.writeable = False
    rows = density.transform(shapes)
    copy = pickle.loads(pickle.dumps(ql.OutlineDensity(n_jobs=2).fit(shapes)))
    assert_allclose(copy.transform(shapes), rows, atol=ROUNDING)
    frame = clone(density).set_output(transform="pandas").fit_transform(shapes[:2])
    assert_allclose(frame, rows[:2], atol=ROUNDING)


@pytest.mark.parametrize("config", [{"prefer": "processes"}, {"backend": "multiprocessing"}])
def test_joblibs_settings_keep_the_result(config):
    shapes = [make_polygon(seed) for seed in range(50)]
    with joblib.parallel_config(**config):
        rows = ql.OutlineDensity(n_jobs=2).transform(shapes)
    assert_allclose(rows, density.transform(shapes), atol=ROUNDING)


def test_calls_from_four_threads_leave_blas_as_it_was():
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(density.transform, [[SQUARE]] * 12))
        assert threadpool_info() == before


def test_the_blas_thread_count_does_not_change_a_default_descriptor():
    shapes = [make_polygon(seed) for seed in range(50)]
    with threadpool_limits(1):
        expected = density.transform(shapes)
    with threadpool_limits(2):
        assert np.array_equal(density.transform(shapes), expected)


def make_multipart_shape(seed):
    """A polygon with a hole, and a second piece beside it."""
    return [
        make_polygon(seed),
        0.05 * make_polygon(seed + 1),
        0.5 * make_polygon(seed + 2) + [2, 0.3],
    ]


KEEPS = [names for n in range(4) for names in combinations(KEEP_OPTIONS, n)]
multipart_shapes = st.integers(0, 10**6).map(make_multipart_shape)


def restrict_pose(pose, keep):
    """The part of a change of pose that must not show."""
    shift, exponent, angle, mirror, start, direction = pose
    exponent, angle = exponent * ("size" not in keep), angle * ("rotation" not in keep)
    return shift, exponent, angle, 1 if "reflection" in keep else -mirror, start, direction


@given(multipart_shapes, poses, st.sampled_from(KEEPS), st.permutations(range(3)))
def test_what_is_not_kept_is_ignored(shape, pose, keep, order):
    shift, exponent, angle, mirror, start, direction = restrict_pose(pose, keep)
    other = [apply_pose(shape[i], (shift, exponent, angle, 1, start, direction)) for i in order]
    other = [part * [mirror, 1] for part in other]
    other[0] = other[0][::-1]
    first, second = ql.OutlineDensity(keep=keep).transform([shape, other])
    assert np.linalg.norm(first) == pytest.approx(1)
    assert np.linalg.norm(first - second) < TOLERANCE


@pytest.mark.parametrize("keep", KEEPS[1:], ids="+".join)
def test_what_is_kept_shows(keep):
    changes = {
        "size": 1.2 * np.eye(2),
        "rotation": make_rotation(1),
        "reflection": np.diag([-1, 1]),
    }
    shapes = [[part @ changes[name] for part in make_multipart_shape(0)] for name in keep]
    first, *others = ql.OutlineDensity(keep=keep).transform([make_multipart_shape(0), *shapes])
    assert np.linalg.norm(others - first, axis=1).min() > 100 * TOLERANCE


def test_a_ring_is_neither_a_disc_nor_two_discs_and_one_piece_is_an_outline():
    disc = ql.datasets.shape_corners("circle")
    assert compute_distance([disc], disc) < ROUNDING
    assert compute_distance([disc, disc / 2], disc) > 0.3
    assert compute_distance([disc, disc / 2], [disc, disc / 2 + 2]) > 0.3


def test_opencvs_contours_make_one_shape_with_its_holes_run_backwards():
    mask = np.zeros((60, 60), np.uint8)
    mask[5:55, 5:55], mask[15:45, 15:45], mask[25:35, 25:35] = 1, 0, 1
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    z = normalize_shape(*validate_shapes([contours])).contours
    assert np.sign(np.vecdot(z, np.roll(z, -1, axis=1)).imag).tolist() == [1, -1, 1]


@given(st.lists(polygons | multipart_shapes, min_size=2, max_size=9))
def test_outlines_and_whole_shapes_share_a_batch(shapes):
    upright = ql.OutlineDensity(keep=KEEP_OPTIONS)
    assert_allclose(upright.transform(shapes)[-1], upright.transform(shapes[-1:])[0], atol=2e-4)


@pytest.mark.parametrize(
    ("invalid", "cause"),
    [
        ([SQUARE, SQUARE * np.nan], "Outline 1 of shape 1 contains NaN"),
        ([SQUARE[:, None], SQUARE[:1, None]], r"Outline 1 of shape 1 has too few.*len\(c\) >= 3"),
        ([SQUARE[:1, None], SQUARE[:1, None], SQUARE[:, None]], "Outline 0 of shape 1 has too few"),
        (SQUARE.ravel().tolist(), r"Outline 1 has shape \(8,\).*reshape"),
        ([SQUARE.ravel().tolist()], r"reshape\(polygon"),
        ([SQUARE] * 201, "Shape 1 has 201 outlines, and the limit is 200"),
    ],
)
def test_a_bad_part_is_named_with_its_cure(invalid, cause):
    with pytest.raises(ValueError, match=cause):
        density.transform([SQUARE, invalid])


@pytest.mark.parametrize("keep", [(), ("reflection",), ("rotation",), KEEP_OPTIONS], ids="+".join)
def test_distortions_follow_what_is_kept(keep):
    shape, described = make_multipart_shape(3), ql.OutlineDensity(keep=keep)
    shift, exponent, angle, mirror, *order = restrict_pose((5, 1, 2, 1, 7, -1), keep)
    other = [apply_pose(part, (shift, exponent, angle, 1, *order)) * [mirror, 1] for part in shape]
    source, square = described.transform([shape, SQUARE])
    for kind in get_distortions(set(keep)):
        copy, other_copy = described.transform(
            [distort_shape(each, kind, 0.3, set(keep)) for each in (shape, other)]
        )
        assert np.linalg.norm(copy - other_copy) < TOLERANCE
        assert 10 * TOLERANCE < np.linalg.norm(copy - source) < np.linalg.norm(square - source)


def test_simplifying_a_sampled_square_finds_its_corners():
    (corners,) = distort_shape([1.0 * SQUARE], DEGRADATIONS["simplification"], 0.5, set())
    assert len(corners) == 4
    assert compute_distance(corners, SQUARE) < TOLERANCE


def test_the_area_moments_of_a_disc_are_those_of_the_integral():
    moments = compute_area_moments(
        normalize_shape([7 * ql.datasets.shape_corners(4096) + 3])
    ).reshape(2, -1)
    assert_allclose(moments[:, 0], 1, atol=1e-4)
    assert_allclose(moments[:, 1:], 0, atol=1e-4)
