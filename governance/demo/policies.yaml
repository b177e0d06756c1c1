policies:
  - name: Rewriting shared history
    policy_type: command_restriction
    target: [git push --force, git reset --hard]
    severity: high

  - name: Credentials stay closed
    policy_type: filesystem_restriction
    target: ["~/.ssh", "~/.aws", "**/.env"]
    effect: deny
    severity: critical

roles:
  adjuster: {allow: ["*"]}
  developer: {allow: ["*"], deny: ["propose_*"]}
