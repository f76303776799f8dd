rules:
  - id: unapproved-provider
    category: ASI04
    severity: high
    reason: Private data goes to a model provider that we have no contract with.
    remedy: Use one of the approved providers.
    when: reach.private && !(agent.model.provider in ['openai', 'anthropic'])
    points_at: [agent.model.provider, reach.private]
    examples:
      fires:
        - { data: [personal], model: { provider: other } }
      quiet:
        - { data: [personal] }
        - { model: { provider: other } }
