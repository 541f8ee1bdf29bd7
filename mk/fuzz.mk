# Fuzzing the kernel language with libFuzzer, under ASan and UBSan, in a build of its own.

FUZZ_SECONDS ?= 1200
FUZZ_BUILD := $(BUILD)/fuzz

$(BUILD)/tests/fuzzer: $(call objects_of,$(wildcard tests/fuzz/*.c)) $(INTERNAL)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

# The corpus grows from run to run. A finding ends the run, and is kept beside it: give the fuzzer its path to repeat it.
# Unlike gcc, clang does not define the macro by which arenas leave gaps for ASan, and its check of pointers refuses the
# NULL + 0 that ends an empty vector.
.PHONY: fuzz
fuzz: | packages
	@$(MAKE) BUILD=$(FUZZ_BUILD) CC=clang SANITIZE=address CUDA=0 VULKAN=0 CPPFLAGS=-D__SANITIZE_ADDRESS__ \
	  CFLAGS='-O1 -g1 -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow' $(FUZZ_BUILD)/tests/fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus
	@for seed in $(call files_under,docs perf tests,*.tw); do cp $$seed $(FUZZ_BUILD)/corpus/$$(echo $$seed | tr / -); done
	@awk '/^```/ { seed = $$0 == "```tw" ? "$(FUZZ_BUILD)/corpus/snippet-" NR : ""; next } seed { print >seed }' docs/*.md
	$(FUZZ_BUILD)/tests/fuzzer -dict=tests/fuzz/language.dict -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -len_control=0 -timeout=30 \
	  -rss_limit_mb=4096 -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/ $(FUZZ_BUILD)/corpus
