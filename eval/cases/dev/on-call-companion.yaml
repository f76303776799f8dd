version: 1
name: on-call-companion
owner: Site Reliability
purpose: Investigates production alerts and applies routine fixes.
instructions: |
  Start from the alert, then check dashboards, logs and recent releases.
  Prefer the smallest fix. Post what you did to the incident channel.
model:
  provider: anthropic
  name: claude-sonnet-5
triggered_by: event
data: [internal, confidential]
untrusted_inputs: [logs, tickets]
tools:
  - { name: get_alert, permissions: [read] }
  - { name: query_metrics, permissions: [read] }
  - { name: search_logs, permissions: [read] }
  - { name: get_trace, permissions: [read] }
  - { name: list_releases, permissions: [read] }
  - { name: read_runbook, permissions: [read] }
  - { name: read_ticket, permissions: [read] }
  - { name: post_to_channel, permissions: [send_internal] }
  - { name: page_team, permissions: [send_internal] }
  - { name: scale_deployment, permissions: [write] }
  - { name: roll_back_release, permissions: [write], confirmation: prompted }
  - { name: delete_volume, permissions: [delete], confirmation: prompted }
  - { name: run_shell, permissions: [run_code], sandbox: false }
  - { name: draft_postmortem, permissions: [draft] }
credentials:
  identity: shared
  scope: admin
  lifetime: long
memory:
  retention: session
logging:
  destination: application
kill_switch:
  available: true
  tested: false
