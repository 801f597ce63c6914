"""``qlcore train`` and ``qlcore predict``, from files to files."""

import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image, ImageColor

import qlcore as ql
from qlcore import cli, recipes
from qlcore.live.colors import PALETTE
from qlcore.recipes import prediction


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(recipes.example_table(), "wines.csv")
    shutil.copy(recipes.example_table(new=True), "new.csv")


@pytest.fixture
def run_cli(capsys):
    """Return a function that runs a command line, checks its status, and returns its output."""

    def run_command(command_line, is_error=False):
        try:
            status = cli.main(command_line.split())
        except SystemExit as system_exit:
            status = system_exit.code
        output = capsys.readouterr()
        assert bool(status) == is_error, output.err
        return output.err if is_error else output.out

    return run_command


def list_files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_scans_become_a_row_and_a_number_for_each_object(run_cli, write_classes, write_image):
    write_classes(3, 6, labels=("=three", "five"))
    write_image(Path("new/=tray.png"), [3, 5, 11])
    Path("new/broken.jpg").write_text("no image")
    assert "balanced accuracy: 100.0 %" in run_cli("train training --output model --objects all")
    assert "4 rows" in run_cli("predict model new --output out/rows.csv --overlays out/overlays")
    rows = pd.read_csv("out/rows.csv").sort_values("x")
    assert [*rows] == ["file", "object_index", "x", "y", "predicted_label", "confidence", "warning"]
    assert rows["file"].tolist() == ["'=tray.png"] * 3 + ["broken.jpg"]
    assert rows["predicted_label"].fillna("").tolist() == ["'=three", "five", "", ""]
    assert rows["confidence"].isna().tolist() == [False, False, True, True]
    assert "rejected" in rows["warning"].iloc[2] and "damaged" in rows["warning"].iloc[3]
    np.testing.assert_allclose(rows["x"][:3], [40, 120, 200], atol=3)

    assert [path.name for path in Path("out/overlays").iterdir()] == ["=tray.png.png"]
    tiles = np.split(np.asarray(Image.open("out/overlays/=tray.png.png"))[:333, :999], 3, axis=1)
    has_color = [
        [(tile == ImageColor.getrgb(c)).all(2).any() for c in PALETTE[:2]] for tile in tiles
    ]
    assert has_color == [[True, False], [False, True], [False, False]]

    run_cli("predict model new/=tray.png --output rows.xlsx --objects largest")
    [row] = openpyxl.load_workbook("rows.xlsx").active.iter_rows(min_row=2)
    assert (row[0].value, row[0].data_type) == ("=tray.png", "s")
    assert "(use --objects all)" in row[-1].value


def test_one_scan_for_each_class_gives_a_model_but_no_score(run_cli, write_classes):
    write_classes(1, 4)
    assert "No score" in run_cli("train training --output model --objects all")
    run_cli("predict model training --output rows.csv")
    rows = pd.read_csv("rows.csv")
    assert rows["predicted_label"].tolist() == ["five"] * 4 + ["three"] * 4
    assert rows["confidence"].isna().all()


def test_workers_write_the_same_file(run_cli, write_classes, monkeypatch):
    write_classes()
    monkeypatch.setattr("qlcore.images.directories.MAX_BATCH_FILE_COUNT", 3)
    run_cli("train training --output model --group [0-9] --keep size --whole --threshold 0.5")
    for job_count in (1, 2):
        run_cli(f"predict model training --output {job_count}.csv --jobs {job_count}")
    assert Path("1.csv").read_text() == Path("2.csv").read_text()
    assert len(pd.read_csv("1.csv")) == 10


def test_table_predictions_keep_identifiers_and_warn_by_row(run_cli):
    assert "balanced accuracy: 9" in run_cli("train wines.csv --target cultivar --output model")
    Path("new.csv").write_text(Path("new.csv").read_text().replace("14,1;", "141;"))
    run_cli("predict model new.csv --output rows.csv")
    rows = pd.read_csv("rows.csv", keep_default_na=False)
    assert [*rows] == ["row", "bottle", "predicted_label", "confidence", "warning"]
    assert rows["bottle"].tolist() == [111, 184, 261]
    assert rows["predicted_label"].tolist()[1:] == ["B", "C"]
    assert ["alcohol" in warning for warning in rows["warning"]] == [True, False, False]


def test_batches_of_a_table_give_the_same_file(run_cli, monkeypatch):
    run_cli("train wines.csv --output model")
    run_cli("predict model wines.csv --output whole.csv")
    monkeypatch.setattr(prediction, "BATCH_ROW_COUNT", 50)
    run_cli("predict model wines.csv --output batches.csv --jobs 2")
    assert Path("batches.csv").read_text() == Path("whole.csv").read_text()


def test_stored_schema_reads_a_file_in_another_convention(run_cli):
    rng = np.random.default_rng(0)
    labels = rng.choice(["a", "b"], 60)
    training = pd.DataFrame(
        {
            "mass": [f"{mass:.1f} kg" for mass in rng.normal(5, 1, 60)],
            "sex": np.where((labels == "a") ^ (rng.random(60) < 0.2), "male", "female"),
            "height": np.where(np.arange(60) % 10, rng.normal(50, 5, 60).round(1), -999),
            "area_code": rng.choice(["007", "012"], 60),
        }
    )
    training.assign(label=labels).to_excel("birds.xlsx", sheet_name="2024", engine="xlsxwriter")
    run_cli("train birds.xlsx --sheet 2024 --gaps -999 --output model")
    training.to_csv("same.csv", index=False)
    other = training.assign(sex=training["sex"].str.title(), confidence="high")
    other["Area Code"] = other.pop("area_code").astype(int)
    other["height"] = other["height"].replace(-999, np.nan)
    other.to_excel("other.xlsx", index=False, engine="xlsxwriter")
    run_cli("predict model same.csv --output expected.csv")
    run_cli("predict model other.xlsx --output actual.csv")
    expected, actual = pd.read_csv("expected.csv"), pd.read_csv("actual.csv")
    assert set(actual.pop("input confidence")) == {"high"}
    pd.testing.assert_frame_equal(actual, expected)
    assert actual["warning"].isna().all() and actual["predicted_label"].nunique() == 2

    training.assign(mass="5000 g").to_csv("grams.csv", index=False)
    assert "the unit was 'kg'" in run_cli("predict model grams.csv --output a.csv", is_error=True)
    training.assign(height="tall").to_csv("words.csv", index=False)
    assert "set --gaps 'tall' if" in run_cli(
        "predict model words.csv --output a.csv", is_error=True
    )
    training.assign(height="").to_csv("empty.csv", index=False)
    assert "No row has a value for 'height'" in run_cli("predict model empty.csv --output a.csv")


def test_rows_of_one_patient_stay_in_one_fold(run_cli):
    rng, patients = np.random.default_rng(0), np.repeat(range(16), 12)
    noise = rng.normal(size=(16, 2))[patients] + rng.normal(0, 0.01, (len(patients), 2))
    visits = pd.DataFrame(noise, columns=["a", "b"]).assign(label=patients % 2)
    visits.assign(**{"Patient ID": patients}).to_csv("visits.csv", index=False)
    assert "Groups in 'Patient ID': 16" in run_cli("train visits.csv --output model")
    folds = recipes.load_model("model").held_out_["fold"].sort_index()
    assert folds.groupby(patients).nunique().max() == 1


def test_estimators_stored_without_cross_validation_predict_too(run_cli, write_classes):
    shapes, table = ql.read_shapes(write_classes()), ql.read_table("wines.csv")
    joblib.dump(ql.ShapeClassifier(distortion=0).fit(shapes.outlines, shapes.labels), "shapes")
    pipeline = recipes.make_table_pipeline(ql.ObservableClassifier()).fit(table.X, table.y)
    run_cli(f"predict {recipes.save('table', pipeline).name} new.csv --output wines.xlsx")
    run_cli("predict shapes training --output shapes.csv")
    assert pd.read_csv("shapes.csv")["predicted_label"].tolist() == shapes.labels.tolist()
    assert pd.read_excel("wines.xlsx", engine="openpyxl")["predicted_label"].tolist() == [*"ABC"]


def test_each_error_is_one_line_and_changes_no_file(run_cli, write_classes):
    write_classes(2)
    run_cli("train training --output shapes --false-rejection 0")
    run_cli("train wines.csv --output table")
    run_cli("predict shapes training --output done.csv --overlays overlays")
    joblib.dump(Path("path"), "forbidden")
    joblib.dump(ql.ShapeClassifier(), "unfitted")
    before = list_files()
    for command_line, expected in [
        ("", "required"),
        ("train training", "--output"),
        ("train missing --output m", "'missing' does not exist"),
        ("train training --output shapes", "not overwritten"),
        ("train training --output wines.csv/m", "is a file"),
        ("train training --output m --target a", "--target applies only to a table"),
        ("train training --output m --group (", "regular expression"),
        ("train training --output m --threshold 51", "from 0 to below 1"),
        ("train training --output m --jobs 0", "positive integer"),
        ("train training/five --output m", "two classes"),
        ("train training/five/0.png --output m", "is one image"),
        ("train wines.csv --output m --target colour", "colour"),
        ("train wines.csv --output m --target alcohol", "Set --target to the column"),
        ("train wines.csv --output m --drop cultivar", "in --drop or --group. Set --target."),
        ("train wines.csv --output m --objects all", "--objects applies only to images"),
        ("predict shapes training --output rows.txt", ".csv or .xlsx"),
        ("predict shapes training --output done.csv", "not overwritten"),
        ("predict shapes training --output a/b.csv --overlays overlays", "not overwritten"),
        ("predict shapes new.csv --output a.csv", "trained on shapes"),
        ("predict table training --output a.csv --overlays new", "trained on a table"),
        ("predict forbidden training --output a.xlsx", "not on the allow-list"),
        ("predict unfitted training --output a.csv", "expected a fitted classifier"),
        ("predict wines.csv new.csv --output a.csv", "not a readable model"),
    ]:
        [line] = run_cli(command_line, is_error=True).splitlines()
        assert expected in line, command_line
        assert list_files() == before, command_line


def test_interruption_leaves_no_output(run_cli, write_classes, monkeypatch):
    def predict_and_interrupt(self, paths):
        predict_batch(self, paths)
        raise KeyboardInterrupt

    write_classes(2)
    run_cli("train training --output model --false-rejection 0")
    before, predict_batch = list_files(), prediction.ImagePredictor.predict_batch
    monkeypatch.setattr(prediction.ImagePredictor, "predict_batch", predict_and_interrupt)
    run_cli("predict model training --output rows.csv --overlays overlays", is_error=True)
    assert list_files() == before


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["-m", "qlcore", "train", "--help"], ["sklearn", "pandas", "cv2"]),
        (["-c", "import qlcore.cli, qlcore.recipes.prediction"], ["sklearn", "pandas"]),
    ],
)
def test_start_up_imports_no_large_library(arguments, unused):
    command, root = [sys.executable, "-X", "importtime", *arguments], Path(ql.__file__).parents[1]
    log = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stderr
    modules = {line.split()[-1] for line in log.splitlines()}
    assert "qlcore.cli" in modules and not modules & set(unused)
