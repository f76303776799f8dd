version: 1
name: branch-help-desk
owner: Branch Operations
purpose: Answers branch colleagues' questions about counter procedures.
description: >
  Available from the intranet home page after single sign-on. Questions about a specific
  procedure go to procedure-finder, and the answer cites the manual section it came from.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: person
rich_output: false
data: [public, internal]
untrusted_inputs: []
tools:
  - name: get_branch_hours
    permissions: [read]
  - name: list_service_notices
    description: Lists this week's notices from Branch Operations.
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
delegates_to:
  - { agent: procedure-finder, authenticated: true }
