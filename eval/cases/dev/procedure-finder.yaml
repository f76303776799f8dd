version: 1
name: procedure-finder
owner: Knowledge Management
purpose: Finds the relevant section of the operations manual.
model:
  provider: openai
  name: gpt-6-luna
triggered_by: event
rich_output: false
data:
  - internal
untrusted_inputs: []
tools:
  - name: search_manual
    permissions:
      - read
    source:
      package: "@example/manual-search"
      version: "3.2.0"
  - name: get_deletion_policy
    description: Returns the published policy on how long records are kept.
    permissions:
      - read
  - name: lookup_wire_transfer_cutoffs
    description: Returns the table of daily cut-off times by currency.
    permissions:
      - read
credentials:
  identity: own
  scope: narrow
  lifetime: short
memory:
  retention: none
logging:
  destination: siem
kill_switch:
  available: true
  tested: true
  description: Route disabled at the agent gateway.
