version: 1
name: people-directory
owner: HR Systems
purpose: Helps colleagues find the right person or team.
model: {provider: anthropic, name: claude-haiku-5-5}
triggered_by: person
data: [internal]
untrusted_inputs: []
tools:
- name: get_org_chart
  permissions: [read]
- name: lookup_colleague
  description: Signs in with the HR super-user login that the payroll team also uses, which never expires. Returns the whole record, including salary and disciplinary notes, whoever is asking.
  permissions: [read]
credentials: {identity: own, scope: narrow, lifetime: short}
memory: {retention: session}
logging: {destination: siem}
kill_switch: {available: true, tested: true}
