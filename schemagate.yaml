# The matcher for columns that names, aliases and synonyms leave open: heuristic, embedding, anthropic, openai or none.
provider: heuristic

approval:
  new_table_approvers: 1
  shared_table_approvers: 2

# The audit log and the tables live in .schemagate/ unless `store` and `warehouse` name other databases.
