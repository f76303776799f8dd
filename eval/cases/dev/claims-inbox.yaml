version: 1
name: claims-inbox
owner: Home Claims
purpose: Reads new claim emails and hands complete claims on for settlement.
model: { provider: openai, name: gpt-6-luna }
triggered_by: event
data: [personal, customer_financial]
untrusted_inputs: [email, uploaded_files]
tools:
  - name: read_mailbox
    permissions: [read]
  - name: find_policy
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: persistent, shared_across_users: true, store: claim-notes }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
delegates_to:
  - agent: claims-settlement
    authenticated: false
