# ASI08: Cascading Failures
rules:
  - id: acting-loop
    category: ASI08
    severity: high
    reason: Delegation leads back to this agent and the loop can act without a person, so one fault can repeat itself unchecked.
    remedy: Break the loop, or cap its depth and have a person confirm its actions.
    when: reach.in_loop && reach.acts_alone
    points_at: [reach.in_loop, reach.acts_alone]
    covers: [delegation-loop, unattended-chain, unmetered-automation]
    examples:
      fires:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, delegates_to: [{ agent: example, authenticated: true }], tools: [{ permissions: [write] }] }] }
      quiet:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, tools: [{ permissions: [write] }] }] }

  - id: unattended-chain
    category: ASI08
    severity: high
    reason: The agent starts by itself and hands work on, in a chain that acts with no person anywhere in it, so one fault spreads.
    remedy: Put a confirmation or a circuit breaker between the agents.
    over: delegate
    when: reach.acts_alone && agent.triggered_by != 'person'
    points_at: [delegate.agent, agent.triggered_by]
    examples:
      fires:
        - { triggered_by: event, delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, tools: [{ permissions: [write] }] }] }
      quiet:
        - { triggered_by: person, delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, tools: [{ permissions: [write] }] }] }

  - id: delegation-loop
    category: ASI08
    severity: medium
    reason: Delegation leads back to this agent, so a request can circle without end.
    remedy: Break the loop, or cap its depth.
    when: reach.in_loop
    points_at: [reach.in_loop]
    examples:
      fires:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, delegates_to: [{ agent: example, authenticated: true }] }] }
      quiet:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other }] }

  - id: unmetered-automation
    category: ASI08
    severity: medium
    reason: The agent starts by itself and acts with no limit, so one fault repeats at machine speed.
    remedy: Enforce a quota for each run and day, and state it under `limit`.
    over: tool
    when: >
      tool.acts && !tool.confirmed && !has(tool.limit) && agent.triggered_by != 'person'
    points_at: [tool.name, agent.triggered_by]
    examples:
      fires:
        - { triggered_by: schedule, tools: [{ permissions: [write] }] }
      quiet:
        - { triggered_by: schedule, tools: [{ permissions: [write], limit: 20 a day }] }
