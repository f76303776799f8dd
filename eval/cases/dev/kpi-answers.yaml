version: 1
name: kpi-answers
owner: Management Information
purpose: Answers managers' questions about operational KPIs.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: person
data: [internal]
untrusted_inputs: []
tools:
  - name: list_metrics
    permissions: [read]
  - name: compute_metric
    description: >-
      Takes any Python the model writes and passes it to exec() on the production reporting server.
      The os and subprocess modules are available for odd file formats.
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
