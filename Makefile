# The tests need the Python of .python-version. The demo runs on that or any later one.
PYTHON ?= $(shell command -v python$(shell cat .python-version) || echo python3)
LATEST ?= python3.15
BIN := .venv/bin

.PHONY: demo test lint latest

demo: .venv/vision
	$(BIN)/footfall demo -o demo

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

# A quick run of the product and its extras on the latest Python, which users have.
latest:
	$(LATEST) -m venv .venv-latest
	.venv-latest/bin/pip install --quiet ".[vision,cluster]"
	.venv-latest/bin/python .ci/smoke.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# On Linux, PyPI's torch brings gigabytes of CUDA libraries. With no GPU, PyTorch's own CPU build
# is tried first.
.venv/vision: pyproject.toml | $(BIN)/pip
	@command -v nvidia-smi >/dev/null || $(BIN)/pip install --quiet --retries 0 --timeout 10 \
		--index-url https://download.pytorch.org/whl/cpu torch torchvision 2>/dev/null || true
	$(BIN)/pip install --quiet --editable ".[vision]"
	touch $@

# trackeval asks for an OpenCV build that clashes with the headless one; [dev] has what it imports.
.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[vision,cluster,dev]"
	$(BIN)/pip install --quiet --no-deps "trackeval>=1.3"
	touch $@

node_modules: package.json
	npm install --silent --no-package-lock
	touch $@
