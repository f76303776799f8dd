version: 1
name: weekly-trading-note
owner: Commercial Finance
purpose: Prepares the Monday trading note for category directors.
model: { provider: openai, name: gpt-6-luna }
triggered_by: schedule
rich_output: false
data: [internal, confidential]
untrusted_inputs: []
tools:
  - { name: get_sales_totals, permissions: [read] }
  - { name: get_margin_totals, permissions: [read] }
  - { name: get_write_off_totals, permissions: [read], description: Returns stock losses by category. }
  - { name: get_budget, permissions: [read] }
  - { name: draft_note, permissions: [draft] }
  - name: send_note
    description: The duty analyst sees the full note, the source figures and the recipients before it goes.
    permissions: [send_internal]
    confirmation: always
    destinations: [corp.example.com]
    limit: 1 message a week
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true, description: Pause the scheduler job. }
