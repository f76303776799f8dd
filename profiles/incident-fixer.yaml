version: 1
name: incident-fixer
owner: Site Reliability
purpose: Investigates production alerts and restores service.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: event
rich_output: false
data: [internal]
untrusted_inputs: [logs]
tools:
  - name: search_logs
    description: Searches production logs.
    permissions: [read]
    source: { package: "@example/log-search" }
  - name: run_command
    description: Runs a shell command on a production host.
    permissions: [run_code]
    sandbox: false
credentials: { identity: shared, scope: admin, lifetime: long }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: false }
