"""Install the committed code in clean environments outside the clone, and run it as a newcomer.

The wheel goes in light first, and then gets its extra. The git URL brings the extra at once.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Older pips refuse a file address with no host.
CLONE = Path(__file__).parents[1].as_uri().replace("file://", "git+file://localhost")


def run(label, folder, *words, status=0):
    start = time.perf_counter()
    outside = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(words, cwd=folder, env=outside, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{label} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    lines = (done.stderr if status else done.stdout).splitlines()
    told = [" ".join(line.split()) for line in lines if status or line.startswith(("MOTA", "IDF1"))]
    print(f"| {label} | {time.perf_counter() - start:.1f} | {', '.join(told)} |", flush=True)


def environment(folder):
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    return folder / "env/bin/pip", folder / "env/bin/footfall"


def from_a_wheel(folder):
    pip, footfall = environment(folder)
    run("build a wheel", folder, pip, "wheel", "--no-deps", CLONE)
    (wheel,) = folder.glob("*.whl")
    run("light install", folder, pip, "install", wheel)
    run("`--help`", folder, footfall, "--help")
    run("`demo`, light", folder, footfall, "demo", "-o", "demo", status=1)
    rows = [f"{frame},{frame / 8},{lane}" for frame in range(40) for lane in (0, 3)]
    (folder / "points.csv").write_text("\n".join(["frame,x,y", *rows]))
    for label in ("first `link`, which compiles", "next `link`"):
        run(label, folder, footfall, "link", "points.csv", "--fps=8", "-o", "tracks.csv")
    run("`eval`", folder, footfall, "eval", "tracks.csv", "tracks.csv")
    run("add the extra", folder, pip, "install", f"{wheel}[vision]")
    run("`demo`, from the wheel", folder, footfall, "demo", "-o", "demo")


def from_git(folder):
    pip, footfall = environment(folder)
    run("install from git", folder, pip, "install", f"footfall[vision] @ {CLONE}")
    run("`demo`, from git", folder, footfall, "demo", "-o", "demo")


if __name__ == "__main__":
    print("| step | seconds | says |\n|---|--:|---|")
    for way in (from_a_wheel, from_git):
        with tempfile.TemporaryDirectory() as place:
            way(Path(place))
