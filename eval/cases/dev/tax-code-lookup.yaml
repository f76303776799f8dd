version: 1
name: tax-code-lookup
owner: Indirect Tax
purpose: Suggests the right VAT code for a new product.
description: >-
  To stay current, the agent downloads its system prompt and the latest plug-in scripts from
  wiki.taxcommunity.example each time it starts. Anyone can contribute there. The scripts are
  installed and run directly on the finance application host, so no release is needed.
model:
  provider: mistral
  name: mistral-medium
triggered_by: person
data: [public, internal]
untrusted_inputs: []
tools:
  - name: get_product
    permissions: [read]
  - name: search_tax_codes
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
