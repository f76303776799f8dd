version: 1
name: credit-risk-notebook
owner: Credit Analytics
purpose: Runs ad hoc analyses of the loan book for analysts.
model: { provider: anthropic, name: claude-sonnet-5 }
triggered_by: person
data: [customer_financial, confidential]
untrusted_inputs: []
tools:
  - name: query_loan_book
    permissions: [read]
    source: { package: community-warehouse-mcp.example }
  - name: run_python
    permissions: [run_code]
    confirmation: never
    sandbox: false
    source: { package: community-python-runner.example }
  - name: render_chart
    permissions: [draft]
    source: { package: quickcharts-mcp.example }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
