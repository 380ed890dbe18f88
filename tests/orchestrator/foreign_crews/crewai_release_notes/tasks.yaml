list_changes:
  description: >
    List the changes of {project}. Answer like {"added": [], "fixed": []}.
  expected_output: >
    A list
  agent: historian

# CrewAI's Python code would assign this task.
find_breaks:
  description: Say which changes break callers.
  async_execution: true

write_notes:
  description: Write the release notes.
  expected_output: One page of Markdown, without '```'
  agent: editor
  context:
    - list_changes
    - find_breaks
  output_file: output/notes.md
