PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEV := .venv/.dev
VOICE := .venv/.voice
EXTENSION := adapters/vscode/extension
EXTENSION_SOURCES := $(wildcard $(addprefix $(EXTENSION)/,*.json *.mjs src/* panel/* media/*.svg media/*/*)) gateway/web/dashboard/page/steady.js
NPM := npm --silent --prefix $(EXTENSION)
TYPES := $(EXTENSION)/generated/api.d.ts
DASHBOARD := gateway/web/dashboard/page
TOOLS := $(EXTENSION)/node_modules/.bin
VSIX := dist/patchbay.vsix
SLOW := $(addprefix tests/,adapters/gitea adapters/terminal advice chaos contracts/test_gitea_forge.py \
	contracts/test_workspaces.py gateway/cli gateway/projects gateway/toolkit/sandbox limits \
	scenarios/test_crashes.py scenarios/test_outages.py scenarios/test_stopping_the_gateway.py)

.PHONY: run demo docs test test-slow test-programs test-browser test-package test-agents agent-programs test-releases test-voice voice-programs bench chaos extension FORCE lint programs

run: $(INSTALLED)
	@$(BIN)/patchbay --yes $(if $(WORKSPACE),--workspace "$$WORKSPACE")

demo: programs
	@$(BIN)/python -m tests.demo

test: test-programs lint
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix --ignore=,$(SLOW))

test-slow: test-programs
	$(BIN)/pytest -n 2 --dist loadfile $(SLOW)

test-programs: programs $(DEV)
	@$(BIN)/patchbay setup --yes --config tests/adapters/whatsapp/linked.toml
	@$(BIN)/python -m tests.support.github_description

test-browser: programs $(DEV) $(VSIX)
	@$(BIN)/python -m tests.support.browser_programs
	$(BIN)/pytest tests/browser

test-package: programs $(DEV)
	$(BIN)/pytest tests/package

test-agents: agent-programs
	$(BIN)/pytest -n 2 tests/agents

agent-programs: programs $(DEV)
	@$(BIN)/python -m tests.support.acp_agents

test-releases: programs $(DEV)
	$(BIN)/python -m tests.releases

test-voice: voice-programs
	$(BIN)/pytest tests/voice

voice-programs: test-programs $(VOICE)
	@$(BIN)/patchbay setup --yes --config tests/voice/voice.toml
	@$(BIN)/python -m tests.support.speech

bench: voice-programs agent-programs
	$(BIN)/python -m tests.bench

# The first two pass only if the audit notices what was taken out.
chaos: programs $(DEV)
	$(BIN)/python -m tests.chaos --prompts 20 --faults 4 --quick --without deduplication
	$(BIN)/python -m tests.chaos --prompts 20 --faults 4 --quick --without lease-check
	$(BIN)/python -m tests.chaos --prompts 1000 --faults 100 --seed 2

docs: $(INSTALLED)
	@$(BIN)/python -m tests.docs.reference

extension: $(VSIX)

lint: $(DEV) $(EXTENSION)/generated/linted $(EXTENSION)/generated/dashboard-linted
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# An empty settings file, so that the person's own settings cannot make a program look unneeded.
# Compiled as an installed wheel is, even where PYTHONDONTWRITEBYTECODE would have each launch compile afresh.
programs: $(INSTALLED)
	@$(BIN)/patchbay setup --yes --config /dev/null
	@$(BIN)/python -m tests.support.forge_programs
	@$(BIN)/python -m compileall -q -x node_modules adapters bindings gateway

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Patchbay needs Python 3.11 or newer. Run make with PYTHON=python3.11.")'
	@echo "Installing Patchbay into .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

# Built from source, neonize would download its native library when it is imported.
$(DEV): $(INSTALLED)
	@echo "Installing the test and lint tools"
	@$(BIN)/pip install --quiet --constraint constraints.txt --only-binary neonize --editable '.[dev,whatsapp]'
	@touch $@

$(VOICE): $(DEV)
	@echo "Installing the voice extra"
	@$(BIN)/pip install --quiet --constraint constraints.txt --only-binary :all: --editable '.[voice]'
	@touch $@

$(EXTENSION)/node_modules/.package-lock.json: $(EXTENSION)/package-lock.json
	@echo "Installing the extension's build tools"
	@npm --prefix $(EXTENSION) ci --prefer-offline

# Replaced only if it differs, so that the steps after it run only when they must.
$(EXTENSION)/generated/gateway.json: $(INSTALLED) FORCE
	@mkdir -p $(@D)
	@$(BIN)/python -m gateway.app.describe >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

$(TYPES): $(EXTENSION)/generated/gateway.json $(EXTENSION)/node_modules/.package-lock.json
	@$(NPM) run generate

$(EXTENSION)/generated/linted: $(TYPES) $(EXTENSION_SOURCES)
	$(NPM) run lint
	@touch $@

# The dashboard has no build, and borrows the extension's tools.
$(EXTENSION)/generated/dashboard-linted: $(TYPES) $(wildcard $(DASHBOARD)/* $(EXTENSION)/dashboard/*)
	$(TOOLS)/tsc -p $(EXTENSION)/dashboard
	$(TOOLS)/eslint --config $(EXTENSION)/dashboard/eslint.config.mjs $(DASHBOARD)
	$(TOOLS)/prettier --check --log-level warn --print-width 120 $(DASHBOARD) $(EXTENSION)/dashboard
	@touch $@

$(VSIX): $(TYPES) $(EXTENSION_SOURCES)
	@mkdir -p $(@D)
	@$(NPM) run package -- "$(CURDIR)/$(EXTENSION)/generated/built.vsix"
	@$(BIN)/python -m gateway.cli.extension $(EXTENSION)/generated/built.vsix $@
