# The Python package as it is in the checkout, and a virtual environment that imports it.

PYTHON ?= python3
VENV := $(BUILD)/venv
VENV_PYTHON := $(VENV)/bin/python
PACKAGE := $(BUILD)/python/thalweg
EXTENSION_OBJECTS := $(call objects_of,$(wildcard frontend/python/extension/*.c))
PYTHON_HEADERS = -isystem $(call quote,$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))'))

# The linters are held to one series, since the next may judge the same code differently.
REQUIREMENTS := numpy pillow pygame-ce python-xlib pytest ipython build 'setuptools>=77' 'ruff==0.17.*' 'mypy==2.5.*'
# The peers of some tests and benchmarks. They have no wheels for some machines and Pythons.
PEERS := taichi==1.7.4 numba

$(BUILD)/requirements: FORCE | packages
	$(call remember,$(PYTHON) $(subst ',,$(REQUIREMENTS)) $(PEERS))

$(VENV)/ready: $(BUILD)/requirements
	$(call say,VENV,$(VENV)) $(PYTHON) -m venv --clear $(VENV) && $(VENV_PYTHON) -m pip install -q $(REQUIREMENTS)
	@for peer in $(PEERS); do $(VENV_PYTHON) -m pip install -q --only-binary :all: $$peer || \
	  echo "$$peer could not be installed, so comparisons with it will be skipped."; done
	@echo $(call quote,$(abspath $(BUILD))/python) \
	  >"$$($(VENV_PYTHON) -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/thalweg.pth"
	@touch $@

$(EXTENSION_OBJECTS): private COMPILE += $(PYTHON_HEADERS)

$(PACKAGE)/_core.abi3.so: $(EXTENSION_OBJECTS) $(STATIC) frontend/python/extension/exports.map
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared -Wl,--version-script=$(filter %.map,$^) $(filter-out %.map,$^) $(LIBRARIES) -o $@

# The sources are linked beside the extension, so an edit needs no build and the checkout holds nothing built.
.PHONY: python
python: $(PACKAGE)/_core.abi3.so $(VENV)/ready
	@find $(PACKAGE) -xtype l -delete
	@cd frontend/python/thalweg && find . -name '*.py' -o -name '*.pyi' -o -name py.typed | while read -r file; do \
	  link=$(call quote,$(abspath $(PACKAGE)))/$$file; \
	  [ -L "$$link" ] || { mkdir -p "$${link%/*}" && ln -s "$$PWD/$$file" "$$link"; } || exit; \
	done
