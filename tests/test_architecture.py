"""Imports run one way, the core needs only NumPy, and every import is a declared dependency."""

import ast
import graphlib
import json
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import qlcore as ql
from qlcore import cli

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "qlcore"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CORE_LAYERS = ["logic", "states", "shapes", "live"]
LAYERS = [*CORE_LAYERS, "estimators", "images", "tables", "datasets", "evaluation"]
LAYERS += ["recipes", "plots"]
# Any layer may import these.
SHARED_MODULES = ["_lazy", "_legacy", "allocator", "formatting", "parallel"]
JUPYTER_BRIDGE = PACKAGE / "live" / "jupyter.py"  # The core's only file that needs more than NumPy.
BOOK_ONLY_PATHS = [JUPYTER_BRIDGE, *(PACKAGE / "plots").rglob("*.py")]
LIBRARY_PATHS = sorted(set(PACKAGE.rglob("*.py")) - set(BOOK_ONLY_PATHS))

# It precedes a program, and makes the import of every other third-party package fail.
IMPORT_BLOCKER = """
import sys

class Blocker:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in {blocked!r}:
            raise ModuleNotFoundError(f"{{name}} is blocked", name=name)

sys.meta_path.insert(0, Blocker())
"""
CORE_PROGRAM = """
import numpy as np
import qlcore as ql
from qlcore.live.figures.triangles import create_triangle_figure
from qlcore.shapes.d1_histogram import compute_center_distances
from qlcore.shapes.validation import validate_outlines

assert ql.counterexample(ql.laws.distributive, ql.subspace_lattice(2, 2)) is not None
assert np.isclose(ql.Subspace.span([[1, 0]]).probability([1, 1]), 0.5)
assert np.isclose(ql.purity(ql.quantum_centroid(ql.density_pattern([[1, 0], [-1, 0]]))), 0.5)
square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
assert np.allclose(compute_center_distances(validate_outlines([square], (2,)))[0], 0.5**0.5)
assert ql.compute_procrustes_distance(ql.compute_mean_shape([square, 3 * square]), square) < 1e-6
assert "<svg" in create_triangle_figure().format_svg()
"""


def list_imports(path):
    """Return the dotted names that a module or a notebook imports."""
    source = path.read_text(encoding="utf-8")
    if path.suffix == ".ipynb":
        cells = [cell for cell in json.loads(source)["cells"] if cell["cell_type"] == "code"]
        source = "\n".join("".join(cell["source"]) for cell in cells)
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def list_third_party_packages(paths):
    packages = {name.partition(".")[0] for path in paths for name in list_imports(path)}
    local_modules = {path.stem for path in ROOT.glob("book/*.py")}
    return packages - {*sys.stdlib_module_names, *local_modules, "qlcore", "benchmarks", "book"}


def normalize_requirement(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def list_imported_distributions(paths):
    distributions = packages_distributions()
    return {normalize_requirement(distributions[p][0]) for p in list_third_party_packages(paths)}


def list_declared_distributions(*extras):
    groups = [PROJECT["dependencies"], *(PROJECT["optional-dependencies"][x] for x in extras)]
    return {normalize_requirement(requirement) for group in groups for requirement in group}


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def run_with_blocked_packages(program, blocked):
    program = IMPORT_BLOCKER.format(blocked=set(blocked)) + program
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_the_packages_are_the_layers():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_earlier_layers(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], *SHARED_MODULES}
    violations = [
        (path.name, name)
        for path in (PACKAGE / layer).rglob("*.py")
        for name in list_imports(path)
        if re.match(r"qlcore\b", name) and name.partition(".")[2].partition(".")[0] not in allowed
    ]
    assert violations == []


def test_the_import_graph_has_no_cycle():
    paths = {get_module_name(path): path for path in PACKAGE.rglob("*.py")}
    graph = {
        module: {name if name in paths else name.rpartition(".")[0] for name in list_imports(path)}
        for module, path in paths.items()
    }
    assert "qlcore.logic.born" in graph["qlcore.states.measurements"]
    graphlib.TopologicalSorter(graph).prepare()


def test_the_core_works_with_only_numpy():
    paths = {path for layer in CORE_LAYERS for path in (PACKAGE / layer).rglob("*.py")}
    paths.remove(JUPYTER_BRIDGE)
    assert list_third_party_packages(paths) == {"numpy"}

    blocked = packages_distributions().keys() - {"numpy", "qlcore", *sys.stdlib_module_names}
    imports = "".join(f"import {get_module_name(path)}\n" for path in sorted(paths))
    result = run_with_blocked_packages(imports + CORE_PROGRAM, blocked)
    assert result.returncode == 0, result.stderr
    result = run_with_blocked_packages("from qlcore import ShapeClassifier", blocked)
    assert "is blocked" in result.stderr


def test_every_public_name_loads_without_the_book_extra():
    blocked = list_third_party_packages(BOOK_ONLY_PATHS) - list_third_party_packages(LIBRARY_PATHS)
    assert {"matplotlib", "IPython", "anywidget"} <= blocked
    packages = ["qlcore", *(f"qlcore.{layer}" for layer in LAYERS if layer != "plots")]
    program = "".join(f"from {package} import *\n" for package in packages) + "ShapeClassifier"
    result = run_with_blocked_packages(program, blocked)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("stub", sorted(PACKAGE.glob("*/__init__.pyi")), ids=get_module_name)
def test_no_module_shadows_a_lazy_name(stub):
    modules = {path.stem for path in stub.parent.glob("*.py")}
    assert not modules & set(import_module(get_module_name(stub)).__all__)


def test_the_dependencies_are_exactly_what_the_library_imports():
    assert list_imported_distributions(LIBRARY_PATHS) == list_declared_distributions()


def test_the_extras_declare_what_the_book_and_the_tests_import():
    book_paths = [*BOOK_ONLY_PATHS, *ROOT.glob("book/*.py"), *ROOT.glob("*/*.ipynb")]
    optional = {"ktch"}  # A guide imports it for TPS files only, and says to install it.
    assert list_imported_distributions(book_paths) - optional <= list_declared_distributions("book")
    paths = {*ROOT.glob("tests/**/*.py"), *ROOT.glob("benchmarks/**/*.py"), *ROOT.glob("*.py")}
    paths.remove(ROOT / "benchmarks" / "dinov2.py")  # Its docstring names what to install.
    packages = list_third_party_packages(paths) - {"tests", "marionette_driver"}  # Linux only.
    distributions = packages_distributions()
    imported = {normalize_requirement(distributions[package][0]) for package in packages}
    assert imported <= list_declared_distributions("book", "test", "dev")


def test_no_private_name_of_another_package_is_imported():
    patterns = ["qlcore/**/*.py", "benchmarks/**/*.py", "tests/**/*.py", "*/*.ipynb"]
    names = {name for p in patterns for path in ROOT.glob(p) for name in list_imports(path)}
    assert [name for name in names if re.match(r"(?!qlcore\b).*\._[a-z]", name)] == []


def test_the_contributors_page_names_only_files_that_exist():
    page = (ROOT / "book" / "contributing.md").read_text(encoding="utf-8")
    page = page.partition("## The public data")[0]  # Its files are not in the repository.
    names = re.findall(r"`([\w./-]+\.(?:pyi?|md|js|toml|txt|yml|ipynb)|\.ci/[\w-]+)`", page)
    assert len(names) > 5
    directories = (ROOT, PACKAGE, ROOT / "book")
    assert [name for name in names if not any((d / name).is_file() for d in directories)] == []


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "book" / "api.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"^\.\. auto\w+:: qlcore\.(?:\w+\.)*(\w+)", page, re.MULTILINE))
    assert {*ql.__all__, *ql.recipes.__all__} - documented - set(LAYERS) == set()


@pytest.mark.parametrize("command", ["train", "predict"])
def test_the_api_page_has_the_current_help_of_each_command(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    page = (ROOT / "book" / "api.md").read_text(encoding="utf-8")
    documented = re.search(rf"```text\n(usage: qlcore {command}.*?)```", page, re.DOTALL)[1]
    # Python versions differ in the layout of the help, but not in its words.
    assert set(documented.split()) == set(capsys.readouterr().out.split())
