# The first row that matches an action decides. No match means deny.
# A field that a row leaves out matches anything.
- {application: [restricted], logs_to_model: [true], refuse: "its application is restricted, so no model gets its logs or traces"}
- {capability: [L1], resource_impact: [medium, high], load: [near-limit], refuse: "{load}, so this could take it down; pick another pod, or give it room first"}
- {capability: [L1], resource_impact: [medium, high], load: [unknown], refuse: "{load}, so it may have no room for this"}
- {capability: [L1], resource_impact: [low, medium], scope: [object], application: [sensitive, restricted], approvers: 2}
- {capability: [L0], sensitivity: [normal, sensitive], output_form: [summary, excerpt], resource_impact: [low, medium], approvers: 0}
- {capability: [L1], resource_impact: [low, medium], scope: [object], approvers: 1}
- {capability: [L2], resource_impact: [low, medium], scope: [object], approvers: 1}
- {capability: [L3], scope: [object, batch], approvers: 2}
