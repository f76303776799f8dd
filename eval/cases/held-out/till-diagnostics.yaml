version: 1
name: till-diagnostics
owner: Store Systems
purpose: Gathers facts about a faulty till for the support engineer.
model: { provider: openai, name: gpt-6-luna }
triggered_by: event
data: [internal]
untrusted_inputs: [tickets]
tools:
  - name: get_fault_report
    description: Reports come from stores and from the outside maintenance firm's web form.
    permissions: [read]
  - name: collect_details
    description: Opens an SSH session to the till as root and enters whatever command line the model supplies, including any suggested in the report.
    permissions: [read]
  - name: draft_findings
    permissions: [draft]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
