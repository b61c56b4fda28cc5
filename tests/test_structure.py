"""The shape of the package: which way imports go, and what an install holds and loads."""

import ast
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from testbed.boxed import square

import footfall.cli
from footfall.io.tracks import read_positions
from footfall.scene import load_scene
from footfall.simulation.detector import report_boxes

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/footfall"
LAYERS = """
    errors geometry core solver metrics io video scene simulation compute linking detectors fusion
    calibration health flownet runtime analysis viz service convert jobs cli __main__ __init__
""".split()  # noqa: SIM905


def imported(path):
    """Yield every module that a file imports, be it late or only for its types."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_go_one_way_and_torch_stays_with_the_networks():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported(path):
            top, part, *_ = f"{name}.".split(".")
            if top == "footfall" and part:
                assert LAYERS.index(part) <= LAYERS.index(own), f"{path} imports {name}"
            assert top != "torch" or own in ("compute", "detectors", "flownet"), path


def run_without(modules, *words):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules!r})); "
    code += "import footfall.cli; footfall.cli.main()"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, words)], capture_output=True, text=True
    )


def test_help_loads_nothing_heavy():
    result = run_without(["numpy", "polars", "numba", "cv2", "torch", "pydantic"], "--help")
    assert result.returncode == 0
    assert "track" in result.stdout


def test_the_light_install_does_all_but_read_pixels(site, tmp_path):
    extras = [
        "torch",
        "openvino",
        "huggingface_hub",
        "transformers",
        "distributed",
        "pandas",
        "PIL",
    ]
    scene, out = square(tmp_path, seconds=5), tmp_path / "out"
    for words in (
        ("track", scene, "-o", out),
        ("eval", out / "tracks.csv", tmp_path / "truth.csv"),
        ("link", tmp_path / "0.csv", "--fps", 8, "-o", out / "linked.txt"),
    ):
        assert run_without(extras, *words).returncode == 0
    assert 'pip install ".[vision]"' in run_without(extras, "track", site, "-o", out).stderr
    assert (
        'pip install ".[cluster]"'
        in run_without(extras, "track", scene, "-o", out, "--workers=2").stderr
    )


def test_tracking_with_a_model_needs_no_torch(site, model, tmp_path):
    absent = ["torch", "transformers", "huggingface_hub", "PIL", "pandas"]
    assert run_without(absent, "track", site, "--model", model, "-o", tmp_path).returncode == 0
    assert footfall.evaluate(tmp_path / "tracks.csv", site.with_name("truth.csv")).idf1 > 60
    refusal = run_without(["openvino"], "track", site, "--model", model, "-o", tmp_path)
    assert 'pip install ".[edge]"' in refusal.stderr


def test_an_install_and_a_home_that_cannot_be_written(tmp_path):
    """Files stand where the caches' folders would go, which stops even the superuser."""
    copy = shutil.copytree(PACKAGE, tmp_path / "footfall", ignore=shutil.ignore_patterns("__pyc*"))
    for module in list(copy.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    nowhere = str(copy / "__pycache__")
    places = {"PYTHONPATH": str(tmp_path), "HOME": nowhere, "XDG_CACHE_HOME": nowhere}
    code = """
import footfall.jobs.track, footfall.fusion.fuse, footfall.solver as solver
print(solver.__file__, solver.solve([-5, -5], [1, 1], [1, 1], [0], [1], [1]).cost)
"""
    said = subprocess.check_output([sys.executable, "-c", code], env=places, text=True)
    assert said.startswith(str(copy))
    assert float(said.split()[-1]) == -7


def test_the_wheel_holds_every_file(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.iterdir())) as wheel:
        packed = set(wheel.namelist())
    files = [path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts]
    assert {path.relative_to(PACKAGE.parent).as_posix() for path in files} <= packed


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_in_the_manual_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_commands_and_code_of_the_readme(site, model, tmp_path, monkeypatch):
    """On simulated footage, with ready calibrations, a ready model and a table for the clicks."""
    monkeypatch.chdir(tmp_path)
    sources = dict(zip(("door", "hall"), load_scene(site).sources, strict=False))
    spots = np.array([(1, 1), (5, 1), (5, 4), (1, 4), (3, 2), (2, 3.5), (4.5, 2.5), (3, 0.7)])
    for name, source in sources.items():
        shutil.copy(source.footage.files[0], f"{name}.mp4")
        shutil.copy(source.files[0], f"{name}.json")
        rows = np.hstack([source.camera.project(spots)[0], spots])
        np.savetxt(f"{name}.csv", rows, "%.2f", ",", header="u,v,x,y", comments="")
    crowd = read_positions(site.with_name("truth.csv"))[0]
    boxes = report_boxes(source.camera, crowd, np.full(99, 1.7), np.random.default_rng(0))
    boxes.write_csv("detections.csv")
    monkeypatch.setattr("footfall.jobs.train.train", lambda _, path, **__: shutil.copy(model, path))
    monkeypatch.setattr("footfall.jobs.edit.serve", lambda *_: None)

    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    lines = [line for kind, text in blocks if kind == "sh" for line in text.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("footfall ")]
    assert len(commands) >= 5
    for words in commands:
        more = {"calibrate": ["--points", f"{words[-1]}.csv"], "check": ["--no-detect"]}
        monkeypatch.setattr(sys, "argv", words + more.get(words[1], []))
        with pytest.raises(SystemExit, match=r"^0$"):
            footfall.cli.main()
    first = {"door": np.array([[100.0, 40, 20, 60]])}
    names = {"footage": [(0.0, first), (0.125, first)], "detector": lambda boxes: boxes}
    for code in (text for kind, text in blocks if kind == "python"):
        exec(code, names)
    assert names["tracker"].until > 0.125
    assert len(names["tracks"]) > 100
