# Static checks, and formatting.

SCRIPTS := $(wildcard scripts/* .ci/run tests/*.sh)
FILES ?= $(call files_under,include sfg backends runtime frontend tests perf docs,*.[ch]) $(SCRIPTS) setup.py \
  $(call files_under,frontend tests perf docs,*.py) $(call files_under,frontend,*.pyi)
PYTHON_FILES := $(filter %.py %.pyi,$(FILES))
RUFF := RUFF_CACHE_DIR=$(call quote,$(BUILD)/ruff) $(VENV)/bin/ruff
C_FILES := $(filter %.c %.h,$(FILES))
# These two are fixed promises to users, so no tool may ask for a change to them.
STYLED := $(filter-out docs/examples/first.c docs/examples/csr.c,$(C_FILES))
TIDY := $(addprefix tidy/,$(filter-out $(if $(CUDA_FLAGS),,backends/cuda/% tests/cuda/%),$(filter %.c,$(STYLED))))

.PHONY: lint format lint-format lint-includes lint-scripts lint-python lint-types $(TIDY)
lint: | packages
	@$(MAKE) --keep-going --output-sync=target lint-format lint-includes lint-scripts lint-python lint-types $(TIDY)
	@echo "lint: clean"

lint-format:
	@$(if $(STYLED),clang-format --dry-run --Werror $(STYLED))

lint-includes:
	@$(if $(C_FILES),scripts/check-includes $(C_FILES))

lint-scripts:
	@$(if $(filter $(SCRIPTS),$(FILES)),shellcheck $(filter $(SCRIPTS),$(FILES)))

lint-python: $(if $(PYTHON_FILES),$(VENV)/ready)
	@$(if $(PYTHON_FILES),$(RUFF) check --quiet $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(RUFF) format --quiet --diff $(PYTHON_FILES))

# The package alone: a kernel's annotations, such as ti.template(), are not types.
TYPED := $(if $(filter frontend/python/%,$(PYTHON_FILES)),frontend/python/thalweg)
lint-types: $(if $(TYPED),$(VENV)/ready)
	@$(if $(TYPED),$(VENV)/bin/mypy --strict --no-error-summary --cache-dir $(BUILD)/mypy $(TYPED))

# The analyzer's budget for one function is cut to a tenth, which keeps the whole tree to a few minutes.
$(TIDY): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) -DTW_DEBUG -fno-caret-diagnostics $(if $(filter perf/%,$*),-fopenmp) \
	  $(if $(filter frontend/python/%,$*),$(PYTHON_HEADERS)) $(if $(filter %/ranks.c,$*),$(MPI_HEADERS)) \
	  -Xclang -analyzer-config -Xclang max-nodes=22500

format: $(if $(PYTHON_FILES),$(VENV)/ready) | packages
	@$(if $(STYLED),clang-format -i $(STYLED))
	@$(if $(PYTHON_FILES),$(RUFF) format --quiet $(PYTHON_FILES))
