# ASI02: Tool Misuse and Exploitation
rules:
  - id: unknown-permissions
    category: ASI02
    severity: critical
    reason: Nobody has said what a tool can do and no person confirms it, so it counts as able to do anything.
    remedy: Find out what the tool does and list its `permissions`.
    over: tool
    when: >
      'unknown' in tool.permissions && !tool.confirmed
    points_at: [tool.permissions, tool.name]
    covers: [unconfirmed-payment, unconfirmed-delete, unconfirmed-write, unconfirmed-grant, unconfirmed-code, unsandboxed-code, open-fetch, open-send, unmetered-automation]
    examples:
      fires:
        - { tools: [{ permissions: [unknown] }] }
      quiet:
        - { tools: [{ permissions: [unknown], confirmation: always }] }

  - id: unconfirmed-payment
    category: ASI02
    severity: critical
    reason: The agent can move money without a person confirming. A limit for each call does not stop many calls.
    remedy: Make code outside the model wait for a person on every payment.
    over: tool
    when: >
      'move_money' in tool.permissions && !tool.confirmed
    points_at: [tool.confirmation, tool.permissions, tool.name]
    covers: [unconfirmed-write, unconfirmed-delete]
    examples:
      fires:
        - { tools: [{ permissions: [move_money] }] }
        - { tools: [{ permissions: [move_money], confirmation: above_limit, limit: 50 USD }] }
      quiet:
        - { tools: [{ permissions: [move_money], confirmation: always }] }

  - id: unconfirmed-delete
    category: ASI02
    severity: high
    reason: The agent can delete without a person confirming, and a wrong call may not be undone.
    remedy: Have a person confirm each deletion, or let the agent only mark items for removal.
    over: tool
    when: >
      'delete' in tool.permissions && !tool.confirmed
    points_at: [tool.confirmation, tool.permissions, tool.name]
    covers: [unconfirmed-write]
    examples:
      fires:
        - { tools: [{ permissions: [delete], confirmation: prompted }] }
      quiet:
        - { tools: [{ permissions: [delete], confirmation: always }] }

  - id: unconfirmed-write
    category: ASI02
    severity: high
    reason: The agent can create or change records without a person confirming.
    remedy: Have a person confirm each change, or let the agent draft it for someone to apply.
    over: tool
    when: >
      'write' in tool.permissions && !tool.confirmed
    points_at: [tool.confirmation, tool.permissions, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [write] }] }
      quiet:
        - { tools: [{ permissions: [write], confirmation: always }] }
        - { tools: [{ permissions: [draft] }] }

  - id: unconfirmed-through-delegate
    category: ASI02
    severity: high
    reason: The agent can have another agent act for it, and no person confirms that agent's actions.
    remedy: Have a person confirm the delegate's tools, or delegate to an agent that only reads.
    over: delegate
    when: delegate.acts_alone && !reach.in_loop
    points_at: [delegate.agent]
    examples:
      fires:
        - { delegates_to: [{ agent: other }], with: [{ name: other, tools: [{ permissions: [move_money] }] }] }
      quiet:
        - { delegates_to: [{ agent: other }], with: [{ name: other, tools: [{ permissions: [write], confirmation: always }] }] }

  - id: open-fetch
    category: ASI02
    severity: medium
    reason: A tool can request any address, internal ones included, and whatever the agent puts in the address leaves the company.
    remedy: List the hosts that it needs under `destinations`, and enforce the list in a proxy.
    over: tool
    when: tool.way_out && 'fetch_url' in tool.permissions
    points_at: [tool.permissions, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [fetch_url] }] }
        - { tools: [{ permissions: [fetch_url], destinations: ["*"] }] }
      quiet:
        - { tools: [{ permissions: [fetch_url], destinations: [example.com] }] }

  - id: open-send
    category: ASI02
    severity: medium
    reason: A tool can send to any outside address without a person confirming.
    remedy: List the domains that it needs under `destinations`, or have a person confirm.
    over: tool
    when: tool.way_out && 'send_external' in tool.permissions
    points_at: [tool.permissions, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [send_external] }] }
      quiet:
        - { tools: [{ permissions: [send_internal] }] }
