# The programs that use only the public interface: the command line, the examples and the benchmarks.

CLI := $(BUILD)/thalweg
EXAMPLES := $(patsubst docs/%.c,$(BUILD)/%,$(wildcard docs/examples/*.c))
PERF := $(BUILD)/perf/perf
LIMITS := $(BUILD)/perf/limits
BLOCKS := $(BUILD)/perf/blocks
USE_SHARED := -L$(BUILD) -lthalweg -Wl,-rpath,'$$ORIGIN/..'

# Static, so that it runs wherever it is installed.
$(CLI): $(call objects_of,$(wildcard frontend/cli/*.c)) $(STATIC)
	$(call say,LINK,$@) $(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/examples/smoke: EXAMPLE_LIBRARIES := -lpng
MPI_HEADERS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I mpich))
$(BUILD)/objects/docs/examples/ranks.o: private COMPILE += $(MPI_HEADERS)
$(BUILD)/examples/ranks: EXAMPLE_LIBRARIES = $(shell pkg-config --libs-only-L --libs-only-l mpich)
$(BUILD)/examples/%: $(BUILD)/objects/docs/examples/%.o $(SHARED)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $< $(USE_SHARED) $(EXAMPLE_LIBRARIES) -lm -o $@

# The hand-written loops get all that the compiler can give them, contraction and the widest vectors included.
BASELINE_FLAGS := -O3 -march=native -fopenmp -ffp-contract=fast -fno-math-errno -fno-trapping-math \
  $(if $(filter x86_64,$(shell uname -m)),-mprefer-vector-width=512)
$(call objects_of,$(wildcard perf/openmp*.c perf/limits/*.c)): private COMPILE += $(BASELINE_FLAGS)

$(PERF): $(call objects_of,$(wildcard perf/*.c)) $(SHARED)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -fopenmp $(filter %.o,$^) $(USE_SHARED) -lhwloc -lm -o $@

$(LIMITS): $(call objects_of,perf/limits/limits.c)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -fopenmp $^ -o $@

# The tests run the block programs too.
BLOCK_PROGRAMS := $(call objects_of,$(addprefix perf/,support.c blocks/programs.c blocks/data.c blocks/thalweg.c))
$(BLOCKS): $(BLOCK_PROGRAMS) $(call objects_of,perf/measure.c perf/blocks/pocl.c perf/blocks/main.c) $(SHARED)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(USE_SHARED) -lOpenCL -lm -o $@

.PHONY: run perf
run: $(BUILD)/examples/smoke $(CLI)
	$< docs/examples/smoke.tw $(BUILD)/smoke.png

# Each program is given the cases that it has. One that neither has goes to the first, which refuses it.
PYTHON_CASES := $(basename $(notdir $(wildcard perf/workloads/*.py perf/sparse/*.py))) launch import first-step \
  %-tenfold program-%
C_CASES := $(filter-out $(filter-out chain heat cg launch,$(PYTHON_CASES)) blocks,$(CASES))
perf: $(PERF) $(LIMITS) $(BLOCKS) python
ifneq ($(filter-out cpu,$(ARCH)),)
	$(VENV_PYTHON) perf/python/main.py --arch $(ARCH) --json $(BUILD)/perf-$(ARCH).json $(CASES)
else
	$(if $(CASES),$(if $(C_CASES),,@:)) $< --json $(BUILD)/perf.json $(C_CASES)
	$(if $(CASES),$(if $(filter blocks,$(CASES)),,@:)) $(BLOCKS)
	$(if $(CASES),$(if $(filter $(PYTHON_CASES),$(CASES)),,@:)) $(VENV_PYTHON) perf/python/main.py \
	  --json $(BUILD)/perf-python.json --chart $(if $(CASES),$(BUILD)/perf.svg,docs/speed.svg) --limits $(LIMITS) $(filter $(PYTHON_CASES),$(CASES))
endif
