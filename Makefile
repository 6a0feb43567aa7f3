PYTHON ?= python3
PIP = -m pip install --quiet --disable-pip-version-check
# Expanded in each recipe, so it sees a runtime that the `java` target has just installed.
WITH_JAVA = $(shell test -d .java/lib/jvm && echo 'JAVA_HOME="$(CURDIR)/.java/lib/jvm"')
SUITES ?= tests/workbook tests/contract

.PHONY: run java test test-slow test-connect test-spark35 lint bench

run: .venv/.is-warm
	@.venv/bin/r4tings recommend dataset/r4tings/ratings.parquet --baseline simple --set k=3 --user u4

java: | .venv/bin/python
	@.venv/bin/python scripts/setup_java.py .java

test: .venv/.has-dev java
	$(WITH_JAVA) .venv/bin/python -m pytest -n 2 --dist loadfile

test-slow: .venv/.has-dev java
	$(WITH_JAVA) .venv/bin/python -m pytest -m slow

test-connect: .venv/.has-dev java
	$(WITH_JAVA) R4TINGS_REMOTE=1 .venv/bin/python -m pytest $(SUITES)

test-spark35: .venv35/.has-dev java
	$(WITH_JAVA) .venv35/bin/python -m pytest $(SUITES)

lint: .venv/.has-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/.has-bench java
	$(WITH_JAVA) .venv/bin/python -m scripts.bench $(ARGS)

.venv/bin/python .venv35/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

.venv/.has-package: pyproject.toml | .venv/bin/python
	.venv/bin/python $(PIP) -e '.[plot]'
	@touch $@

.venv/.is-warm: .venv/.has-package | java
	.venv/bin/r4tings warm-up
	@touch $@

.venv/.has-dev .venv/.has-bench: .venv/.has-%: pyproject.toml | .venv/bin/python
	.venv/bin/python $(PIP) -e '.[$*]'
	@touch $@

# Spark 3.5 predates pandas 3, and needs setuptools for distutils from Python 3.12 on. Its
# `connect` extra, which `dev` asks for, would hold NumPy at a version that Arrow refuses.
.venv35/.has-dev: pyproject.toml | .venv35/bin/python
	.venv35/bin/python $(PIP) -e . pytest chispa hypothesis 'pyspark==3.5.*' 'numpy>=2' 'pandas<3' setuptools
	@touch $@
