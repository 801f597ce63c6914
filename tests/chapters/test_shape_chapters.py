"""The "What to notice" claims of chapters 6 to 11, at every position of each explorer.

The claims about live figures are in tests/live/test_projectors.py and test_mixed_states.py.
"""

from itertools import product

import numpy as np
import pytest

from qlcore.plots.chapters.hit_rates import compute_mean_hit_rate


@pytest.fixture(scope="module")
def histogram_pairs(run_chapter):
    """Map (corners, radius, rotation) to the traced and the exact histogram."""
    chapter = run_chapter("06_image_to_histogram")
    positions = product(*chapter.explorer_axes["draw_polygon"].values())
    return {position: chapter.trace_polygon(*position)[2:] for position in positions}


@pytest.fixture(scope="module")
def histogram_errors(histogram_pairs):
    return {key: abs(traced - exact).sum() / 2 for key, (traced, exact) in histogram_pairs.items()}


def test_corners_shift_the_histogram_to_the_right(histogram_pairs):
    for (corners, radius, rotation), (traced, _) in histogram_pairs.items():
        if corners > 3:
            previous = histogram_pairs[corners - 2, radius, rotation][0]
            assert (traced - previous) @ np.arange(10) > 0
        if radius == 70:
            assert (traced[-2:].sum() > 0.5) == (corners >= 7)


@pytest.mark.parametrize("corners", [3, 5])
def test_rotation_changes_little(histogram_pairs, corners):
    assert (
        abs(histogram_pairs[corners, 70, 0][0] - histogram_pairs[corners, 70, 20][0]).sum() / 2
        < 0.1
    )


def test_error_is_larger_at_a_small_radius(histogram_errors):
    for corners, _, rotation in histogram_errors:
        assert histogram_errors[corners, 10, rotation] > histogram_errors[corners, 70, rotation]


def test_nonagon_has_the_largest_error_at_a_large_radius(histogram_errors):
    for corners, _, rotation in histogram_errors:
        assert histogram_errors[9, 70, rotation] >= histogram_errors[corners, 70, rotation]


@pytest.fixture(scope="module")
def chapter_7(run_chapter):
    return run_chapter("07_class_projectors")


def test_hit_rate_rises_to_100_under_the_papers_protocol(chapter_7):
    for normalization in chapter_7.explorer_axes["draw_protocols"]["normalization"]:
        means = compute_mean_hit_rate(chapter_7.paper[normalization])
        assert (np.diff(means) > 0).all() and means[8] == 100


def test_label_free_matrices_have_dark_columns(chapter_7):
    for k0, normalization in product(*chapter_7.explorer_axes["draw_protocols"].values()):
        matrix = chapter_7.label_free[normalization][k0 - 1]
        assert compute_mean_hit_rate(matrix) < 50
        assert matrix.sum(axis=0).max() > 2  # One label gets over two classes' worth.


@pytest.fixture(scope="module")
def chapter_8(run_chapter):
    return run_chapter("08_fair_test")


def test_random_labels_are_recognized_only_with_leakage(chapter_8):
    for percent in chapter_8.explorer_axes["draw_random_labels"]["percent"]:
        rates = chapter_8.evaluate_random_labels(percent)
        assert compute_mean_hit_rate(rates["paper's protocol"])[8] >= 98
    assert percent == 100
    assert abs(compute_mean_hit_rate(rates["label-free"]) - 12.5).max() < 3


def test_large_subspaces_absorb_whole_rows(chapter_8):
    for bins in chapter_8.explorer_axes["draw_label_free"]["bins"]:
        matrix = chapter_8.hit_rates[bins][8]
        assert compute_mean_hit_rate(matrix) < 50
        assert (matrix - np.diag(matrix.diagonal())).max() > 0.95


def test_quantile_bins_are_better_at_every_k0(chapter_8):
    uniform, quantile = map(compute_mean_hit_rate, chapter_8.hit_rates.values())
    assert uniform[1] < uniform[0] and (np.diff(uniform) <= 0).all()
    assert (quantile > uniform).all() and quantile[:6].min() > 90


@pytest.fixture(scope="module")
def letter_results(run_chapter):
    """Map each letter to its two best classes, its points and their attributions."""
    chapter = run_chapter("10_anything_is_a_mixed_state")
    shapes = dict(zip(chapter.alphabet, chapter.tests["typewriter"], strict=True))
    model = chapter.upright_model
    return {
        letter: ("".join(model.rank([shapes[letter]])[0, :2]), *model.evidence(shapes[letter]))
        for letter in chapter.explorer_axes["draw_letter"]["letter"]
    }


def test_hook_of_g_favors_g_over_q(letter_results):
    ranking, points, attributions = letter_results["g"]
    is_hook = points[:, 1] > points[:, 1].max() - 0.25 * np.ptp(points[:, 1])
    assert ranking == "gq"
    assert attributions[is_hook].mean() > max(attributions[~is_hook].mean(), 0)


def test_only_l_and_i_are_misread_with_small_leads(letter_results):
    leads = {letter: result[2].sum() for letter, result in letter_results.items()}
    assert [result[0][0] for result in letter_results.values()] == [
        "t" if letter in "li" else letter for letter in letter_results
    ]
    assert sorted(leads, key=leads.get)[:2] == ["i", "l"]
    ranking, _, attributions = letter_results["i"]
    assert ranking == "tj" and leads["i"] < min(0.01, 0.2 * abs(attributions).sum())


@pytest.fixture(scope="module")
def chapter_11(run_chapter):
    return run_chapter("11_questions")


def test_join_is_high_for_the_mixture_and_lower_for_the_morph(chapter_11):
    for pair, t in product(*chapter_11.explorer_axes["draw_morph"].values()):
        either = chapter_11.morphs[pair]["either"]
        mixture = (1 - t) * either[0] + t * either[1]
        assert mixture > 0.6
        assert t in (0, 1) or either[t] < mixture


def test_morph_from_triangle_to_square_has_six_corners(chapter_11):
    points = chapter_11.create_morph("triangle", "square", 0.5) @ [1, 1j]
    edges = np.roll(points, -1) - points
    assert np.sum(np.angle(edges / np.roll(edges, 1), deg=True) > 10) == 6


def test_morph_soon_stops_being_a_triangle(chapter_11):
    triangle = chapter_11.morphs["triangle to square"]["triangle"]
    assert (triangle[0.2:] < triangle[0] / 2).all()


def test_negation_helps_in_its_best_case_and_harms_in_its_worst(chapter_11):
    best, worst = (
        chapter_11.count_correct(chapter_11.cases[case])
        for case in chapter_11.explorer_axes["draw_search"]["case"]
    )
    assert best["unchanged"] < 2.5 < best["negation"]
    assert worst["negation"] < worst["unchanged"]
