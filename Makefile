# Each target installs what it needs into .venv, from the lock file.
# To use another Python than that of .python-version: make book VERSION=3.15
VERSION := $(shell cat .python-version)
VENV := .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := $(VENV)/.installed-$(VERSION)
IS_VERSION := -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$(VERSION)')" 2>/dev/null
# Tests run side by side, a process each, so BLAS gets one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4
# gensim has no build above this Python, so its route has an environment of its own.
WITH_GENSIM := $(MAKE) VERSION=3.13 VENV=.venv-gensim

.PHONY: book test test-gensim test-released lint notebooks data benchmarks lock install pytest benchmark

book: install
	$(BIN)/healthbook build

test: lint
	$(PYTEST) --dist loadfile
	$(PYTEST) --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg \
		--ignore-glob '*.py' notebooks book
	$(BIN)/healthbook build --no-execute
	$(PYTEST) tests/site

test-gensim:
	$(WITH_GENSIM) pytest ONLY='tests/topics -k "gensim or word2vec"'

test-released: install
	$(PYTEST) tests/released

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

pytest: install
	$(PYTEST) $(ONLY)

notebooks: install
	$(BIN)/python -m helpers.publishing.refresh $(ONLY)

data: install
	$(BIN)/python -m helpers.publishing.studies

benchmarks: benchmark
	$(WITH_GENSIM) benchmark ONLY=gensim_route
	$(MAKE) notebooks ONLY="book/performance.py book/breaks.py"

benchmark: install
	$(BIN)/python -m benchmarks $(ONLY)

# The dry runs fail if a student on Windows or macOS would need a compiler.
lock: install
	$(BIN)/uv pip compile -q pyproject.toml --upgrade --all-extras --universal --python-version 3.13 \
		--fork-strategy fewest --no-header --no-annotate -o requirements.lock
	for platform in windows macos linux; do for version in 3.13 $(VERSION); do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip install -q --dry-run --only-binary :all: \
			--target $(VENV)/unused \
			--python-platform $$platform --python-version $$version -r requirements.lock || exit 1; \
	done; done

# An environment of another version is made again, but only once the right Python is found.
install:
	@$(BIN)/python $(IS_VERSION) || { \
		for python in $(if $(PYTHON),"$(PYTHON)") python$(VERSION) python3 python "py -$(VERSION)"; do \
			if $$python $(IS_VERSION); then exec $$python -m venv --clear $(VENV); fi; \
		done; \
		echo "Python $(VERSION) was not found. Install it, from https://www.python.org/downloads/ or with" \
			"'uv python install $(VERSION)', or name it: make PYTHON=/path/to/python" >&2; \
		exit 1; }
	@$(MAKE) -s $(READY)

$(READY): requirements.lock pyproject.toml
	$(BIN)/python -m pip install -q --constraint requirements.lock uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(VENV) -r requirements.lock -e .
	touch $@
