# Static checks, and formatting.

SCRIPTS := $(wildcard scripts/* .ci/run tests/*.sh)
FILES ?= $(call files_under,include sfg backends runtime frontend tests perf docs,*.[ch]) $(SCRIPTS)
C_FILES := $(filter %.c %.h,$(FILES))
# first.c is a fixed promise to users, so no tool may ask for a change to it.
STYLED := $(filter-out docs/examples/first.c,$(C_FILES))
TIDY := $(addprefix tidy/,$(filter %.c,$(STYLED)))

.PHONY: lint format lint-format lint-includes lint-scripts $(TIDY)
lint: | packages
	@$(MAKE) --keep-going --output-sync=target lint-format lint-includes lint-scripts $(TIDY)
	@echo "lint: clean"

lint-format:
	@$(if $(STYLED),clang-format --dry-run --Werror $(STYLED))

lint-includes:
	@$(if $(C_FILES),scripts/check-includes $(C_FILES))

lint-scripts:
	@$(if $(filter $(SCRIPTS),$(FILES)),shellcheck $(filter $(SCRIPTS),$(FILES)))

# The analyzer's budget for one function is cut to a fifth, which keeps the whole tree to a few minutes.
$(TIDY): tidy/%:
	@clang-tidy --quiet $* -- $(LANGUAGE) -DTW_DEBUG -fno-caret-diagnostics $(if $(filter perf/%,$*),-fopenmp) \
	  -Xclang -analyzer-config -Xclang max-nodes=45000

format: | packages
	@$(if $(STYLED),clang-format -i $(STYLED))
