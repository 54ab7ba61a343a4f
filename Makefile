PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CHECK_VERSION := import sys; sys.version_info < (3, 14) and sys.exit( \
	"This needs Python 3.14 or later, and %s is %s. %s" % (sys.executable, sys.version.split()[0], sys.argv[1]))

.PHONY: run test lint benchmark browser

run: $(VENV)/requirements.txt.installed
	$(BIN)/streamlit run app.py --server.address 127.0.0.1

test: $(VENV)/requirements-dev.txt.installed browser
	$(BIN)/pytest -q

lint: $(VENV)/requirements-dev.txt.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/benchmarks/requirements.txt.installed browser
	$(BIN)/python -m benchmarks.library
	$(BIN)/python -m benchmarks.search
	$(BIN)/python -m benchmarks.groups
	$(BIN)/python -m benchmarks.rules
	$(BIN)/python -m benchmarks.intervals
	$(BIN)/python -m benchmarks.pages
	$(BIN)/python -m benchmarks.classroom

# Chromium from the system if it has one, from apt for root, and otherwise Playwright's own.
browser: $(VENV)/requirements-dev.txt.installed
	@test -n "$$CHROMIUM" || command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { test "$$(id -u)" = 0 && command -v apt-get && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

$(VENV)/%.installed: % requirements.txt
	@test -x $(BIN)/pip || { $(PYTHON) -c '$(CHECK_VERSION)' "Try: make PYTHON=python3.14" && $(PYTHON) -m venv $(VENV); }
	@$(BIN)/python -c '$(CHECK_VERSION)' "Delete $(VENV), and run make again."
	$(BIN)/pip install -q --prefer-binary -r $<
	mkdir -p $(@D) && touch $@
