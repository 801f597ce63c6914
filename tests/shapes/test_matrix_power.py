import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ortho_group

from qlcore.shapes.matrix_power import EIGENVALUE_FLOOR, raise_matrices_to_power

powers = st.floats(0.01, 1)


def compute_expected_powers(eigenvalues, power):
    return (eigenvalues + EIGENVALUE_FLOOR) ** power - EIGENVALUE_FLOOR**power


@given(powers)
def test_every_eigenvalue_from_zero_to_one_is_raised_to_the_power(power):
    eigenvalues = np.r_[0, np.geomspace(1e-12, 1, 997), np.linspace(0, 1, 101)]
    actual = raise_matrices_to_power(eigenvalues[:, None, None], power).ravel()
    assert_allclose(actual, compute_expected_powers(eigenvalues, power), rtol=0, atol=2e-5)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 2e-5), (np.float32, 1e-4)])
@given(powers, st.integers(2, 90), st.integers(1, 90), st.integers(0, 10**6))
def test_a_density_operator_of_any_rank_keeps_its_eigenvectors(
    dtype, tolerance, power, size, rank, seed
):
    rng = np.random.default_rng(seed)
    eigenvalues = 10 ** rng.uniform(-8, 0, size) * (np.arange(size) < rank)
    eigenvalues /= eigenvalues.sum()
    axes = ortho_group.rvs(size, random_state=rng)
    rho = (axes * eigenvalues @ axes.T).astype(dtype)
    [actual] = raise_matrices_to_power(rho[None], power)
    assert actual.dtype == dtype
    expected = axes * compute_expected_powers(eigenvalues, power) @ axes.T
    assert_allclose(actual, expected, rtol=0, atol=tolerance)
