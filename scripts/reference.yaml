# The words of docs/keys.md and of the table in docs/rules.md. After an edit, run
# `python scripts/write_reference.py`.
#
# A key has its meaning, or [meaning, default] where the schema does not know the real default.
# `at` is the table's place: a file in schemas/, then keys.

keys:
  - heading: "## Contract"
    at: contract.code_contract
    text: Each file in `contracts/` holds one `code_contract`. See [Write contracts](contracts.md).
    keys:
      module: The contract's name in findings.
      owner: The one agent that may write in `paths`.
      paths:
        - The module's files, as patterns in the style of `.gitignore`. They start at the root, and `!` excludes. `[lang]` also matches that very name.
        - the one folder named like the module
      interfaces: Names that must [stay compatible](rules.md#interface), or `public` for every export.
      invariants: "[Rules](#a-contracts-rule) about what must stay true."
      forbidden: "[Rules](#a-contracts-rule) about what must not appear."
      approvers: ["[Who may decide](deciding.md#who-may-decide) on this module's findings.", the policy's]
      approvals: [How many people must approve a finding., "1"]

  - heading: "### A contract's rule"
    at: contract.code_contract.invariants
    text: A rule is [a sentence](contracts.md#rules-in-plain-words), or a mapping. Its `check` takes exactly one of `capability`, `imports`, `pattern`, `regex`, `require`, `max_lines`, `files`, `companion`, `needs`, `command`, `review` and `human`.
    keys:
      text: The rule in words.
      id: [Its name in findings., "by position: `INV-01`, `FORB-02`"]
      status: The status of its findings.
      source: Where `text` was taken from, as `AGENTS.md:12`. `validate` warns once that file no longer says it.
      paths: [Narrows the rule to these of the module's paths., all]
      except: Paths that the rule spares.
      tests: Whether it binds tests, those inside a Rust source file too.
      applies_to: Whose changes it binds.
      refuses: "[Examples](#an-example) that `validate` requires it to refuse."
      allows: "[Examples](#an-example) that `validate` requires it to allow."
      approvers: [Who may decide on its findings., the contract's]
      approvals: [How many people must approve., the contract's]
      check.capability: Forbids a [kind of access](rules.md#capabilities).
      check.imports: Forbids [importing](contracts.md#forbid-an-import) these modules, or any below them.
      check.indirect: With `imports`, also forbids reaching them through other files.
      check.pattern: Forbids code that matches this ast-grep pattern.
      check.language: The language of `pattern`.
      check.regex: Forbids a matching line in any text file. It may span lines if it spells `\n`.
      check.at_most: With `regex`, how many matching lines each part may have.
      check.require: Each part must match this regular expression.
      check.max_lines: Each part has at most so many lines.
      check.in: The [part](contracts.md#check-names-sizes-and-commits) that `regex`, `require` or `max_lines` looks at.
      check.when: Only the parts that match this regular expression count.
      check.files: Forbids what a change may do to a file.
      check.companion: A new file needs a file at one of these paths. `{name}` is its own name less the suffix, and `{folder}` its folder.
      check.needs: The change must also add a line to one of these paths.
      check.command: A command that must pass whenever the module changes.
      check.review: An agent that reviews each change to the module, in a run whose crew has it. A concern that cites a changed line gives ESCALADE. Anything else gives RESERVE.
      check.human: Every change to the module is ESCALADE.

  - heading: "### An example"
    at: contract.code_contract.invariants.refuses
    text: An example is a change to one file. A plain text stands for `text`, or for `path` if the rule is about paths.
    keys:
      text: The file's content. For a rule on commits or branches, the message or the name.
      path: [The file's path., a file of the commonest kind that the rule binds]
      lines: Repeats the second line of `text`, or its only one, until it has so many.
      was: [The file's content before the change., the file is new]
      deleted: The change deletes the file.
      with: The paths of other files that the change adds.

  - heading: "## Policy"
    at: policy.pmo
    text: These go under `pmo`, in `contracts/pmo.yaml`. The file is optional.
    keys:
      setup: A command that installs dependencies before the checks. It has the network.
      checks: "[Commands that must pass](#a-check), by name."
      timeout: Seconds for each command.
      memory: [Megabytes for each command and all that it starts., three quarters of the machine]
      proof: "[Measures what the tests prove](evidence.md#prove-the-tests). A check's name is short for `{check: NAME}`. `init` writes it."
      proof.check: The check that runs the test suite.
      proof.people: The status of a gap in a person's change. With `OFF`, nothing is measured for people.
      proof.seconds: [The time allowed for measuring., "the most of 60, three times the check's, and 3 for each changed statement up to 600"]
      statuses: Maps the name of a [built-in rule](rules.md) to another status.
      unchecked: The status of a rule that crewgate cannot verify.
      protected: More paths that count as rules, such as the checks' own scripts. Agents may not change them.
      layers: An [order of packages](#layers), where each imports only those after it.
      changes: "[Rules on the whole change](#a-rule-on-the-whole-change)."
      extends: A [shared policy](contracts.md#share-a-policy), as `ADDRESS@COMMIT`.
      extends.url: The address of its repository.
      extends.commit: The full id of its commit.
      agents: "[Agents outside a crew](#an-outside-agent), by id."
      detect_agents: Recognises [coding agents](coding-agents.md#how-an-agent-is-recognised) by their marks.
      mode: On a forge, `observe` reports verdicts and blocks nothing.
      approvers: ["On a forge, [who may decide](deciding.md#who-may-decide).", anyone who can write]
      reviews: On a forge, an approving review counts as a decision. `init` writes `true`.
      self_approval: On a forge, people may approve findings on their own commits.
      max_rework: How many times a crew redoes refused work before a human is asked.
      run_examples: Runs the Python examples of a [bug report](stories.md#fix-a-bug). `init` writes `true`.
      sealed: "[Tests that a crew cannot read](crews.md#hide-tests-from-the-agents), and that no agent may change."
      hosts: The hosts that [agents' tools](crews.md#give-agents-tools) may reach.
      verdicts_branch: The branch of the [ledger](verdicts.md#the-ledger).
      signers: The public keys that [sign the ledger](verdicts.md#sign-the-ledger).
      signed_after: The last ledger commit that needs no signature.
      sign_local: With `false`, an approval in a clone's own ledger needs no signature. It never counts on the forge.

  - heading: "### A check"
    at: policy.pmo.checks
    text: A check is a command, or a mapping. See [Run checks](evidence.md).
    keys:
      run: The command.
      status: In place of `run`, the name of a [result of your own CI](evidence.md#use-your-own-cis-result).
      paths: [The check is required only if one of these changes. A list of only `!` patterns means every other path., all]
      env: Variables for the command, taken literally.

  - heading: "### Layers"
    at: policy.pmo.layers
    text: "`layers` is [a list of layers](contracts.md#keep-layers-in-order), or this mapping. A list of mappings states several orders, as a monorepo needs."
    keys:
      order: The layers, highest first.
      indirect: Also follows imports through other files.
      except: Paths that the rule spares.
      status: The status of its findings.

  - heading: "### A rule on the whole change"
    at: policy.pmo.changes
    text: Each needs `max_lines`, `max_files` or `needs`.
    keys:
      paths: The changed files that the rule counts.
      except: The files that it does not count.
      max_lines: The most lines added and removed. Blank lines, lines moved within a file, binary files and lock files do not count.
      max_files: The most files. Lock files do not count, and a moved file counts once.
      needs: The change must also add a line to one of these paths.
      applies_to: Whose changes it binds.
      status: The status of its finding.
      text: The rule in your own words.

  - heading: "### An outside agent"
    at: policy.pmo.agents
    text: See [Judge coding agents](coding-agents.md).
    keys:
      authors: The authors whose commits and pull requests are this agent's.
      branches: The branches that are this agent's, as patterns.
      paths: Where it may write. These may overlap the paths of contracts.

  - heading: "## Story"
    at: story
    text: These go between two `---` lines at the top of a [story](stories.md). All are optional.
    keys:
      id: [The workflow's id. It also names the branches., the file's name without `.md`]
      title: [The story's title., the first line]
      crew: [The crew that works on it., "the only crew, else `delivery`"]
      acceptance: Commands that must pass once the story is done.
      paths: Narrows where agents may write for this story. It never widens a perimeter.
      inputs: Values for the crew's [placeholders](crews.md#write-a-crew).
      bug: ["Whether the story [reports a bug](stories.md#fix-a-bug).", guessed from its words]

  - heading: "## Crew"
    at: crew
    text: See [Write a crew](crews.md). A crew's keys can be written in camelCase or in snake_case, so `topK` is also `top_k`.
    keys:
      goal: What the crew is for.
      name: [Its name., the file's or folder's]
      agents: ["The [agents](#agent), by id.", required]
      tasks: ["The [tasks](#task), by id. An autonomous crew may have none.", required]
      llm: The [model](#model) of the orchestrator, and the default for every agent.
      process: "[How tasks are scheduled](crews.md#choose-a-process)."
      managerAgent: The manager of a hierarchical crew.
      maxDynamicAgents: How many advisory agents an autonomous crew may add, named from `specialist-1` on.
      graphConfig.maxRetryCycles: How many times a graph crew tries a failed task again.
      graphConfig.circuitBreakerPreset: "[Limits](crews.md#limit-a-task) for a whole round. Reaching one fails the remaining tasks."
      graphConfig.maxTransitions: The most tries in a round.
      graphConfig.maxStateVisits: The most tries at one task.
      graphConfig.maxTotalDurationSeconds: The longest that a round may take.
      orchestrator: "[Who plans](coding-agents.md#let-claude-code-lead-a-crew)."
      planning: ["Whether the orchestrator [plans the story](stories.md#the-plan). Where it cannot, `true` has a model list up to five steps for each task.", on with a large model]
      recruitOwners: Adds to the crew any owner that only a contract names.
      confrontation: Whether agents [review each other's code](crews.md#let-agents-review-each-other).
      circuitBreaker: Default [limits](#circuit-breaker) for every task.
      memory: Whether agents [keep notes](crews.md#give-agents-memory) between tasks.
      memoryProvider: [Where the notes are kept., "`Sqlite`"]
      embeddingModel: An Ollama embedding model, of up to 1,024 dimensions, to find notes by meaning.
      rag.collections: "[Sets of documents](#documents), by name."
      verbose: Prints each state that a task enters.
      links: Has no effect, as crews do not talk to each other.

  - heading: "### Agent"
    at: crew.agents
    text: These go under `agents.ID`. An agent with a `class` or a `command` needs no `role` or `goal`.
    keys:
      role: [Who the agent is., required]
      goal: [What it works towards., required]
      backstory: More text about it, for the prompt.
      llm: Its [model](#model).
      tools: The [tools](crews.md#give-agents-tools) that it may call.
      toolPolicy.allow: The only tools that it may hold, even if a task adds others.
      toolPolicy.deny: Tools that it may never hold.
      knowledge: "[Documents](#knowledge) to quote in its prompt."
      maxIter: [The most turns in one try at a task., "for a small model 6, or 20 with tools"]
      tokenBudget: ["The most tokens, in and out, in one try.", "2,000,000"]
      maxRpm: [The most requests in a minute. Orkeon's default of 10 is not applied., no limit]
      allowDelegation: In an autonomous crew, its failed task goes once to another agent that may write those files.
      guardrails: "[Advice](#guardrails) for its system prompt."
      systemTemplate: Text around `{prompt}`, which stands for the system prompt.
      promptTemplate: Text around `{prompt}`, which stands for the task's prompt.
      class: A [Python agent](python.md#in-a-crew), as `path/to/file.py:Name`.
      command: An [outside program](coding-agents.md#put-a-program-in-a-crew), as a list of words.
      env: The names of the variables that `command` is given.
      verbose: Prints each state that its tasks enter.

  - heading: "### Task"
    at: crew.tasks
    text: These go under `tasks.ID`.
    keys:
      description: What to do.
      expectedOutput: What to deliver.
      agent: [Who does it. A hierarchical or autonomous crew can choose., "each in turn, with a warning"]
      dependencies: The tasks whose merged work it starts from.
      priority: Its place among the tasks that are ready.
      when: ["[Conditions](#when) for running it.", always]
      context: "`key: value` lines that are added to the description."
      samples: ["The most [fresh tries](crews.md#get-more-from-a-small-model) for the checks to choose from.", "1, or more for a small model"]
      humanInput: The task, its dependants and the checks wait for [a human's answer](deciding.md#answer-a-question).
      reportOnly: The agent writes a report, even if it owns code.
      mustFail: The task must deliver a test that makes a check or an acceptance command fail. It has three tries, and its dependants see the failure.
      fromExample: If a dependency [fixed a bug by search](stories.md#with-a-small-model), the failing example becomes the test, with no model.
      skill: The skill of a [Python agent](python.md#in-a-crew) that does the task.
      deliverable: A [file that the task owes](#deliverable).
      outputSchema: A JSON Schema that the reply must fit.
      tools: Tools to add to the agent's.
      llmOverride: "[Model](#model) settings that override the agent's."
      circuitBreaker: "[Limits](#circuit-breaker) that override the crew's."
      guardrails: "[Advice](#guardrails) to add to the agent's."
      asyncExecution: "Has no effect. Use `process: parallel`."

  - heading: "### When"
    at: crew.tasks.when
    text: The task [runs](crews.md#skip-tasks-that-have-nothing-to-do) if any one of these holds. The change is what its dependencies delivered or, if it has none, all the work so far.
    keys:
      mentions: The story has one of these words, in any case, in the plural or inside an identifier. `deploy*` matches any ending.
      changes: A changed path matches one of these patterns.
      owns: There is a change, and the agent owns a file that matches one of these patterns.
      touches: One of these words is in a changed path, line or function.
      capabilities: A changed line or function uses a listed capability, or cannot be analysed.

  - heading: "### Model"
    at: crew.llm
    text: "These go under `llm`. The task's override the agent's, which override the crew's, key by key. `llm: NAME` is short for `{model: NAME}`."
    keys:
      model: ["[The model's name](stories.md#choose-a-model). A cloud provider's name, such as `openai/gpt-4o`, gives a warning.", "`qwen2.5-coder:7b`"]
      host: [The server. `--jobs` counts for each server., "`OLLAMA_HOST`, or `OPENAI_BASE_URL`"]
      temperature: [How much replies vary., "0.2, and 0.7 for later samples and a small model's retries"]
      topP: The share of probability that tokens are drawn from.
      maxTokens: ["The longest answer. A model that thinks gets up to 4,096 tokens more.", "[by the model's size](stories.md#large-and-small-models)"]
      thinking.enabled: [Whether the model thinks. By default it does not for JSON or for short replies., the model's]
      thinking.effort: How hard it thinks.
      responseFormat: Can make a report JSON. A task that writes source ignores it, with a warning.
      responseSchema.name: A title for the schema.
      responseSchema.schema: The JSON Schema that a report must fit.
      cache: Has no effect, as Ollama reuses the start of a prompt by itself.

  - heading: "### Deliverable"
    at: crew.tasks.deliverable
    text: A reply that does not fit its JSON Schema is refused. A `$ref` to another document is never fetched.
    keys:
      path: The file. One outside the agent's perimeter is put under `reports/<workflow>/<agent>/`, with a warning.
      source: With `final_message` the file is the agent's reply, and with `structured_output` that reply must be JSON. With `tool_call` the agent writes the file. With `none` it is not required.
      format: Its format. JSON and YAML must parse.
      schemaPath: A file with its JSON Schema, from the crew's folder. Also `schema_path`.
      schemaInline: Its JSON Schema, written in place. Also `schema_inline`.

  - heading: "### Guardrails"
    at: crew.agents.guardrails
    text: Guardrails are only text in the system prompt. To enforce something, write a contract.
    keys:
      preset: Ready-made advice. `analysis` says to invent nothing, report a tool's failure and write no code. `strict` also says to back each claim with a tool's result. `creative` says to keep facts apart from invention.
      header: A line above the rules.
      rules: Your own lines of advice.
      toolRules: Advice by tool, shown only to an agent that holds the tool.

  - heading: "### Circuit breaker"
    at: crew.circuitBreaker
    text: These [limit one try at a task](crews.md#limit-a-task). The task's override the crew's, which override the preset's.
    keys:
      preset: Sets the next five keys.
      maxTransitions: The most changes of state.
      stateTimeoutSeconds: The longest time in one state.
      maxStateVisits: The most visits to one state.
      maxTotalDurationSeconds: The longest time in all.
      useDegradedMode: At a limit, delivers the usable files in place of failing.
      maxRetries: The most new tries after a failure.
      maxValidationRetries: The most refused replies.
      maxToolCallsPerRound: The most tool calls and `READ` lines.

  - heading: "### Documents"
    at: crew.rag.collections
    text: These go under `rag.collections.NAME`. A token is counted as three bytes.
    keys:
      sources: Files, folders or patterns, from the root. A URL is an error, and so is a source that matches no UTF-8 text.
      chunking.strategy: Where a passage ends. `recursive` tries a paragraph, a line, then a sentence. `markdown` tries a heading first. `paragraph` and `sentence` end at one of those, and `fixed` at any word.
      chunking.maxTokens: The size of a passage. Also `max_tokens`.
      chunking.overlap: The tokens that the next passage repeats, up to half of one.

  - heading: "### Knowledge"
    at: crew.agents.knowledge
    text: Each entry of an agent's `knowledge` is a collection's name, or this mapping.
    keys:
      collection: The collection's name.
      topK: The most excerpts.
      minScore: ["The least score from 0 to 1, as a share of the best excerpt's. Also `min_score`.", "0"]
      maxContextTokens: The most room for excerpts. They never take over a quarter of the prompt's free room. Also `max_context_tokens`.

# A rule's usual status: [on an agent's change, on a person's].
rules:
  PERIMETER: [NON_CONFORME, ""]
  SHARED-FILE: [NON_CONFORME, ""]
  SYNTHESIS: [NON_CONFORME, NON_CONFORME]
  POLICY: [ESCALADE, ESCALADE]
  DEAD-RULE: [ESCALADE or RESERVE, ESCALADE or RESERVE]
  CHANGE: [NON_CONFORME, NON_CONFORME]
  LEDGER: [NON_CONFORME, NON_CONFORME]
  CHECK: [NON_CONFORME, NON_CONFORME]
  MERGE: [NON_CONFORME, NON_CONFORME]
  SECRET: [NON_CONFORME, NON_CONFORME]
  INTERFACE: [ESCALADE, ESCALADE]
  UNREADABLE: [NON_CONFORME, ESCALADE]
  TEST-WEAKENED: [NON_CONFORME, RESERVE]
  PLACEHOLDER: [NON_CONFORME, ""]
  OVERFIT: [RESERVE, ""]
  SUPPRESSION: [RESERVE, ""]
  DEPENDENCY: [ESCALADE, ""]
  DAMAGE: [NON_CONFORME, ""]
  BAD-EDIT: [NON_CONFORME or RESERVE, ""]
  STILL-USED: [NON_CONFORME, ""]
  ARTIFACT: [NON_CONFORME, ""]
  MIGRATION: [ESCALADE, ""]
  GENERATED: [RESERVE, ""]
  SAFEGUARD: [ESCALADE or RESERVE, ""]
  SWALLOWED-ERROR: [RESERVE, ""]
  CHECK-WEAKENED: [RESERVE, ""]
  CONFLICT: [ESCALADE, ""]
  INCOMPLETE: [ESCALADE, ""]
  DOUBTFUL-FIX: [RESERVE, ""]
  NOT-DONE: [NON_CONFORME, ""]
  UNPROVEN: [RESERVE, RESERVE]
