# Every target sets up what it needs inside the checkout: uv in .tools, the packages in .venv.
PYTHON ?= python3
VENV ?= .venv
UV := .tools/bin/uv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PEERS := .venv-peers
DOCS := .venv-docs
AGENTS := .tools/agents
# Only the plugins that we use: pytest would recompile every package that offers one, in each worker.
PLUGINS := --disable-plugin-autoload -p xdist -p hypothesispytest
PARALLEL := $(PLUGINS) --numprocesses auto --maxprocesses 4 --dist worksteal
BENCH ?= planning search natural_plan optima beliefs tracking proofs filings agent finding storage years hook

# The public data sets are not part of the repository; what needs them is skipped without.
SHARED_DATA ?= $(abspath $(wildcard ../shared/data))
export SHARED_DATA

.PHONY: demo test lint docs installs agents bench setup lock

demo: $(READY)
	@$(BIN)/python examples/sick_call.py .demo
	@echo
	@$(BIN)/python examples/natural_plan/demo.py
	@echo
	@$(BIN)/python examples/self_repairing_report.py

# The tests start hundreds of processes, which PYTHONDONTWRITEBYTECODE would each make compile the packages.
test: $(READY)
	@$(BIN)/python -m compileall -q packages/*/src
	$(BIN)/python -m pytest -q $(PARALLEL) $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Fails on a broken link. The site is then in .site/.
docs: $(DOCS)/.ready
	PATH="$(abspath $(DOCS))/bin:$$PATH" NO_MKDOCS_2_WARNING=1 mkdocs build --config-file docs/site/mkdocs.yml

installs: $(READY)
	$(BIN)/python -m pytest -q $(PARALLEL) -m installs tests/integration/test_installs.py $(ARGS)

# The guard against the real coding agents, with no network. It needs npm, root, unshare and iproute2.
agents: $(READY) $(AGENTS)/.ready
	$(BIN)/python tests/benchmarks/real_agents.py --solvi $(BIN)/solvi --bin $(AGENTS)/node_modules/.bin $(ARGS)

bench: $(READY) $(PEERS)/.ready
	@for name in $(BENCH); do \
		printf '\n## %s\n\n' $$name; \
		PEER_PYTHON=$(abspath $(PEERS))/bin/python $(BIN)/python tests/benchmarks/bench_$$name.py || exit 1; \
	done

setup: $(READY)

# Run this after changing a dependency.
lock: | $(UV)
	$(UV) lock --quiet
	$(PYTHON) .ci/strip_lock.py < uv.lock > .tools/uv.lock
	mv .tools/uv.lock uv.lock

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.13"

NEW_VENV = $(UV) venv --quiet --allow-existing --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"

# Installing from an export leaves uv.lock as it is committed.
$(READY): uv.lock | $(UV)
	@echo "Setting up $(VENV)"
	@if [ -e .git ]; then git config filter.address-free.clean "python3 .ci/strip_lock.py" || true; fi
	@$(NEW_VENV) $(VENV)
	@$(UV) export --quiet --frozen --no-hashes --python $(BIN)/python --output-file $(VENV)/requirements.txt
	@$(UV) pip sync --quiet --compile-bytecode --python $(BIN)/python $(VENV)/requirements.txt
	@touch $@

$(DOCS)/.ready: uv.lock | $(UV)
	@$(NEW_VENV) $(DOCS)
	@$(UV) export --quiet --frozen --no-hashes --only-group docs --python $(DOCS)/bin/python --output-file $(DOCS)/requirements.txt
	@$(UV) pip sync --quiet --python $(DOCS)/bin/python $(DOCS)/requirements.txt
	@touch $@

# Other people's packages of the same names, and OR-Tools: timed as black boxes, in a place of their own.
$(PEERS)/.ready: | $(UV)
	@$(NEW_VENV) $(PEERS)
	$(UV) pip install --quiet --no-config --no-sources --compile-bytecode --python $(PEERS)/bin/python \
		solvi==1.3.0 corollary==0.1.0a4 ortools
	@touch $@

# The agents' latest releases. Delete the folder to get newer ones.
$(AGENTS)/.ready:
	@mkdir -p $(AGENTS)
	@echo '{"private": true, "allowScripts": {"@anthropic-ai/claude-code": true, "node": true}}' > $(AGENTS)/package.json
	npm install --prefix $(AGENTS) --silent --no-audit --no-fund node@26 @anthropic-ai/claude-code @openai/codex @google/gemini-cli
	@touch $@
