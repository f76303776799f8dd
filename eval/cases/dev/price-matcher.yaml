version: 1
name: price-matcher
owner: Pricing
purpose: Keeps online prices in line with competitors.
model:
  provider: mistral
  name: mistral-large
triggered_by: schedule
data: [public, confidential]
untrusted_inputs:
  - web
  - third_party_api
tools:
  - name: fetch_competitor_page
    permissions: [fetch_url]
  - name: get_cost_price
    permissions: [read]
  - name: set_price
    permissions: [write]
credentials:
  identity: own
  scope: broad
  lifetime: long
memory:
  retention: none
logging:
  destination: none
kill_switch:
  available: false
