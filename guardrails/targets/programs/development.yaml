# Version control, containers, infrastructure, package managers and build tools.

git hub yadm:
  like: git
  operands: revision*
  access: read
  cwd: read
  chdir: -C
  path: --git-dir --work-tree
  setting: -c
  code: --config-env --exec-path
  attached: --exec-path
  text: --namespace
  switches: --no-pager|-P -p|--paginate --bare --no-optional-locks
  commands:
    status ls-tree cat-file blame|annotate rev-list merge-base describe reflog check-ignore shortlog show-ref for-each-ref count-objects fsck name-rev verify-commit verify-tag cherry diff-tree:
      text: -L --format --since --until --author -n --sort
      switches: -C -c
    rev-parse:
      operands: text*
      prints: revision
      with: {--show-toplevel: {prints: folder}, --git-dir --git-path --git-common-dir --absolute-git-dir --show-cdup --sq-quote: {prints: unknown}}
    log show diff whatchanged range-diff: &log
      text: --grep --author --committer --since|--after --until|--before -n|--max-count -S -G --format --pretty --date --diff-filter --skip -U|--unified
      attached: --format --pretty -U --unified
      revision: -L
      write: --output -o|--output-directory
      switches: -C -c
      with: {--no-index: {operands: read*, recursive: true}}
    format-patch: {<<: *log, cwd: write, with: {-o --stdout: {cwd: read}}}
    grep:
      operands: text revision*
      text: -e -A -B -C -m
      read: -f
      switches: -c
      shell: -O|--open-files-in-pager
      with: {-e -f: {operands: revision*}}
    ls-files: {operands: revision*, text: -x|--exclude, switches: -c, prints: files, with: {-s --stage -t -v: {prints: unknown}}}
    add|stage: {operands: pathspec*, cwd: write, switches: -f|--force -A|--all}
    commit:
      operands: pathspec*
      cwd: write
      text: -m|--message --author --date -C|--reuse-message -c --fixup --squash --trailer
      read: -F|--file -t|--template
      switches: -a|--all -n|--no-verify --amend
    rm: {operands: delete*, recursive: true, cwd: write, switches: -f|--force, with: {--cached: {operands: text*}}}
    mv: {operands: move* into, recursive: true, cwd: write}
    restore: {operands: write*, cwd: write, text: -s|--source, switches: -S|--staged -W|--worktree, with: {-S: {operands: text*}, -W: {operands: write*}}}
    checkout: {access: write, cwd: write, text: -b -B --orphan, switches: -f|--force}
    switch: {operands: text*, cwd: write, text: -c|--create -C|--force-create, switches: -f|--force|--discard-changes}
    reset: {cwd: write, switches: --hard --soft --mixed --merge --keep}
    clean: {operands: delete*, default: ., recursive: true, text: -e|--exclude, switches: -f|--force -n|--dry-run -d -x, with: {-n: {operands: read*}}}
    merge cherry-pick revert: {operands: text*, cwd: write, text: -m|--message -s|--strategy -X}
    rebase: {operands: text*, cwd: write, shell: -x|--exec, text: --onto -X, switches: -i|--interactive}
    stash: {access: write, cwd: write, text: -m|--message, commands: {list show: {cwd: read, access: read}, save: {operands: text*}, push pop apply drop clear: }}
    branch:
      operands: ref*
      text: --format --sort --contains -u|--set-upstream-to
      switches: -d|--delete -f|--force -D -m|--move -c -C --show-current
      with: {-l --list --merged --no-merged --points-at: {operands: text*}, -D: {implies: -d -f}, -d&-f: {implies: -D}, --show-current: {prints: word}}
    tag: {operands: ref*, text: -m|--message --sort --format, read: -F|--file, switches: -d|--delete -f|--force -l|--list, with: {-l --contains --points-at --merged -v -n: {operands: text*}}}
    push|send-pack:
      operands: repository text*
      access: write
      text: -o|--push-option
      repository: --repo
      shell: --receive-pack|--exec
      switches: -f|--force -d|--delete -u|--set-upstream -n|--dry-run --force-with-lease --mirror --no-verify --tags --all
      prefixes: {"+": -f, ":": -d}
      with: {--force-with-lease --mirror: {implies: -f}}
    fetch: &fetch {operands: repository text*, cwd: write, text: --depth, shell: --upload-pack, switches: -f|--force}
    ls-remote: {<<: *fetch, cwd: read}
    pull: {operands: repository text*, cwd: write, text: --depth -X, shell: --upload-pack, switches: -f|--force -r|--rebase}
    clone:
      operands: repository write*
      default: ./
      text: -b|--branch --depth -o|--origin --filter -j
      shell: -u|--upload-pack
      write: --separate-git-dir
    init: {operands: write*, default: ., text: -b|--initial-branch}
    remote: {operands: text*, commands: {add set-url: {operands: text repository*, cwd: write}, remove|rm rename prune update: {cwd: write}, show get-url: }}
    config: {operands: configuration*, path: -f|--file, with: {--unset --unset-all --remove-section --rename-section: {cwd: write}}}
    apply am: {operands: read*, cwd: write, stdin: patch, strip: -p, chdir: --directory, with: {--check --stat: {cwd: read}}}
    checkout-index: {cwd: write, fill: --prefix}
    bundle: {commands: {create: {operands: write text*}}}
    archive: {write: -o|--output, repository: --remote, text: --format --prefix}
    worktree: {text: -b -B, commands: {add: {operands: write text*}, remove: {operands: delete*, recursive: true}, list prune: }}
    submodule: {cwd: write, commands: {foreach: {operands: line*, switches: --recursive}, add: {operands: repository write}, status: {cwd: read}, update: }}
    bisect: {operands: text*, cwd: write, commands: {run: {operands: command*}}}
    filter-branch filter-repo: {cwd: write, shell: --tree-filter --index-filter --msg-filter --env-filter --commit-filter}
    lfs: {commands: {push fetch pull: {operands: repository text*}}}
    difftool mergetool: {shell: -x|--extcmd}
    gc prune update-ref notes: {operands: text*, cwd: write, text: -m}
gh: &forge
  contacts: github.com
  operands: text*
  text: -R|--repo -t|--title -b|--body -B|--base -H|--head -l|--label -q|--jq --json --template -n|--notes -S|--search -c|--comment -d|--description
  read: -F|--body-file --notes-file --input
  host: --hostname
  write: -D|--dir -O|--output
  commands:
    api: {operands: link*, form: -F|--field, text: -f|--raw-field -H|--header -X|--method}
    gist: {commands: {create|new: {operands: read*}, edit: {read: -a|--add}}}
    release: {commands: {create upload: {operands: text read*}, download: {cwd: write, with: {-D -O: {cwd: none}}}}}
    pr: {switches: -d|--draft|--delete-branch -c, commands: {checkout|co: {cwd: write}, create merge close view list: }}
    secret variable: {read: -f|--env-file}
    repo: {commands: {clone: {operands: repository write*, default: ./}}}
    alias: {commands: {set: {operands: text code*}}}
    issue run workflow auth search label:
glab: {<<: *forge, contacts: gitlab.com}
svn hg: {text: -m|--message -r, commands: {commit|ci checkout|co update|up: }}

docker podman nerdctl:
  like: docker
  operands: text*
  host: -H|--host
  text: -c|--context -l|--log-level --format --filter --since --until --tail
  key: --config --tlscacert --tlscert --tlskey
  commands:
    run create: &run
      operands: pulled command*
      contained: true
      stop: true
      mount: -v|--volume --mount --device
      key: --env-file
      write: --cidfile
      splice: --entrypoint
      forward: --add-host
      variable: -e|--env
      text: >-
        -p|--publish -w|--workdir -u|--user --name --network|--net -h|--hostname -l|--label -m|--memory
        --cpus --platform --restart --cap-add --cap-drop --gpus --pull --tmpfs --link --expose
        --security-opt --shm-size --ulimit --pid --ipc --dns --log-driver --log-opt --health-cmd --volumes-from
      switches: -i|--interactive -t|--tty -d|--detach --rm --privileged --init -P --read-only -q -T --no-deps --build --service-ports
    exec: &exec
      operands: text command*
      contained: true
      stop: true
      key: --env-file
      text: -e|--env -w|--workdir -u|--user --index
      switches: -i|--interactive -t|--tty -d|--detach --privileged -T|--no-TTY
    build: &build
      operands: read*
      recursive: true
      read: -f|--file
      mount: --secret
      rooted: --ssh --build-context
      setting: -o|--output
      image: -t|--tag
      text: --build-arg --target --platform --label --network --progress --cache-from --cache-to --builder
    cp: &cp {operands: read* into, recursive: true, contained: true}
    save export: {write: -o|--output}
    load import: {operands: read*, read: -i|--input}
    login: {operands: host*, text: -u|--username, secret: -p|--password}
    push: {operands: image*, access: write}
    pull: {operands: image*, access: read, text: --platform}
    rm rmi: {switches: -f|--force -v|--volumes}
    buildx: {commands: {build: *build}}
    container:
      commands:
        run: {<<: *run, means: run}
        exec: {<<: *exec, means: exec}
        cp: *cp
        rm|remove: {means: rm, switches: -f|--force}
        kill: {means: kill}
        stop: {means: stop}
        prune:
    image: {commands: {rm|remove: {means: rmi, switches: -f|--force}, push: {operands: image*, means: push}, build: *build, prune: }}
    manifest: {operands: pulled*}
    stack: {read: -c|--compose-file}
    system volume network: {switches: -a|--all -f|--force, setting: -o|--opt, commands: {prune rm|remove: }}
    secret config: {commands: {create: {operands: text read*}}}
    compose: &compose
      operands: text*
      read: -f|--file
      key: --env-file
      chdir: --project-directory
      text: -p|--project-name --profile
      commands: {run: *run, exec: *exec, cp: *cp, down: {switches: -v|--volumes}, logs rm: {switches: -f}, config: {write: -o|--output}, up: }
docker-compose podman-compose: *compose

kubectl oc kubecolor:
  like: kubectl
  operands: text*
  read: -f|--filename -k|--kustomize --patch-file
  key: --kubeconfig --certificate-authority --client-key --client-certificate --cert --key
  host: -s|--server
  secret: --token --password
  image: --image
  text: >-
    -n|--namespace --context --cluster --user --as --as-group --request-timeout -v|--v -o|--output -l|--selector
    -c|--container --field-selector --sort-by --from-literal -p|--patch --type --replicas --timeout --since --tail --for --grace-period
  switches: -A|--all-namespaces --all --force --insecure-skip-tls-verify
  commands:
    get describe delete apply edit patch replace scale rollout drain cordon label annotate auth config top port-forward:
    create: {given: --from-file --from-env-file, commands: {job cronjob|cj deployment|deploy: {operands: text command*, contained: true, text: --schedule --from}}}
    kustomize: {operands: read*, write: -o|--output}
    logs: {switches: -f|--follow -p|--previous}
    exec run debug: {operands: text command*, contained: true, switches: -i|--stdin -t|--tty -q --rm --command, text: --restart --env}
    cp: *cp
helm:
  operands: rooted*
  access: read
  read: -f|--values
  key: --kubeconfig --ca-file
  given: --set-file
  shell: --post-renderer
  host: --repo
  text: -n|--namespace --kube-context --set --set-string --version --timeout -o|--output
  commands:
    uninstall|delete|del|un install upgrade rollback list|ls template lint show|inspect diff:
    repo: {commands: {add update list remove: }}
    pull|fetch package: {cwd: write, write: -d|--destination, with: {-d: {cwd: none}}}
    registry: {operands: text host*, text: -u|--username, secret: -p|--password}
terraform tofu terragrunt:
  like: terraform
  operands: rooted*
  long: true
  cwd: read
  chdir: -chdir
  read: -var-file
  write: -out -state-out
  path: -state
  guess: -backend-config
  text: -var -target -replace -lock-timeout -parallelism
  commands:
    apply: {with: {-destroy: {means: destroy}}}
    fmt: {operands: write*, default: ., with: {-check: {operands: read*}}}
    console: {stdin: code}
    init: {cwd: write}
    destroy plan validate output show state import workspace:
    run-all run: {commands: {destroy: {means: destroy}, apply: {means: apply, with: {-destroy: {means: destroy}}}}}
    destroy-all: {means: destroy}
pulumi: {operands: text*, chdir: -C|--cwd, text: -s|--stack -m|--message, commands: {up|update destroy|down|dn preview: }}
ansible: {operands: text*, text: -m -u, inventory: -i|--inventory, code: -a|--args, key: --private-key}
ansible-playbook: {operands: read*, inventory: -i|--inventory, data: -e|--extra-vars, text: -l|--limit -t|--tags -u, key: --private-key --vault-password-file}
aws:
  operands: rooted*
  host: --endpoint-url
  key: --ca-bundle
  text: --profile --region --output --query --color --cli-read-timeout --name --names --path --log-group-name --key --prefix --filters --message --description
  switches: --no-cli-pager --debug --no-paginate --no-verify-ssl --no-sign-request
  commands:
    s3:
      text: --exclude --include --acl --storage-class --content-type --cache-control --sse
      with: {--recursive: {recursive: true}}
      commands:
        cp: {operands: read* into}
        mv: {operands: move* into}
        sync: {operands: read* into, recursive: true, spills: true, with: {--delete: {mirrors: true}}}
        ls: {operands: read*}
        rm rb: {operands: delete*}
    ecs: {shell: --command, contained: true}
    s3api: {read: --body, with: {--body: {contacts: s3.amazonaws.com}}}
    athena: {sql: --query-string, dialect: athena}
    rds-data redshift-data: {sql: --sql, dialect: any, database: --database}
    configure: {operands: text*, commands: {get set import export-credentials: {uses: ~/.aws/credentials}}}
    logs iam: {operands: link*}
    ssm: {operands: link*, commands: {send-command: {code: --parameters}}}
gsutil: &buckets
  operands: rooted*
  text: -h -o -x
  switches: -r|-R|--recursive -m -q
  with: {-r: {recursive: true}}
  commands:
    cp: {operands: read* into}
    mv: {operands: move* into, recursive: true}
    rsync: {operands: read* into, spills: true, with: {-d: {mirrors: true}}}
    ls cat du: {operands: read*}
    rm rb: {operands: delete*}
gcloud:
  operands: rooted*
  key: --key-file
  shell: --command
  text: --project --zone --region --account --configuration --format --filter --verbosity --member --role --description
  switches: -q|--quiet
  commands:
    storage: *buckets
    iam: {commands: {service-accounts: {commands: {keys: {commands: {create: {operands: write*}, upload: {operands: read*}}}}}}}
    spanner: {sql: --sql --ddl, dialect: any}
    compute: {commands: {ssh: {operands: text line*, remote: true}, scp: {operands: read* into, remote: true, with: {--recurse: {recursive: true}}}}}
az:
  operands: rooted*
  path: -f|--file
  code: --scripts
  text: -g|--resource-group -n|--name --subscription -o|--output --query --scope --ids
  commands:
    group vm:
    storage:
      commands:
        blob file fs:
          commands:
            upload upload-batch sync: {read: -f|--file -s|--source, contacts: core.windows.net}
            download download-batch: {write: -f|--file --dest, fill: -d|--destination}
    aks container: {shell: -c|--command --exec-command, contained: true}
vault: {operands: item*, long: true, host: -address, commands: {kv read write delete: }}
heroku flyctl fly vercel netlify wrangler doctl eksctl:
  operands: rooted*
  text: -a|--app
  commands:
    deploy apps:
    run: {operands: line*, contained: true}
    ssh: {shell: -C|--command, contained: true}
    d1 pg:psql psql: {dialect: any, stdin: sql, sql: -c|--command, codefile: -f|--file}

npm pnpm: &npm
  launches: true
  operands: rooted*
  access: read
  chdir: --prefix -C|--dir --cwd
  host: --registry
  text: -w|--workspace --filter|-F --tag --loglevel
  switches: -g|--global -D|--save-dev -s|--silent -y|--yes -r|--recursive
  commands:
    install|i|add ci uninstall|remove|rm|un update|up|upgrade: {cwd: write}
    run|run-script: {operands: text guess*, access: unknown, launches: true}
    test|t start build: {operands: guess*, access: unknown}
    exec|x dlx: {operands: command*, wrapper: true, shell: -c|--call, text: -p|--package}
    pkg version link init create pack: {cwd: write}
    publish|pu|pub|publ|publi|publis view audit ls|list outdated:
yarn: {<<: *npm, alone: install}
npx pnpx bunx: {operands: command*, wrapper: true, shell: -c|--call, text: -p|--package, switches: -y|--yes --no-install -q}
pip: &pip
  operands: rooted*
  access: read
  read: -r|--requirement -c|--constraint
  rooted: -e|--editable -f|--find-links
  write: -t|--target --prefix --root -d|--dest -w|--wheel-dir
  host: -i|--index-url --extra-index-url --proxy --trusted-host
  key: --cert
  switches: -U|--upgrade
  commands: {download wheel: {cwd: write}, install uninstall list show freeze: }
uv:
  operands: rooted*
  access: read
  chdir: --directory
  read: --project
  host: --index --index-url --default-index
  key: --env-file
  text: -p|--python --with --group --extra --package --from
  switches: -q|--quiet --frozen --locked --no-sync --no-project --all-extras --dev --no-dev --isolated -m|--module
  commands:
    run: {operands: command*, wrapper: true, stdin: code}
    tool: {commands: {run: {operands: command*, wrapper: true}}}
    pip: *pip
    add remove sync lock: {cwd: write}
    init: {operands: write*, default: ., text: --name --description}
    venv: {operands: write*, default: .venv}
venv virtualenv: {operands: write*, text: -p|--python --prompt}
uvx: {operands: command*, wrapper: true, text: --from --with -p|--python}
poetry pipenv pdm hatch pipx rye pixi bundle conda mamba micromamba:
  operands: rooted*
  access: read
  chdir: -C|--directory
  text: -n|--name -c|--channel --with --group
  read: -f|--file
  commands: {run exec: {operands: command*, wrapper: true}, add remove install update lock: {cwd: write}, publish: }
apt apt-get apt-cache aptitude yum dnf zypper apk pacman brew snap port gem rustup nvm:
  operands: rooted*
  access: read
  text: -o -t
  write: --install-dir --root --installroot
  switches: -y|--yes|--assume-yes
  commands: {install remove|uninstall purge update upgrade: }
composer: {operands: rooted*, access: read, chdir: -d|--working-dir, commands: {install require remove update: {cwd: write}}}
dpkg rpm: {operands: rooted*, access: read, with: {-x --extract: {operands: read fill}, -b --build: {operands: read write}}}
cargo:
  operands: rooted*
  text: -p|--package --features --target --bin --test
  read: --manifest-path
  write: --target-dir --root
  commands: {run|r: {operands: guess*}, build|b test|t check|c add remove fmt clean: {cwd: write}, publish install: }
go:
  operands: rooted*
  access: read
  long: true
  write: -o -coverprofile
  chdir: -C
  shell: -exec -toolexec
  text: -run -bench -tags -ldflags -timeout -count
  commands: {run: {operands: script*}, build mod generate: {cwd: write}, fmt: {cwd: write, access: write}, get: {operands: pulled*, cwd: write}, test vet install list doc: }
make gmake just: {operands: goal*, scriptfile: -f|--file|--makefile, chdir: -C|--directory, code: --eval, text: -j|--jobs, attached: -j --jobs}
mvn gradle gradlew mvnw dotnet: {operands: rooted*, link: -D, text: -P -pl --tests --filter}
cmake ninja meson bazel: {operands: rooted*}
gcc g++ cc clang clang++ cpp rustc javac tsc: {access: read, write: -o --outDir --out-dir -d, text: -D -l -x, read: -I -L, cwd: write, with: {-o --outDir --out-dir -d --noEmit --version: {cwd: none}}}
pytest py.test: {access: read, text: -k -m -p -n -W --tb --maxfail --cov --durations --deselect --ignore, attached: --cov, write: --junitxml|--junit-xml --basetemp --html, read: -c}
jest vitest mocha playwright: {access: read, text: -t|--testNamePattern -g|--grep --reporter, write: --outputFile}
mypy pyright flake8 pylint shellcheck hadolint yamllint bandit: {access: read, text: --exclude --ignore --select --disable -p}
ruff: {access: read, text: --select --ignore --exclude --extend-select, with: {--fix: {access: write}}, commands: {check: , format: {access: write, default: ., with: {--check --diff: {access: read}}}}}
black isort rustfmt: {access: write, text: --exclude -l|--line-length, with: {--check --check-only --diff: {access: read}}}
eslint prettier gofmt clang-format: {access: read, text: --ext --ignore-pattern, with: {--fix --write -w -i: {access: write}}}
twine: {access: read, host: --repository-url, text: -u|--username -r|--repository, secret: -p|--password, commands: {upload check: }}
ffmpeg: {long: true, read: -i, access: write, text: -vf -af -filter_complex -f -c -ss -t}
pandoc: {operands: read*, write: -o|--output, text: -f|--from -t|--to -V -M}
