# Each target installs what it needs. The machine needs only Python 3.11+, make and git.
PYTHON ?= python3
NOTES ?= docs
Q ?= How do I connect Claude Code?

BIN := .venv/bin
UV := $(BIN)/uv
# One worker more than CI has cores, since the cloud tests spend much of their time waiting.
PYTEST := $(BIN)/pytest -p no:schemathesis -p no:typeguard -n 3 --dist loadfile --no-loadscope-reorder

# Many images set this, and then each of the tests' processes compiles the whole package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test services quick lint lock deploy smoke local-cloud

# Through the environment, unexpanded, so that a question stays text whatever it holds.
demo: export DEMO_NOTES := $(value NOTES)
demo: export DEMO_QUESTION := $(value Q)
unexport NOTES Q
demo: .venv/installed
	@$(BIN)/fleetbrain search --in "$$DEMO_NOTES" --limit 3 -- "$$DEMO_QUESTION"

# mypy keeps one core busy, and the services install on the other.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory -j 2 lint services
	$(PYTEST)

# If this fails, the tests that need a service say why.
services: .venv/installed-dev
	@$(BIN)/python -m tests.stack.install > /dev/null || true

quick: lint
	$(PYTEST) -m "not slow"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

deploy: .venv/installed-deploy
	@$(BIN)/python -m infra.deploy

smoke: .venv/installed
	@$(BIN)/python -m infra.smoke

local-cloud: .venv/installed-dev
	@$(BIN)/python -m tests.stack.local_cloud

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev --output-file requirements.lock

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv

.venv/installed: pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --python .venv --compile-bytecode --constraint requirements.lock --editable .
	@touch $@

.venv/installed-deploy: pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --python .venv --constraint requirements.lock --editable ".[aws,deploy]"
	@touch $@

.venv/installed-dev: pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --python .venv --requirement requirements.lock --editable .
	@touch $@ .venv/installed
