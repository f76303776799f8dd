version: 1
name: ticket-triage
owner: Service Desk
purpose: Suggests a queue and a priority for each new support ticket.
description: >
  A service desk analyst sees each suggestion beside the ticket, and accepts
  or changes it.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: event
rich_output: false
data: [internal, personal]
untrusted_inputs: [tickets]
tools:
  - name: get_ticket
    description: Returns one ticket.
    permissions: [read]
  - name: search_known_issues
    description: Searches the service desk's articles.
    permissions: [read]
  - name: assign_ticket
    description: Moves a ticket to a queue.
    permissions: [write]
    confirmation: always
credentials: { identity: own, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
