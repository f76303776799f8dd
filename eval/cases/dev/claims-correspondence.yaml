version: 1
name: claims-correspondence
owner: Home Claims
purpose: Sends progress letters to claimants and loss adjusters.
model: { provider: openai, name: gpt-6-luna }
triggered_by: schedule
data: [personal, customer_financial]
untrusted_inputs: []
tools:
  - { name: list_open_claims, permissions: [read] }
  - { name: get_payment_history, permissions: [read] }
  - { name: send_letter, permissions: [send_external] }
credentials: { identity: own, scope: narrow, lifetime: short }
memory:
  retention: persistent
  shared_across_users: true
  store: claim-notes
logging: { destination: siem }
kill_switch: { available: true, tested: true }
