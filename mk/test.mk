# Building and running the tests.

SUPPORT := $(BUILD)/libsupport.a

# An archive, so that a test takes only the support, and through it only the library, that it uses.
$(SUPPORT): $(call objects_of,$(wildcard tests/support/*.c)) $(BUILD)/flags
	$(call say,AR,$@) rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

# glslang is ten times the size of a test, and takes as much longer to link, so the tests share one copy.
SHADERS := $(if $(VULKAN_LIBRARIES),$(BUILD)/libthalweg-shaders.so)
WITH_SHARED_SHADERS := $(SHADERS) $(filter-out $(VULKAN_LIBRARIES),$(LIBRARIES))

$(BUILD)/libthalweg-shaders.so: $(call objects_of,backends/vulkan/spirv.c)
	$(call say,LINK,$@) $(LINK) -s -shared -Wl,-soname,$(@F) $$(nm -u $< | awk '$$2 ~ /^glslang_/ { print "-Wl,-u," $$2 }') \
	  $(VULKAN_LIBRARIES) -lm -lpthread -o $@

$(BUILD)/tests/%_test: $(BUILD)/objects/tests/%_test.o $(SUPPORT) $(INTERNAL) $(SHADERS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(WRAPPED:%=-Wl,--wrap=%) -lcmocka -lisl $(WITH_SHARED_SHADERS) \
	  -Wl,-rpath,'$$ORIGIN/..:$$ORIGIN/../..' -o $@

$(BUILD)/tests/block_programs_test: $(BLOCK_PROGRAMS)
$(BUILD)/tests/shortage_test: $(call objects_of,tests/shortage/system.c)
$(BUILD)/tests/shortage_test: WRAPPED = $(shell sed -n 's/^WRAP(\(.*\));/\1/p' tests/shortage/system.c)
$(BUILD)/tests/compiler_test: WRAPPED = toolchain_target
$(BUILD)/tests/vulkan/calls_test: WRAPPED = dlsym

# The simulated CUDA driver, and what keeps the sources that NVRTC is given. The second leaves all else to NVRTC.
SIMULATOR := $(BUILD)/simulator/libcuda.so.1
RECORDER := $(BUILD)/simulator/recorder.so
CUDA_LIBRARIES := $(call quote,$(or $(CUDA_HOME),/usr/local/cuda)/lib64)

$(SIMULATOR): $(call objects_of,$(wildcard tests/cuda/simulator/*.c) sfg/base/arena.c sfg/base/failure.c)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -Wl,-soname,$(@F) $^ -lpthread -lm -o $@

$(RECORDER): $(call objects_of,tests/cuda/recorder.c backends/common/files.c sfg/base/hash.c)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared $^ -lxxhash -ldl -L$(CUDA_LIBRARIES) \
	  -Wl,-rpath,$(CUDA_LIBRARIES),--no-as-needed -lnvrtc -o $@

# ---- Each kind of stage's checks: C tests by their names, and scripts by their paths ----

c_checks = $(1:%=%_test)
python_checks = $(1:%=tests/python/test_%.py)

CHECKS_cpu := $(patsubst tests/%.c,%,$(wildcard tests/*_test.c)) tests/cli_test.sh
ON_ANY_DEVICE := $(call c_checks,api errors frontend_support host_order pool stats mapping host_tasks strided programs user_text)
CHECKS_vulkan := $(ON_ANY_DEVICE) $(call c_checks,vulkan/commands vulkan/failures device/host)
CHECKS_cuda := $(ON_ANY_DEVICE) $(call c_checks,cuda/streams cuda/failures cuda/sharing)

ifeq ($(SANITIZE),)
# These run without sanitizers: libgomp, a user's program and Python have none, and on a device they see only the host.
CHECKS_cpu += tests/examples_test.sh tests/embedding_examples_test.sh tests/perf_test.sh tests/pocl_test.sh tests/install_test.sh \
  tests/without_devices_test.sh $(filter-out $(call python_checks,cuda vulkan),$(wildcard tests/python/test_*.py))
OF_KERNELS := $(call c_checks,random sparse_loops outcomes sparse bounds format fast_math device/values \
  pointers random_embedding block_programs random_blocks program_waits random_flow) \
  $(call python_checks,workloads cases sparse arrays algorithms embedding blocks programs inspecting) \
  tests/embedding_examples_test.sh
# The simulated driver takes minutes over these, so there they are left to test-long.
LARGE := $(call c_checks,sums device/limits) $(call python_checks,linear math)
CHECKS_vulkan := $(OF_KERNELS) $(LARGE) $(CHECKS_vulkan) $(call c_checks,vulkan/shaders vulkan/calls) $(call python_checks,vulkan)
CHECKS_cuda := $(OF_KERNELS) $(CHECKS_cuda) $(call c_checks,cuda/quads device/host) $(call python_checks,cuda)
CHECKS_simulated := $(if $(LONG_CHECKS),$(LARGE) shortage_test) $(CHECKS_cuda) cuda/targets_test
CHECKS_cuda := $(LARGE) $(CHECKS_cuda)
else
CHECKS_simulated := $(filter-out api_test pool_test,$(CHECKS_cuda))
endif

# These start no thread, or none that runs a kernel.
ifeq ($(SANITIZE),thread)
CHECKS_cpu := $(filter-out $(call c_checks,facts graph language language_errors language_print layout meta offload outcomes plan \
  random_passes random_waits split),$(CHECKS_cpu))
endif

$(if $(CUDA_FLAGS),,$(eval CHECKS_cuda :=)$(eval CHECKS_simulated :=))
$(if $(VULKAN_LIBRARIES),,$(eval CHECKS_vulkan :=))

# A list is a file, so that a build can be tested where there is no make.
$(BUILD)/checks-%: FORCE
	@mkdir -p $(@D); for check in $(CHECKS_$*); do echo $$check; done >$@

KIND := $(if $(filter simulated,$(DEVICE)),simulated,$(or $(BACKEND),cpu))
.PHONY: test test-quick test-cuda test-vulkan test-gpu test-long checks-built
checks-built: $(BUILD)/checks-$(KIND) $(addprefix $(BUILD)/tests/,$(filter %_test,$(CHECKS_$(KIND)))) $(CLI) \
  $(if $(BACKEND)$(SANITIZE),,$(PERF) $(LIMITS) $(BLOCKS)) $(if $(SANITIZE),,$(EXAMPLES) python) \
  $(if $(CHECKS_$(KIND)),$(if $(filter simulated,$(KIND)),$(SIMULATOR) $(if $(SANITIZE),,$(RECORDER))))

test: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) :$(BUILD) address:$(BUILD)/address thread:$(BUILD)/thread \
	  :$(BUILD):vulkan:llvmpipe address:$(BUILD)/address:vulkan:llvmpipe \
	  address:$(BUILD)/address:cuda:simulated thread:$(BUILD)/thread:cuda:simulated :$(BUILD):cuda:simulated

test-quick: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD)

test-cuda: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD):cuda:simulated

test-vulkan: | packages
	@MAKE=$(MAKE) scripts/run-tests $(BUILD) $(SANITIZE):$(BUILD):vulkan:llvmpipe

LONG := THALWEG_TEST_LONG=1 THALWEG_CACHE=$(call quote,$(abspath $(BUILD))/cache) THALWEG_TEST_BUILD=$(BUILD)
test-long: $(BUILD)/tests/random_passes_test $(BUILD)/tests/tiling_test $(BUILD)/tests/sparse_loops_test $(BUILD)/tests/random_test \
  $(BUILD)/tests/random_blocks_test $(BUILD)/tests/random_waits_test $(BUILD)/tests/random_flow_test python
	for test in $(filter %_test,$^); do $(LONG) $$test || exit; done
	$(LONG) $(VENV_PYTHON) -m pytest -p no:cacheprovider -m slow
	$(if $(CUDA_FLAGS),THALWEG_TEST_TIMEOUT=1800 $(MAKE) test-cuda LONG_CHECKS=1)
