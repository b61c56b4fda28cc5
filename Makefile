PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/vision
	$(BIN)/footfall demo -o demo

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/vision: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[vision]"
	touch $@

# trackeval asks for an OpenCV build that clashes with the headless one; [dev] has what it imports.
.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[vision,cluster,dev]"
	$(BIN)/pip install --quiet --no-deps "trackeval>=1.3"
	touch $@
