# Every target sets up what it needs inside the checkout: uv in .tools, the packages in .venv.
PYTHON ?= python3
VENV ?= .venv
UV := .tools/bin/uv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: setup test lint lock

setup: $(READY)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.9"

# Installing from an export leaves uv.lock as it is committed.
$(READY): uv.lock | $(UV)
	@if [ -e .git ]; then git config filter.address-free.clean "$(PYTHON) .ci/strip_lock.py"; fi
	$(UV) venv --quiet --allow-existing --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" $(VENV)
	$(UV) export --quiet --frozen --no-hashes --python $(BIN)/python --output-file $(VENV)/requirements.txt
	$(UV) pip sync --quiet --python $(BIN)/python $(VENV)/requirements.txt
	@touch $@

test: $(READY)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run this after changing a dependency.
lock: | $(UV)
	$(UV) lock --quiet
	$(PYTHON) .ci/strip_lock.py < uv.lock > .tools/uv.lock
	mv .tools/uv.lock uv.lock
