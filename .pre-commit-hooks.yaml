- id: countersign
  name: Countersign rules
  description: Reviews what a commit changes in a registry of agent profiles, by the fixed rules alone.
  language: rust
  entry: countersign review --rules-only --base HEAD
  files: ^(profiles/|\.countersign/|(\.github/|docs/)?CODEOWNERS$)
  pass_filenames: false
