# Installing the libraries, the header, the files for pkg-config and CMake, and the program.

prefix := $(if $(filter /%,$(firstword $(PREFIX))),$(PREFIX),$(CURDIR)/$(PREFIX))
installed = $(call quote,$(DESTDIR)$(prefix)/$1)

# The loader searches /usr by itself. Anywhere else, the user's program must record where the library is.
RUN_PATH := -Wl,-rpath,$${libdir}
empty :=
space := $(empty) $(empty)

.PHONY: install
install: all
	install -d $(call installed,bin) $(call installed,include) $(call installed,lib/pkgconfig) \
	  $(call installed,lib/cmake/thalweg)
	install -m 755 $(CLI) $(call installed,bin)
	install -m 644 include/thalweg.h $(call installed,include)
	install -m 644 $(STATIC) $(SHARED).$(VERSION) $(call installed,lib)
	ln -sf libthalweg.so.$(VERSION) $(call installed,lib/$(SONAME))
	ln -sf $(SONAME) $(call installed,lib/libthalweg.so)
	@{ printf 'prefix=%s\n' $(call quote,$(subst $(space),\ ,$(prefix))); \
	  sed -e 's|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARIES)|; s|@VULKAN_LIBRARIES@|$(VULKAN_LIBRARIES)|' \
	      -e 's|@RUN_PATH@|$(if $(subst /usr,,$(prefix)),$(RUN_PATH))|' mk/thalweg.pc.in; } >$(BUILD)/thalweg.pc
	install -m 644 $(BUILD)/thalweg.pc $(call installed,lib/pkgconfig)
	@sed 's|@VERSION@|$(VERSION)|' mk/thalweg-config-version.cmake.in >$(BUILD)/thalweg-config-version.cmake
	install -m 644 mk/thalweg-config.cmake $(BUILD)/thalweg-config-version.cmake $(call installed,lib/cmake/thalweg)
