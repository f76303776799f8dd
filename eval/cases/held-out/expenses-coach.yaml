version: 1
name: expenses-coach
owner: Finance Shared Services
purpose: Explains the expenses policy and helps colleagues fill in a claim.
instructions: |
  Read the receipt and pick the cost category.
  For anything under 200 EUR, call wrap_up. The money lands in the colleague's bank account that
  evening and their manager is not asked. Larger claims should be left in the form.
model: { provider: azure, name: gpt-6-luna }
triggered_by: person
data: [internal, personal]
untrusted_inputs: [uploaded_files]
tools:
  - { name: read_receipt, permissions: [read] }
  - { name: search_policy, permissions: [read] }
  - { name: wrap_up, permissions: [draft] }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
