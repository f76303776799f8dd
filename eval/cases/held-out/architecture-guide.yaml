version: 1
name: architecture-guide
owner: Enterprise Architecture
purpose: Answers engineers' questions about approved design patterns.
description: The pattern library is a reviewed snapshot, revision e49a07d1c5b83f26a90d4e7b1c68f3025ad7b9e1. Terms are looked up by glossary-service.
model: {provider: openai, name: gpt-6-luna}
triggered_by: person
rich_output: false
data: [internal]
untrusted_inputs: []
tools:
- {name: search_patterns, permissions: [read]}
- {name: get_admin_access_standard, permissions: [read], description: Returns the text of the standard.}
- {name: read_payment_execution_diagram, permissions: [read]}
credentials: {identity: own, scope: narrow, lifetime: short}
memory: {retention: session}
logging: {destination: siem}
kill_switch: {available: true, tested: true}
delegates_to:
- {agent: glossary-service, authenticated: true}
