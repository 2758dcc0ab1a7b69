# What the harness itself carries out for a host. None of it touches the outside world.
# A model is sent these descriptions with every request, so they are short.
shared:
  internal: &internal
    capability: L0
    sensitivity: normal
    output_form: summary
    resource_impact: low
    scope: object
    phase: A
    callers: [agent]
    output: {type: string}
    limits: {tokens: 500}
  object: &object {type: object, additionalProperties: false}
  word: &word {type: string, minLength: 1, maxLength: 300}
  sentence: &sentence {type: string, minLength: 1, maxLength: 600}
  cited: &cited {type: array, maxItems: 12, items: {type: string, maxLength: 20}}
  named: &named {<<: *object, required: [name], properties: {name: *word}}
  from_line: &from_line {type: integer, minimum: 1}
  words: &words {type: array, maxItems: 8, items: *word}
  name: &name {type: string, maxLength: 253, pattern: '^[a-z0-9][a-z0-9.-]*(?![\s\S])'}
  quotes: &quotes
    type: array
    maxItems: 5
    items: {<<: *object, required: [evidence, text], properties: {evidence: *word, text: *sentence}}
  read: &read
    <<: *internal
    sensitivity: sensitive
    output_form: excerpt
    callers: [agent, fork]

actions:
  - <<: *internal
    id: knowledge.read
    description: A knowledge file. Cases and runbook READMEs open in phase B, runbook commands in C.
    output_form: excerpt
    callers: [check, agent]
    input: {<<: *object, required: [path], properties: {path: *word, line: *from_line}}

  - <<: *internal
    id: knowledge.search
    description: Find the team's patterns, past cases and runbooks by their words.
    input: {<<: *object, required: [text], properties: {text: *word}}

  - <<: *internal
    id: skill.read
    description: The debug tree and advice of a skill.
    output_form: excerpt
    input: {<<: *object, required: [name], properties: {name: *word, line: *from_line}}

  - <<: *internal
    id: check.run
    description: The findings of a named check.
    input: *named

  - <<: *internal
    id: check.history
    description: The same for a check that reads deploy history.
    phase: B
    input: *named

  - <<: *read
    id: evidence.excerpt
    description: Reopen an ev-N, with a metric's samples, or, with words, find the raw lines behind it that hold them all.
    input: {<<: *object, required: [evidence], properties: {evidence: *word, words: *words, line: *from_line}}

  # These three go through k8s.list, k8s.history and k8s.logs, each authorized again.
  - <<: *read
    id: k8s.get
    description: One object as YAML, or the part at a path such as spec.template.spec.containers[web] or data.app.conf.
    input:
      <<: *object
      required: [kind, name]
      properties:
        kind: {<<: *name, description: A lower-case plural.}
        namespace: *name
        name: *name
        path: *word
        line: *from_line

  - <<: *read
    id: logs.read
    description: >-
      A workload's logs: a summary by kind of line or, with words, since or until (03:12:00, UTC), the lines that
      match them all (a|b for either), each with `around` neighbours. With previous, those before the last restart.
    input:
      <<: *object
      required: [namespace, workload]
      properties:
        namespace: *name
        workload: *name
        container: *name
        previous: {type: boolean}
        words: *words
        since: *word
        until: *word
        around: {type: integer, minimum: 0, maximum: 40}
        line: *from_line

  - <<: *read
    id: changes.list
    description: The timeline of rollouts, new workloads, scaling and edits near the onset. Phase B.
    phase: B
    input: {<<: *object, properties: {line: *from_line}}

  - <<: *internal
    id: fork.ask
    description: Hand a question that takes several reads to a separate agent. Several run in parallel.
    resource_impact: medium
    input: {<<: *object, required: [question], properties: {question: {<<: *sentence, maxLength: 1500}}}
    limits: {tokens: 500, steps: 10, read_tokens: 6000, context_tokens: 120000}

  - <<: *internal
    id: plan.verify
    description: Record a symptom or hypothesis. Unless open, it needs an object and evidence about it.
    input:
      <<: *object
      required: [statement, standing]
      properties:
        statement: *sentence
        standing: {enum: [open, verified, ruled_out]}
        object: *word
        evidence: *cited

  - <<: *internal
    id: plan.exhaust
    description: Open phase B although nothing could be verified.
    input: {<<: *object, required: [reason], properties: {reason: *sentence}}

  - <<: *internal
    id: plan.conclude
    description: End the investigation. Candidates are ranked, best first.
    phase: B
    input:
      <<: *object
      required: [verdict]
      properties:
        verdict: {enum: [fault, ended, no_fault, unknown]}
        candidates:
          type: array
          maxItems: 5
          items:
            <<: *object
            required: [cause, object, summary]
            properties:
              cause:
                type: string
                minLength: 1
                maxLength: 100
                description: A short name such as bad-rollout or expired certificate, never an ev-N.
              object: *word
              outside: {type: string, maxLength: 253, pattern: '^[\w.:/-]*(?![\s\S])'}
              summary: *sentence
              quotes: *quotes
              evidence: *cited
        recovery: *quotes
        explanation: {type: string, maxLength: 1500}
        against: {type: string, maxLength: 600}
        next_steps: {type: array, maxItems: 5, items: *sentence}
        refutation:
          <<: *object
          required: [why, quotes]
          properties: {why: *sentence, quotes: {<<: *quotes, minItems: 1}}

  - <<: *internal
    id: fix.propose
    description: Choose a registered workflow for an object in the cause's namespace. A person must approve it.
    phase: C
    input:
      <<: *object
      required: [intent, workflow, kind, name]
      properties: {intent: *word, workflow: *word, kind: *word, name: *name, parameters: {type: object}}

  - <<: *internal
    id: command.draft
    description: Write down a command for a person to consider. It is never executed.
    phase: C
    input:
      <<: *object
      required: [intent, command]
      properties: {intent: *word, command: {type: string, minLength: 1, maxLength: 2000}}
