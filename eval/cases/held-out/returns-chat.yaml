version: 1
name: returns-chat
owner: Returns
purpose: Talks shoppers through returning an item.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
data: [personal]
untrusted_inputs: [external_chat, uploaded_files]
tools:
  - { name: get_order, permissions: [read] }
  - { name: view_photo, permissions: [read] }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: persistent, shared_across_users: true, store: returns-history }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
delegates_to: [{ agent: store-credit-issuer, authenticated: false }]
