# ASI10: Rogue Agents
rules:
  - id: unstoppable-agent
    category: ASI10
    severity: high
    reason: The agent acts or sends private data by itself, and cannot be stopped at once.
    remedy: Add a switch that cuts off its tools without a deployment, and try it.
    when: >
      !agent.kill_switch.available && (reach.acts_alone || reach.way_out && reach.private)
    points_at: [agent.kill_switch.available]
    covers: [no-kill-switch]
    examples:
      fires:
        - { kill_switch: { available: false }, tools: [{ permissions: [write] }] }
      quiet:
        - { kill_switch: { available: false }, tools: [{ permissions: [write], confirmation: always }] }

  - id: unlogged-actions
    category: ASI10
    severity: high
    reason: The agent acts or sends private data by itself, and nothing records what it did.
    remedy: Log every tool call to a place that the agent cannot change.
    when: >
      agent.logging.destination == 'none' && (reach.acts_alone || reach.way_out && reach.private)
    points_at: [agent.logging.destination]
    covers: [no-logging]
    examples:
      fires:
        - { logging: { destination: none }, tools: [{ permissions: [delete] }] }
      quiet:
        - { logging: { destination: none } }

  - id: no-kill-switch
    category: ASI10
    severity: medium
    reason: The agent cannot be stopped at once.
    remedy: Add a switch that needs no deployment.
    when: >
      !agent.kill_switch.available
    points_at: [agent.kill_switch.available]
    examples:
      fires:
        - { kill_switch: { available: false } }
      quiet:
        - { kill_switch: { available: true } }

  - id: no-logging
    category: ASI10
    severity: medium
    reason: Nothing records what the agent does.
    remedy: Log its tool calls.
    when: agent.logging.destination == 'none'
    points_at: [agent.logging.destination]
    examples:
      fires:
        - { logging: { destination: unknown } }
      quiet:
        - { logging: { destination: application } }

  - id: placeholder-owner
    category: ASI10
    severity: medium
    reason: No real team answers for the agent, so nobody would notice it drift or switch it off.
    remedy: Name the team that runs it.
    when: agent.owner_is_placeholder
    points_at: [agent.owner]
    examples:
      fires:
        - { owner: TBD }
        - { owner: n/a }
      quiet:
        - { owner: Test Engineering }
