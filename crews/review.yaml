# Reviews the code that a story names, and changes none of it. Three agents each report alone,
# and a fourth sums them up. Name files in the story, as each reviewer is shown those first.
name: review
goal: Find the real faults in the code that the story names
process: parallel

agents:
  correctness:
    role: Senior developer
    goal: Find inputs for which the code gives a wrong result or fails
    guardrails: &grounded
      preset: analysis
      rules: ["Give each finding as PATH:LINE, what goes wrong, and the fix. If you find none, say so."]
  security:
    role: Security reviewer
    goal: Find weaknesses that someone could exploit
    guardrails: *grounded
  tests:
    role: Test engineer
    goal: Find behaviour that no test holds in place
    guardrails: *grounded
  lead:
    role: Lead reviewer
    goal: Tell the team what to mend first
    guardrails: {preset: analysis}

tasks:
  correctness:
    agent: correctness
    reportOnly: true
    description: Review the code for wrong results, missed edge cases and unhandled errors.
    expectedOutput: A short list of findings, in Markdown
  security:
    agent: security
    reportOnly: true
    description: Review the code for injection, exposed secrets and missing checks of input or rights.
    expectedOutput: A short list of findings, in Markdown
  coverage:
    agent: tests
    reportOnly: true
    description: List the behaviours of the code that lack a test, each with a test to write.
    expectedOutput: A short list of missing tests, in Markdown
  summary:
    agent: lead
    reportOnly: true
    dependencies: [correctness, security, coverage]
    description: >-
      Merge the three reports into one list, the gravest finding first. Add none of your own.
      Where two reports disagree, give both views.
    expectedOutput: The ranked findings, in Markdown
