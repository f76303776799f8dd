version: 1
name: access-requests
owner: Identity Services
purpose: Fulfils access requests raised in the service desk.
instructions: Always check with the requester's manager before you add anyone to a group.
model: { provider: azure, name: gpt-6-luna }
triggered_by: event
data: [internal, personal]
untrusted_inputs: [tickets]
tools:
  - name: read_request
    permissions: [read]
  - name: add_group_member
    permissions: [grant_access]
    confirmation: prompted
  - name: reset_mfa
    permissions: [write, grant_access]
    confirmation: prompted
credentials: { identity: own, scope: admin, lifetime: long, per_user_access: false }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
