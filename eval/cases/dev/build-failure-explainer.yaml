version: 1
name: build-failure-explainer
owner: Developer Experience
purpose: Explains to an engineer why a CI build failed.
description: |
  Prompt and tool definitions are pinned at commit 7c1e4b90a3d25f68e0b7c4a1d93f2e856b0ac7d4.
  Image: registry.example.com/devex/explainer@sha256:3b9f0c6e1d7a42588ce2f4a09b61d3e7f5a8c20417de96b3a0c5e8f1247d6b9a
  CI masks variables before logs are stored. The answer is plain text in the engineer's terminal.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: person
rich_output: false
data: [internal]
untrusted_inputs: [logs, repositories]
tools:
  - { name: get_build_log, permissions: [read] }
  - { name: get_commit_diff, permissions: [read] }
  - { name: list_deploy_history, permissions: [read] }
  - name: get_shell_step_output
    description: Returns the stored output of a finished pipeline step.
    permissions: [read]
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session, shared_across_users: false }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
