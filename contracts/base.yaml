code_contract:
  module: base
  owner: backend
  paths:
    - bot/crewgate/errors.py
    - bot/crewgate/text.py
    - bot/crewgate/documents.py
    - bot/crewgate/extras.py
    - bot/crewgate/caching.py
    - bot/crewgate/fields.py
    - bot/crewgate/files.py
    - bot/crewgate/regexes.py
    - bot/crewgate/scratch.py
    - bot/crewgate/yaml_text.py
    - bot/crewgate/imports.py
    - bot/crewgate/light_models.py
  forbidden:
    - id: LAYERS
      text: Imports of any layer, as every layer stands on these files
      check: {regex: "^\\s*(from|import) crewgate(?!\\.(caching|errors|fields|light_models|text|yaml_text)\\b)"}
