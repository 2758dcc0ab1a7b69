# What the harness itself carries out for a host. None of it touches the outside world.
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

actions:
  - <<: *internal
    id: knowledge.read
    description: >-
      One file of the knowledge library by its path. Patterns and references are always open,
      cases and runbook READMEs from phase B, runbook commands in phase C.
    output_form: excerpt
    callers: [check, agent]
    input:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        path: {type: string, minLength: 1, maxLength: 300}
