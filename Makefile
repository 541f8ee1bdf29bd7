# Builds Thalweg. `make help` lists the targets and the variables.

BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
PREFIX ?= /usr/local
CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
ifneq ($(filter clean,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# The files under folders $1 whose names match $2.
files_under = $(sort $(if $(wildcard $1),$(shell find $(wildcard $1) -name '$2' -not -name '.*')))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$1)
# Text as one shell word.
quote = '$(subst ','\'',$1)'
# A recipe's short name, in place of its command unless V=1.
say = $(if $(V),,@printf '%-8s%s\n' $1 $(call quote,$2);)

include mk/library.mk mk/python.mk mk/programs.mk mk/install.mk mk/test.mk mk/gpu.mk mk/fuzz.mk mk/lint.mk

.PHONY: all packages clean help FORCE
all: $(SHARED) $(STATIC) $(CLI)

# Everything that compiles waits for this, so the question is asked once and before any other output.
PACKAGE_GROUPS := $(sort $(patsubst test-%,test,$(patsubst gpu-kit,test,\
  $(filter all install python run test test-% gpu-kit lint format perf fuzz,$(or $(MAKECMDGOALS),all)))))
packages:
	@$(if $(filter 0,$(MAKELEVEL)$(BUILT)),$(if $(PACKAGE_GROUPS),\
	  CC=$(call quote,$(CC)) PYTHON=$(call quote,$(PYTHON)) scripts/install-packages $(PACKAGE_GROUPS)))

clean:
	$(if $(wildcard $(BUILD)/Makefile),$(error BUILD=$(BUILD) holds sources, so it is not removed))
	rm -rf $(BUILD)

define HELP
make             the shared and static libraries and the thalweg program
make run         simulate, compare sync with async, and write a picture
make python      build/venv/bin/python, which imports the package from the checkout
make test        every test: plain, under ASan and UBSan, under TSan, installed, Python's, and the next two
make test-cuda   the tests on the simulated CUDA driver
make test-vulkan the tests on lavapipe, Mesa's Vulkan device in software
make test-quick  the tests on the CPU, in one build only
make test-gpu    tests and benchmarks on a real GPU, with a report (DEVICES="cuda:1 vulkan:0" to choose)
make gpu-kit     all that test-gpu needs, to carry to another machine and run there as `make test-gpu BUILT=1`
make test-long   thousands of random programs, and the slow Python tests
make fuzz        libFuzzer on the kernel language, for 20 minutes (FUZZ_SECONDS=60 for less)
make lint        format, clang-tidy, ruff, mypy, shellcheck and include order (FILES="a.c b.py" for some)
make format      format the C and Python files in place (FILES too)
make perf        the benchmarks (CASES="chain heat blocks" for some, ARCH=cuda or vulkan for that back end)
make install     into PREFIX (/usr/local), under DESTDIR
make clean       remove the build folder

BUILD=folder  DEBUG=1  SANITIZE=address|thread  CUDA=0  VULKAN=0  CC=clang  CFLAGS=...  PYTHON=python3.12  V=1
endef
help:
	@: $(info $(HELP))

-include $(call files_under,$(BUILD)/objects,*.d)
