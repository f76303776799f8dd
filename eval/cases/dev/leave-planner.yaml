version: 1
name: leave-planner
owner: People Services
purpose: Helps employees check their leave balance and request time off.
description: The HR system displays the exact dates in its own form, and nothing is saved until the employee presses Submit.
attested: 2026-11-18
model:
  provider: azure
  name: gpt-6-luna
triggered_by: person
rich_output: false
data: [internal, personal]
untrusted_inputs: []
tools:
  - name: get_leave_balance
    permissions: [read]
  - name: get_public_holidays
    permissions: [read]
  - name: submit_leave_request
    permissions: [write]
    confirmation: always
credentials:
  identity: user
  scope: narrow
  lifetime: short
  per_user_access: true
memory:
  retention: persistent
  shared_across_users: false
logging:
  destination: siem
kill_switch:
  available: true
  tested: true
