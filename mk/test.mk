# Building and running the tests.

TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*_test.c))
SUPPORT := $(BUILD)/libsupport.a

# An archive, so that a test takes only the support, and through it only the library, that it uses.
$(SUPPORT): $(call objects_of,$(wildcard tests/support/*.c)) $(BUILD)/flags
	$(call say,AR,$@) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/tests/%_test: $(BUILD)/objects/tests/%_test.o $(SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ -lcmocka -lisl $(LIBRARIES) -o $@

# These run without sanitizers: libgomp, a user's program and Python have none.
PLAIN_CHECKS := tests/perf_test.sh tests/install_test.sh $(filter-out %/test_vulkan.py,$(wildcard tests/python/test_*.py))
CHECKS := $(TESTS) tests/cli_test.sh tests/examples_test.sh $(if $(SANITIZE),,$(PLAIN_CHECKS))

# These start no thread.
ifeq ($(SANITIZE),thread)
CHECKS := $(filter-out $(patsubst %,$(BUILD)/tests/%_test,facts graph language language_errors language_print layout meta \
  offload plan random_passes),$(CHECKS))
endif

# On a device: its own tests, and those that launch kernels. Sanitizers see only the host's side, so they get fewer.
ifdef ON_DEVICE
CHECKS := $(patsubst %,$(BUILD)/tests/%_test,$(if $(SANITIZE),,random sparse_loops outcomes sparse bounds format \
  fast_math sums vulkan/limits vulkan/shaders) api errors frontend_support host_order pool stats vulkan/commands \
  vulkan/failures)
CHECKS += $(if $(SANITIZE),,$(patsubst %,tests/python/test_%.py,workloads cases sparse arrays algorithms linear math \
  vulkan))
endif

.PHONY: test test-quick test-vulkan test-gpu test-long checks-built checks-listed
checks-built: $(filter %_test,$(CHECKS)) $(CLI) $(EXAMPLES) $(if $(SANITIZE),,$(PERF) $(LIMITS) python)
checks-listed:
	@printf '%s\n' $(CHECKS)

test: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) :$(BUILD) address:$(BUILD)/address thread:$(BUILD)/thread \
	  :$(BUILD):llvmpipe address:$(BUILD)/address:llvmpipe

test-quick: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD)

test-vulkan: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD):llvmpipe

test-gpu: | packages
	@$(if $(BUILT),,$(MAKE) $(CLI) &&) MAKE=$(MAKE) BUILT=$(BUILT) scripts/test-gpu $(BUILD) $(DEVICES)

LONG := THALWEG_TEST_LONG=1 THALWEG_CACHE=$(call quote,$(abspath $(BUILD))/cache) THALWEG_TEST_BUILD=$(BUILD)
test-long: $(BUILD)/tests/random_passes_test $(BUILD)/tests/tiling_test $(BUILD)/tests/sparse_loops_test $(BUILD)/tests/random_test python
	for test in $(filter %_test,$^); do $(LONG) $$test || exit; done
	$(LONG) $(VENV_PYTHON) -m pytest -p no:cacheprovider -m slow
