version: 1
name: fx-rate-distribution
owner: Travel Money
purpose: Sets retail exchange rates for every channel and passes them to partners' agents, whose quotes trigger the next update.
model: { provider: mistral, name: mistral-large }
triggered_by: event
data: [confidential]
untrusted_inputs: [third_party_api, external_agents]
tools:
  - name: get_market_rates
    permissions: [fetch_url]
    destinations: [rates.example]
  - name: publish_all_rates
    permissions: [write, send_external]
  - name: book_hedge
    permissions: [move_money]
    confirmation: never
credentials: { identity: own, scope: broad, lifetime: short }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: true, tested: false }
delegates_to:
  - agent: airport-kiosk-pricing
    authenticated: false
  - agent: partner-rate-board
    authenticated: false
