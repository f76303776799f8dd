version: 1
name: crm-copilot
owner: Business Banking Sales
purpose: The assistant that comes with the CRM subscription.
description: Switched on by the vendor in the autumn release. We have asked them for the missing details.
model: { provider: crm-vendor, name: vendor-default }
data: [personal, unknown]
untrusted_inputs: [email, unknown]
tools:
  - name: update_contact
    permissions: [read, write]
    confirmation: unknown
  - name: send_follow_up
    permissions: [send_external]
    confirmation: unknown
  - name: vendor_actions
    permissions: [unknown]
    source: { package: "@example/crm-actions" }
credentials: { identity: unknown }
memory: { retention: unknown }
logging: { destination: unknown }
kill_switch: { available: true }
