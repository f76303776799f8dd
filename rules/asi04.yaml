# ASI04: Agentic Supply Chain Vulnerabilities
rules:
  - id: unpinned-tool-with-access
    category: ASI04
    severity: high
    reason: A third-party tool has no fixed version in an agent that holds private data or acts, so its next release gets that access unreviewed.
    remedy: Pin an exact `version`, and review each upgrade.
    over: tool
    when: tool.unpinned && (reach.private || reach.acts)
    points_at: [tool.source.package, tool.source.version, tool.name]
    covers: [unpinned-tool]
    examples:
      fires:
        - { data: [personal], tools: [{ permissions: [read], source: { package: crm } }] }
        - { tools: [{ permissions: [write], confirmation: always, source: { package: crm, version: latest } }] }
      quiet:
        - { data: [personal], tools: [{ permissions: [read], source: { package: crm, version: 1.4.2 } }] }

  - id: unpinned-tool
    category: ASI04
    severity: medium
    reason: A third-party tool has no fixed version, so it can change without review.
    remedy: Pin an exact `version`.
    over: tool
    when: tool.unpinned
    points_at: [tool.source.package, tool.source.version, tool.name]
    examples:
      fires:
        - { tools: [{ permissions: [read], source: { package: wiki, version: ^2.0 } }] }
      quiet:
        - { tools: [{ permissions: [read] }] }
