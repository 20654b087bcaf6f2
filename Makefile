# Each target builds the virtual environment that it needs. Python 3.11 to 3.13 must be installed.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11,$(shell \
	$(name) -c 'import sys; assert (3, 11) <= sys.version_info < (3, 14); print("$(name)")' 2>/dev/null)))
VENV ?= .venv
BIN := $(VENV)/bin
PROTOS := $(wildcard protos/dateline/v1/*.proto)
PROTOS_OUT ?= protos

# pip leaves the bytecode to the first import. With this set, each process would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-bounds test-postgres test-encoder lint check-installs protos

demo: $(VENV)/.run
	$(BIN)/dateline demo

test: $(VENV)/.test
	$(BIN)/pytest -n 2 -m "not postgres and not browser and not encoder"

# Kernels with bounds checks are cached apart, since numba cannot tell them from the others. One
# process runs the tests, or each would compile them.
test-bounds: $(VENV)/.test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/build/bounds-checked \
		$(BIN)/pytest -m "not postgres and not encoder" -k "not closed_loop" \
		tests/model/ranking tests/model/stats tests/server/feed tests/server/state tests/server/learning

test-postgres: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m postgres

test-encoder: $(VENV)/.dev
	$(BIN)/pytest -m encoder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-installs: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" .ci/installs

protos: $(VENV)/.dev
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iprotos \
		--python_out=$(PROTOS_OUT) --grpc_python_out=$(PROTOS_OUT) --mypy_out=quiet:$(PROTOS_OUT) \
		--mypy_grpc_out=quiet:$(PROTOS_OUT) $(PROTOS)

$(BIN)/python:
	$(if $(PYTHON),,$(error Dateline needs Python 3.11, 3.12 or 3.13; name it with PYTHON=...))
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: EXTRAS :=
$(VENV)/.test: EXTRAS := [test,korean,chinese,japanese,fulltext]
$(VENV)/.dev: EXTRAS := [test,dev,korean,chinese,japanese,fulltext,postgres,encoder]
$(VENV)/.run $(VENV)/.test $(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".$(EXTRAS)"
	touch $@ $(if $(filter %/.dev,$@),$(VENV)/.test)

include clients/clients.mk
include clients/web.mk
include tests/console.mk
include benchmarks/bench.mk
