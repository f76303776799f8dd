# ASI09: Human-Agent Trust Exploitation
rules:
  - id: misled-confirmer
    category: ASI09
    severity: medium
    reason: A person confirms a weighty action on the word of an agent that outsiders can influence.
    remedy: Show the confirmer the real arguments and their source, drawn by code and not by the model.
    over: tool
    when: >
      tool.confirmed && reach.untrusted
      && tool.permissions.exists(p, p in ['move_money', 'grant_access', 'delete', 'run_code'])
    points_at: [tool.confirmation, tool.name, reach.untrusted]
    examples:
      fires:
        - { untrusted_inputs: [email], tools: [{ permissions: [move_money], confirmation: always }] }
      quiet:
        - { tools: [{ permissions: [move_money], confirmation: always }] }

  - id: confirmation-only-prompted
    category: ASI09
    severity: medium
    reason: Users are led to expect a confirmation that only the prompt asks for, and that the model can skip.
    remedy: Enforce it in code outside the model.
    over: tool
    when: tool.prompted
    points_at: [tool.confirmation, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [write], confirmation: prompted }] }
      quiet:
        - { tools: [{ permissions: [write], confirmation: always }] }
