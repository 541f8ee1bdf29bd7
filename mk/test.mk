# Building and running the tests.

TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*_test.c))
SUPPORT := $(BUILD)/libsupport.a

# An archive, so that a test takes only the support, and through it only the library, that it uses.
$(SUPPORT): $(call objects_of,$(wildcard tests/support/*.c)) $(BUILD)/flags
	$(call say,AR,$@) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/tests/%_test: $(BUILD)/objects/tests/%_test.o $(SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ -lcmocka -lisl $(LIBRARIES) -o $@

# The benchmarks and the installation are tested without sanitizers: libgomp and a user's program have none.
CHECKS := $(TESTS) tests/cli_test.sh tests/examples_test.sh $(if $(SANITIZE),,tests/perf_test.sh tests/install_test.sh)

.PHONY: test test-quick test-long checks-built checks-listed
checks-built: $(TESTS) $(CLI) $(EXAMPLES) $(if $(SANITIZE),,$(PERF))
checks-listed:
	@printf '%s\n' $(CHECKS)

test: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) :$(BUILD) address:$(BUILD)/address thread:$(BUILD)/thread

test-quick: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD)

test-long: $(BUILD)/tests/random_passes_test $(BUILD)/tests/random_test
	for test in $^; do THALWEG_TEST_LONG=1 THALWEG_CACHE=$(call quote,$(abspath $(BUILD))/cache) $$test || exit; done
