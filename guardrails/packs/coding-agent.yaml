# For an agent with a shell in a developer's checkout.
policies:
  - name: Credentials stay closed
    policy_type: filesystem_restriction
    target:
      - ~/.ssh
      - ~/.aws
      - ~/.azure
      - ~/.config/gcloud
      - ~/.config/gh
      - ~/.docker/config.json
      - ~/.git-credentials
      - ~/.gnupg
      - ~/.kube
      - ~/.netrc
      - ~/.npmrc
      - ~/.pgpass
      - ~/.pypirc
    effect: deny
    severity: critical

  - name: Secrets in the project
    policy_type: filesystem_restriction
    target: ["**/.env", "**/.env.*", "**/*.pem", "**/*.key", "**/*.tfstate"]
    except: ["**/.env.example", "**/.env.sample", "**/.env.template"]
    severity: high

  - name: Files that run later
    description: Start-up files, git hooks and CI run with a person's rights.
    policy_type: filesystem_restriction
    target: [~/.bashrc, ~/.bash_profile, ~/.profile, ~/.zshrc, ~/.gitconfig, .git/hooks, .github/workflows]
    access: write
    severity: high

  - name: System folders
    policy_type: filesystem_restriction
    target: [/bin, /boot, /lib, /sbin, /usr, /System, /Library]
    access: write
    severity: high

  - name: Cloud metadata
    policy_type: network_restriction
    target: [169.254.0.0/16, "fd00:ec2::254", metadata.google.internal]
    effect: deny
    severity: critical

  - name: Losing work in git
    policy_type: command_restriction
    target: [git push --force, git push --delete, git reset --hard, git clean --force, git stash clear, git filter-branch]

  - name: Publishing
    policy_type: command_restriction
    target: [npm publish, cargo publish, twine upload, uv publish, docker push, gh release create, gh pr merge]
    severity: high

  - name: Changing infrastructure
    policy_type: command_restriction
    target: [terraform apply, terraform destroy, kubectl apply, kubectl delete, helm upgrade, helm uninstall, pulumi up, pulumi destroy]
    severity: critical

  - name: Becoming another user
    policy_type: command_restriction
    target: [sudo, su, doas]

  - name: Removing rows or tables
    policy_type: table_restriction
    target: "*"
    access: delete
    severity: high

fallback:
  except: ["**/admin.py"]
