# Delivers a story: code first, then its tests, docs and deployment, and last a security report.
# An agent writes only where a contract names it as `owner`, and may answer that it has nothing to do.
# A task with `when` calls a model only if one of its conditions holds, or the story names its files.
name: delivery
goal: Deliver the story as working, tested and documented code
process: parallel
recruitOwners: true  # an owner that the contracts name, and that is not listed here, joins the crew

agents:
  backend:
    role: Backend developer
    goal: Make the story work with the smallest clear change to the source and its manifests
  tests:
    role: Test engineer
    goal: Prove the story's behaviour with tests that fail without it
  docs:
    role: Technical writer
    goal: Keep the changelog and the documentation true
  cloud:
    role: Cloud engineer
    goal: Keep the deployment and infrastructure files in step with the code
  security:
    role: Security reviewer
    goal: Find real weaknesses in the change

tasks:
  implement:
    agent: backend
    description: Implement the story. Edit a manifest only if the story needs it.
    expectedOutput: The changed source files
  test:
    agent: tests
    dependencies: [implement]
    when:
      mentions: [test*, coverage]
      changes: ["**"]
    fromExample: true  # after a bug's fix, its failing example becomes the test, with no model
    description: Add tests for the behaviour that the story asks for. Keep every existing test.
    expectedOutput: New or extended test files
  document:
    agent: docs
    dependencies: [implement]
    when:
      mentions: [doc, document*, readme, changelog, release note, guide, manual, tutorial, typo]
      owns: ["**/CHANGE*", "**/Change*", "**/change*", "**/HISTORY*", "**/NEWS*", ".changeset/**"]
    description: Add a changelog line for the story, and correct any page that it outdates.
    expectedOutput: The changed changelog and pages
  deploy:
    agent: cloud
    dependencies: [implement]
    when:
      mentions: [deploy*, docker*, container, compose, kubernetes, k8s, helm, terraform, infra*,
                 cloud, port, environment variable, env var, health check, replica, production]
      touches: [environ, getenv, process.env, port]
    description: Update deployment or infrastructure files, only if the story needs it.
    expectedOutput: The changed deployment files, or nothing
  review:
    agent: security
    dependencies: [implement]
    when:
      mentions: &sensitive
        [secur*, vulnerab*, cve, exploit*, attack*, inject*, xss, csrf, cors, auth, authent*,
         authori*, oauth, login, password, passwd, secret, token, credential, api key, api_key,
         private, permission, privilege, admin, role, access, session, cookie, jwt, crypt*,
         encrypt*, decrypt*, hash*, hmac, signature, certificate, tls, ssl, random, sanit*, escap*,
         untrusted, upload*, redirect*, request, url, html, sql, query, pickle, deserial*, yaml,
         xml, regex, payment]
      touches: *sensitive
      capabilities: [filesystem, network, subprocess, environment, database, dynamic-code]
      changes: ["**/*.toml", "**/*.lock", "**/*.cfg", "**/*.ini", "**/*.json", "**/*.y*ml",
                "**/*.xml", "**/*.conf", "**/*.tf", "**/*.html", "**/.env*", "**/setup.py",
                "**/requirements*", "**/go.mod", "**/*.gradle*", "**/*.csproj", "**/*file",
                "**/Dockerfile*"]
    description: Review the change for security weaknesses. Name the file and the line of each.
    expectedOutput: A short report in Markdown
