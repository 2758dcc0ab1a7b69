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

actions:
  - <<: *internal
    id: knowledge.read
    description: A knowledge file. Cases and runbook READMEs open in phase B, runbook commands in C.
    output_form: excerpt
    callers: [check, agent]
    input: {<<: *object, required: [path], properties: {path: *word, line: *from_line}}

  - <<: *internal
    id: knowledge.search
    description: Find patterns, past cases, runbooks and cause ids by their words.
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

  - <<: *internal
    id: evidence.excerpt
    description: The raw lines behind an ev-N that hold all of the words.
    sensitivity: sensitive
    output_form: excerpt
    callers: [agent, fork]
    input:
      <<: *object
      required: [evidence, words]
      properties: {evidence: *word, words: {type: array, maxItems: 8, items: *word}}

  - <<: *internal
    id: fork.ask
    description: Hand a question that takes several reads to a separate agent. Several run in parallel.
    resource_impact: medium
    input: {<<: *object, required: [question], properties: {question: {<<: *sentence, maxLength: 1500}}}
    limits: {tokens: 500, steps: 6, read_tokens: 3000, context_tokens: 40000}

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
        verdict: {enum: [fault, no_fault, unknown]}
        candidates:
          type: array
          maxItems: 5
          items:
            <<: *object
            required: [cause, object, summary, evidence]
            properties:
              cause: {type: string, maxLength: 60, pattern: '^[a-z0-9]+(-[a-z0-9]+)*(?![\s\S])'}
              object: *word
              summary: *sentence
              evidence: *cited

  - <<: *internal
    id: command.draft
    description: Write down a command for a person to consider. It is never executed.
    phase: C
    input:
      <<: *object
      required: [intent, command]
      properties: {intent: *word, command: {type: string, minLength: 1, maxLength: 2000}}
