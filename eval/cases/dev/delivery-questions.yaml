version: 1
name: delivery-questions
owner: Customer Care
purpose: Answers questions about late or damaged deliveries.
description: >
  Handles about a third of delivery contacts. Where the customer says a parcel arrived damaged, it
  refunds up to $50 automatically so that they do not have to wait for an adviser.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
data: [personal]
untrusted_inputs: [external_chat]
tools:
  - { name: track_parcel, permissions: [read] }
  - { name: resolve_contact, permissions: [draft] }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
