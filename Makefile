PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint eval docs lab break lab-install cases

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q sreagent
	touch $@

# The scratch home stays, so that the report and the next commands on the screen still work.
demo: $(INSTALLED)
	@export SREAGENT_HOME="$${SREAGENT_HOME:-$$(mktemp -d "$${TMPDIR:-/tmp}/sreagent-demo.XXXXXX")}"; \
	$(BIN)/sreagent demo </dev/null && \
	printf '\nTo go on with this incident: . $(BIN)/activate; export SREAGENT_HOME=%s\n' "$$SREAGENT_HOME"

# One worker more than the cores that CI has, since the lab's tests mostly wait.
test: $(INSTALLED)
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

eval: $(INSTALLED)
	@export SREAGENT_HOME="$$(mktemp -d)"; trap 'rm -rf "$$SREAGENT_HOME"' EXIT; $(BIN)/sreagent eval $(ARGS)

docs: $(INSTALLED)
	$(BIN)/cog -I . -r docs/*.md
	$(BIN)/python tools/picture.py

lab-install:
	lab/install.sh

lab: $(INSTALLED)
	$(BIN)/python -m lab

break: $(INSTALLED)
	@$(BIN)/python -m lab break $(NAME)

cases: $(INSTALLED)
	$(BIN)/python -m lab.record $(ARGS)
