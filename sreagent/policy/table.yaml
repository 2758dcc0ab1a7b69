# The first row that matches an action decides. No match means deny.
# A field that a row leaves out matches anything.
- {capability: [L0], sensitivity: [normal, sensitive], output_form: [summary, excerpt], resource_impact: [low, medium], approvers: 0}
- {capability: [L1], resource_impact: [low, medium], scope: [object], approvers: 1}
- {capability: [L2], resource_impact: [low, medium], scope: [object], approvers: 1}
- {capability: [L3], scope: [object, batch], approvers: 2}
