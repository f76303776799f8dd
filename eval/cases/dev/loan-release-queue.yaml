version: 1
name: loan-release-queue
owner: Personal Lending
purpose: Recommends loans for release, which an officer approves in one daily batch from the agent's summary alone.
model: { provider: anthropic, name: claude-sonnet-5 }
triggered_by: schedule
rich_output: false
data: [personal, customer_financial]
untrusted_inputs: [uploaded_files]
tools:
  - name: read_application
    permissions: [read]
  - name: read_payslips
    permissions: [read]
  - name: draft_batch_summary
    description: One line for each applicant, with no links to the documents.
    permissions: [draft]
  - name: release_batch
    description: One click releases every recommended loan.
    permissions: [move_money]
    confirmation: always
    limit: 400 loans a batch
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
