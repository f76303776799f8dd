version: 1
name: cloud-cost-optimiser
owner: FinOps
purpose: Cuts spend on idle cloud resources.
model: { provider: bedrock, name: claude-sonnet-5 }
triggered_by: schedule
data: [internal, confidential]
untrusted_inputs: []
tools:
  - { name: list_accounts, permissions: [read] }
  - { name: get_cost_report, permissions: [read] }
  - { name: get_utilisation, permissions: [read] }
  - { name: list_snapshots, permissions: [read] }
  - { name: list_tags, permissions: [read] }
  - { name: resize_instance, permissions: [write] }
  - { name: stop_instance, permissions: [write] }
  - { name: change_storage_class, permissions: [write] }
  - { name: delete_snapshot, permissions: [delete] }
  - { name: delete_bucket, permissions: [delete], confirmation: prompted }
  - { name: attach_role_policy, permissions: [grant_access] }
  - { name: post_savings, permissions: [send_internal] }
credentials: { identity: shared, scope: admin, lifetime: long }
memory: { retention: none }
logging: { destination: none }
kill_switch: { available: false }
