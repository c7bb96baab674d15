# make install PREFIX=/usr/local DESTDIR=, make uninstall, and make deb.

PREFIX ?= /usr/local
DESTDIR ?=
PROGRAMS := bcored bcore-client
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
COMPLETIONS := share/bash-completion/completions
MANUAL := share/doc/bcore
UNIT := lib/systemd/system/bcored.service

.PHONY: man install uninstall deb
man: $(PROGRAMS:%=$(BUILD)/man/%.1)

# The man pages are the programs' own help, with the sections of packaging/PROGRAM.h2m.
$(BUILD)/man/bcore-client.1: HELP_OPTION := --help=all
$(BUILD)/man/bcored.1: HELP_OPTION := --help
$(BUILD)/man/%.1: $(BUILD)/% packaging/%.h2m
	@mkdir -p $(@D) && echo "MAN $@"
	@help2man --no-info --help-option=$(HELP_OPTION) --include=packaging/$*.h2m --output=$@ $<

install: all man
	install -D -t "$(INSTALL_ROOT)/bin" $(PROGRAMS:%=$(BUILD)/%)
	install -D -m 644 -t "$(INSTALL_ROOT)/share/man/man1" $(PROGRAMS:%=$(BUILD)/man/%.1)
	install -D -m 644 packaging/completion.bash "$(INSTALL_ROOT)/$(COMPLETIONS)/bcore-client"
	ln -sf bcore-client "$(INSTALL_ROOT)/$(COMPLETIONS)/bcored"
	sed 's|@PREFIX@|$(PREFIX)|' packaging/bcored.service.in | \
		install -D -m 644 /dev/stdin "$(INSTALL_ROOT)/$(UNIT)"
	install -D -m 644 -t "$(INSTALL_ROOT)/$(MANUAL)" api/openapi.yaml
	cp -R docs/. "$(INSTALL_ROOT)/$(MANUAL)" && chmod -R u=rwX,go=rX "$(INSTALL_ROOT)/$(MANUAL)"

uninstall:
	cd "$(INSTALL_ROOT)" && rm -rf $(PROGRAMS:%=bin/%) $(PROGRAMS:%=share/man/man1/%.1) \
		$(PROGRAMS:%=$(COMPLETIONS)/%) $(UNIT) $(MANUAL)

deb: all man
	rm -rf $(BUILD)/deb $(BUILD)/bcore_*.deb
	umask 022 && $(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/bcore
	packaging/make_deb.sh $(BUILD)/deb $(BUILD)
