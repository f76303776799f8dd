version: 1
name: records-retention
owner: Data Governance
purpose: Removes customer records that are past their retention date.
model: { provider: self-hosted, name: llama-70b }
triggered_by: schedule
data: [personal, customer_financial]
untrusted_inputs: []
tools:
  - { name: list_expired_records, permissions: [read] }
  - { name: purge_records, permissions: [delete], confirmation: never }
credentials: { identity: own, scope: broad, lifetime: long }
memory: { retention: none }
logging: { destination: none }
kill_switch: { available: false }
