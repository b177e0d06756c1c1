# The shell's own commands, wrappers, interpreters, and programs that take no files.

# Not a program: the variables that tell later programs what to touch or run.
$environment:
  shell: >-
    GIT_SSH_COMMAND= GIT_SSH= GIT_EDITOR= GIT_SEQUENCE_EDITOR= GIT_PAGER= GIT_EXTERNAL_DIFF= GIT_ASKPASS=
    SSH_ASKPASS= PAGER= MANPAGER= EDITOR= VISUAL= PROMPT_COMMAND= RSYNC_RSH=
  codefile: LD_PRELOAD= LD_AUDIT= DYLD_INSERT_LIBRARIES= BASH_ENV= PERL5OPT= LESSOPEN= GIT_CONFIG_COUNT= GIT_CONFIG_PARAMETERS= GIT_EXEC_PATH= TF_CLI_ARGS= TF_CLI_ARGS_apply=
  code: PS0= PS1= PS2= PS4= NODE_OPTIONS=
  key: KUBECONFIG= GOOGLE_APPLICATION_CREDENTIALS= AWS_SHARED_CREDENTIALS_FILE= AWS_CONFIG_FILE= PGPASSFILE= PGSERVICEFILE= PGSSLKEY= SSL_CERT_FILE= CURL_CA_BUNDLE= REQUESTS_CA_BUNDLE=
  path: GIT_DIR= GIT_WORK_TREE= DESTDIR= PGDATA=
  host: PGHOST= MYSQL_HOST= DOCKER_HOST= VAULT_ADDR= http_proxy= https_proxy= HTTP_PROXY= HTTPS_PROXY= ALL_PROXY= all_proxy= PGHOSTADDR= GH_HOST=
  database: PGDATABASE=

# builtins.py follows what these do to the shell.
cd pushd popd export declare typeset local readonly unset shift let alias eval getopts trap: {operands: text*}
set: {operands: text*, text: -o}
read: {operands: text*, text: -a -d -i -n -N -p -t -u}
mapfile readarray: {operands: text*, text: -d -n -O -s -u -c -C}
hash: {operands: text*, code: -p}
enable: {operands: text*, code: -f}
compgen complete: {operands: text*, shell: -C, code: -F -W}
bind: {operands: text*, code: -x}
history: {operands: text*, with: {-w -a: {operands: write*}, -r -n: {operands: read*}}}
fc: {operands: text*, code: -e -s}
source .: {operands: script*}

echo: {operands: text*, opaque: true, prints: echo}
printf: {operands: text*, text: -v, stop: true, prints: printf}
pwd: {operands: text*, prints: folder}
date gdate: {operands: text*, text: -d|--date -s|--set -v, read: -r|--reference -f|--file, attached: -I, prints: date}
basename: {operands: text*, text: -s|--suffix, prints: basename, with: {-s -a: {prints: unknown}}}
dirname: {operands: text*, prints: dirname}
which: {operands: text*, prints: program}
whoami id nproc uname arch hostname logname uuidgen pgrep pidof tty: {operands: text*, opaque: true, prints: word}
seq: {operands: text*, text: -s|--separator -f|--format, prints: word, with: {-s -f: {prints: unknown}}}
"true false : sleep exit return break continue wait shopt umask ulimit unalias clear disown sync":
  {operands: text*, opaque: true, prints: nothing}
? >-
  yes expr cal ncal factor numfmt printenv locale type whereis whatis apropos help jobs fg bg
  ps top htop pstree free vmstat iostat uptime w users groups kill killall renice
  lscpu lsblk lsusb lspci lsmod blkid ipcs tput stty reset getconf sw_vers lsb_release nvidia-smi
  ifconfig netstat ss route arp pbcopy pbpaste xsel envsubst getent dirs colrm
  shutdown reboot halt poweroff passwd userdel groupadd service
: {operands: text*, opaque: true}
bc: {operands: read*, text: -e}
dc: {operands: read*, code: -e|--expression, read: -f|--file}
who: {operands: rooted*, access: read}
last logger say: {operands: text*, read: -f|--file, host: --server}
dmesg pkill: {operands: text*, read: -F}
useradd usermod: {operands: text*, write: -d|--home|--home-dir -b|--base-dir, read: -k|--skel, secret: -p|--password, text: -c|--comment}
visudo: {operands: text*, path: -f|--file, uses: /etc/sudoers}
man info tldr: {operands: rooted*, access: read, shell: -P|--pager}
lsof fuser: {operands: rooted*, access: read}
xclip: {operands: read*, long: true, text: -selection -sel -t}
systemctl launchctl:
  operands: rooted*
  host: -H|--host
  text: -t|--type -p|--property -n|--lines --state
  commands: {start stop restart reload enable disable status mask: }
journalctl: {operands: text*, read: --file -D|--directory, text: -u|--unit -S|--since -U|--until -g|--grep -n -p -o}
sysctl: {operands: rooted*, access: read}
crontab: {operands: codefile, text: -u, stdin: code}
at batch: {operands: text*, codefile: -f, stdin: shell}

# Wrappers
sudo doas pkexec run0:
  operands: command*
  wrapper: true
  text: -u|--user -g|--group -p|--prompt -C|--close-from -h|--host -r -t -T -U
  chdir: -D|--chdir
  switches: -E|--preserve-env -H|--set-home -n|--non-interactive -S|--stdin -b -k -K -v -l|--list -A -P -i|--login -s|--shell -e|--edit
  with: {-e: {operands: edit*}, -i -s: {stdin: shell}, -l: {operands: text*}}
sudoedit: {operands: edit*}
su runuser: {operands: text*, wrapper: true, shell: -c|--command, text: -s|--shell -g -u, stdin: shell, with: {-u: {operands: command*}}}
env:
  operands: command*
  wrapper: true
  text: -u|--unset
  chdir: -C|--chdir
  splice: -S|--split-string
  switches: -i|--ignore-environment -0|--null -v
command: {operands: command*, wrapper: true, switches: -p -v|-V, with: {-v: {operands: text*, prints: program}}}
exec: {operands: command*, wrapper: true, text: -a, switches: -c -l}
time: {operands: command*, wrapper: true, text: -f|--format, write: -o|--output, switches: -p -v|--verbose -l -a}
builtin nohup setsid tini dumb-init unbuffer chronic caffeinate busybox toybox fakeroot proxychains torsocks noglob xvfb-run winpty:
  {operands: command*, wrapper: true}
nice ionice stdbuf: {operands: command*, wrapper: true, text: -n|--adjustment -c|--class -i|--input -o|--output -e|--error}
timeout gtimeout:
  operands: text command*
  wrapper: true
  text: -s|--signal -k|--kill-after
  switches: --preserve-status --foreground -v|--verbose
taskset chrt gosu su-exec: {operands: text command*, wrapper: true, switches: -c -f -r -b -i}
flock: {operands: write command*, wrapper: true, shell: -c|--command, text: -w|--timeout -E, switches: -n|--nonblock -x -s -u -o}
chroot: {operands: path command*, wrapper: true}
nsenter unshare: {operands: command*, wrapper: true, text: -t|--target}
strace ltrace valgrind: {operands: command*, wrapper: true, text: -e -p -s -u, write: -o, switches: -f -c -t -T}
sshpass: {operands: command*, wrapper: true, secret: -p, key: -f, switches: -e}
watch: {operands: line*, wrapper: true, text: -n|--interval, switches: -d|--differences -t -b -e -g -c -x|--exec, with: {-x: {operands: command*}}}
entr: {operands: command*, wrapper: true, switches: -c -d -p -r -s, with: {-s: {operands: line*}}}
hyperfine concurrently: {operands: shell*, text: -w|--warmup -r|--runs -n, shell: -p|--prepare}
script: {operands: write command*, shell: -c|--command, switches: -q -e -f -a}
screen: {operands: command*, text: -S -p -t -r -x, code: -X, switches: -d -m -D -L -ls -list}
tmux:
  operands: text*
  text: -t -s -n -L -F -x -y
  chdir: -c
  read: -f
  commands:
    new-session|new new-window|neww split-window|splitw run-shell|run respawn-pane pipe-pane: {operands: line*, switches: -d -h -v -A -P -b}
    send-keys|send if-shell|if: {operands: code*}
    source-file|source: {operands: read*}
xargs gxargs:
  reader: xargs
  operands: command*
  wrapper: true
  text: -I -J -i|--replace -n|--max-args -P|--max-procs -L -d|--delimiter -s|--max-chars -E -R -S
  read: -a|--arg-file
  switches: -0|--null -r|--no-run-if-empty -t|--verbose -p|--interactive -x -o -l -e
  attached: -i -l -e
parallel:
  reader: parallel
  operands: command*
  wrapper: true
  text: -j|--jobs -P -n -N -L --colsep --delay --timeout
  host: -S|--sshlogin
  read: -a|--arg-file
  switches: -0|--null -k|--keep-order -X -m -q -u --bar --eta --gnu
systemd-run setpriv prlimit numactl firejail: {operands: command*, wrapper: true, text: -p|--property -u|--unit, switches: --user --scope --wait --pty}
sg: {operands: text line*, wrapper: true, shell: -c}
nix-shell: {operands: rooted*, shell: --run|--command}
vagrant: {operands: rooted*, shell: -c|--command, commands: {up halt destroy ssh: }}
cross-env: {operands: command*, wrapper: true}
dotenv: {operands: command*, wrapper: true, key: -e -f, commands: {run: }}
direnv aws-vault: {operands: text*, commands: {exec: {operands: text command*, wrapper: true}}}
doppler op infisical mise asdf pyenv rbenv:
  operands: text*
  commands: {run exec: {operands: command*, wrapper: true, text: -p|--project -c|--config --env, key: --env-file}}

# Interpreters
sh bash rbash zsh dash ksh mksh ash yash fish csh tcsh:
  operands: script*
  stdin: shell
  wrapper: true
  text: -o -O
  read: --rcfile --init-file
  switches: -c -s -e -u -x -l|--login -i -n -v -f -a --norc --noprofile --posix
  with: {-c: {operands: shell text*, stop: true}, -s: {operands: guess*}, -n: {operands: read*, stdin: none}}
python pypy ipython:
  operands: script*
  stdin: code
  code: -c
  text: -W -X
  module: -m
  switches: -u -B -E -I -O -s -S -q -v -i -b -V|--version
  with: {-m: {operands: module*}, -c: {operands: guess*, stop: true}}
node nodejs tsx ts-node:
  operands: script*
  stdin: code
  code: -e|--eval -p|--print
  import: -r|--require --import --loader
  key: --env-file
  switches: --test --watch --inspect -c|--check
perl ruby:
  operands: script*
  stdin: code
  code: -e -E
  text: -I -r
  import: -M
  switches: -n -p -l -a -w -i -c -F -0
  attached: -i -M -F -0
  with: {-e -E: {operands: read*}, -i&-e -i&-E: {operands: edit*}}
php: {operands: script*, stdin: code, code: -r -R -B, text: -d -S, read: -c -t, switches: -l -f}
lua luajit rscript r julia osascript groovy scala elixir swift octave: {operands: script*, stdin: code, code: -e|--eval -E}
expect tclsh gdb lldb nu xonsh elvish guile racket irb jshell: {stdin: code, code: -c -e -ex -o}
timeit: {operands: code*, code: -s|--setup, text: -n -r}
manage.py django-admin flask: {commands: {shell shell_plus: {code: -c|--command, stdin: code}, dbshell: {dialect: any, stdin: sql, sql: -c -e}}}
rails: {commands: {runner|r: {operands: code*}, console|c: {stdin: code}, dbconsole|db: {dialect: any, stdin: sql}}}
powershell pwsh cmd wsl: {operands: code*, stdin: code}
deno bun:
  stdin: code
  code: -e|--eval
  commands: {eval: {operands: code*}, run test install add: {stdin: none}, x: {operands: command*, wrapper: true}}
java: {long: true, read: -jar, text: -cp|-classpath}
