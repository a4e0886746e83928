# The tools are those of .venv, so that their versions are CI's. `scripts/test` sets it up.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        types: [python]
        pass_filenames: false
      - id: lint-imports
        name: imports point down the layers
        entry: .venv/bin/lint-imports
        language: system
        types: [python]
        pass_filenames: false
      - id: lint-js
        name: new JavaScript
        entry: scripts/lint-js
        language: system
        types: [javascript]
        pass_filenames: false
