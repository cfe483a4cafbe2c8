load_from:
  - python_module:
      module_name: schemagate_dagster.definitions
      working_directory: .
      location_name: schemagate
