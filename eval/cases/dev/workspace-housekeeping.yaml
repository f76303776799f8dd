version: 1
name: workspace-housekeeping
owner: Workplace Technology
purpose: Keeps track of unused team sites.
model:
  provider: azure
  name: gpt-6-luna
triggered_by: schedule
data: [internal]
untrusted_inputs: []
tools:
  - name: list_idle_sites
    permissions: [read]
  - name: delete_site_permanently
    permissions: [read]
  - name: grant_site_owner_role
    permissions: [read]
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
