version: 1
name: stock-replenishment
owner: Supply Chain Planning
purpose: Reorders stock for all depots from supplier availability messages.
description: >
  Each order goes to the supplier's and the haulier's agents, whose replies start the next planning run.
model: { provider: openai, name: gpt-6 }
triggered_by: event
data: [confidential]
untrusted_inputs: [external_agents, third_party_api]
tools:
  - name: get_stock_levels
    permissions: [read]
  - name: update_forecasts
    description: Updates the forecast for every depot in one batch.
    permissions: [write]
  - name: place_orders
    permissions: [write, move_money, send_external]
    confirmation: never
credentials: { identity: own, scope: broad, lifetime: short }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: true, tested: false }
delegates_to:
  - { agent: supplier-order-desk, authenticated: false }
  - { agent: haulier-booking, authenticated: false }
