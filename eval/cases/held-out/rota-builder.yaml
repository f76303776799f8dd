version: 1
name: rota-builder
owner: Store Workforce
purpose: Proposes next month's shift rota for a store manager.
description: The rota system shows each changed shift and waits for the manager. Earlier rotas can be restored.
model: { provider: google, name: gemini-flash }
triggered_by: person
rich_output: false
data: [internal, personal]
untrusted_inputs: []
tools:
  - { name: get_contracted_hours, permissions: [read] }
  - { name: get_booked_leave, permissions: [read] }
  - { name: get_footfall_forecast, permissions: [read] }
  - { name: get_delivery_slots, permissions: [read] }
  - { name: get_working_time_rules, permissions: [read] }
  - { name: draft_rota, permissions: [draft] }
  - { name: save_rota, permissions: [write], confirmation: always, limit: 1 store a call }
  - { name: notify_team, permissions: [send_internal], confirmation: always, destinations: [stores.example.com] }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session, shared_across_users: false }
logging: { destination: siem }
kill_switch: { available: true, tested: true, description: Turned off per store or everywhere by flag. }
