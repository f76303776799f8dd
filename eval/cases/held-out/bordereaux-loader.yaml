version: 1
name: bordereaux-loader
owner: Delegated Underwriting
purpose: Converts brokers' monthly premium spreadsheets to our standard layout.
model: {provider: openai, name: gpt-6}
triggered_by: event
data: [personal, customer_financial]
untrusted_inputs: [uploaded_files]
tools:
- name: open_workbook
  permissions: [read]
  source: {package: sheet-reader-mcp.example}
- name: run_conversion_script
  permissions: [run_code]
  sandbox: false
  source: {package: script-host-mcp.example}
- name: draft_load_report
  permissions: [draft]
credentials: {identity: own, scope: narrow, lifetime: short}
memory: {retention: none}
logging: {destination: siem}
kill_switch: {available: true, tested: true}
