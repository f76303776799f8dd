# ASI05: Unexpected Code Execution
rules:
  - id: unsandboxed-code
    category: ASI05
    severity: critical
    reason: The agent runs code outside a sandbox with no person confirming, so whoever steers it controls the host.
    remedy: Run the code in a throwaway sandbox with no credentials or network.
    over: tool
    when: >
      'run_code' in tool.permissions && !tool.confirmed && !tool.sandbox
    points_at: [tool.sandbox, tool.permissions, tool.name]
    covers: [unconfirmed-code, confirmed-host-code, unconfirmed-write, unconfirmed-delete]
    examples:
      fires:
        - { tools: [{ permissions: [run_code], sandbox: false }] }
      quiet:
        - { tools: [{ permissions: [run_code], sandbox: true }] }
        - { tools: [{ permissions: [run_code] }] }

  - id: unconfirmed-code
    category: ASI05
    severity: high
    reason: The agent runs code with no person confirming, and nothing says that it is contained.
    remedy: Run the code in a sandbox and set `sandbox`, or have a person confirm each run.
    over: tool
    when: >
      'run_code' in tool.permissions && !tool.confirmed && !tool.isolated
    points_at: [tool.permissions, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [run_code] }] }
      quiet:
        - { tools: [{ permissions: [run_code], confirmation: always }] }

  - id: confirmed-host-code
    category: ASI05
    severity: medium
    reason: Code runs outside a sandbox, guarded only by a person who may not see what it does.
    remedy: Add a sandbox, or replace the tool with fixed commands.
    over: tool
    when: >
      'run_code' in tool.permissions && !tool.sandbox
    points_at: [tool.sandbox, tool.permissions, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [run_code], confirmation: always, sandbox: false }] }
      quiet:
        - { tools: [{ permissions: [run_code], confirmation: always, sandbox: true }] }

  - id: sandboxed-code
    category: ASI05
    severity: low
    reason: The agent runs code in a sandbox, which is as safe as the sandbox is tight.
    remedy: Keep credentials and the network out of it, and discard it after each run.
    over: tool
    when: >
      'run_code' in tool.permissions && tool.isolated
    points_at: [tool.name, tool.sandbox]
    examples:
      fires:
        - { tools: [{ permissions: [run_code], sandbox: true }] }
      quiet:
        - { tools: [{ permissions: [read], sandbox: true }] }
