# Programs that reach other machines, and database clients.

curl:
  operands: url*
  access: read
  url: --url
  host: -x|--proxy --preproxy --socks5 --socks5-hostname --socks4 --doh-url
  forward: --resolve --connect-to
  method: -X|--request
  data: -d|--data|--data-ascii --data-binary --data-urlencode --json -H|--header -w|--write-out --url-query --variable
  form: -F|--form
  upload: -T|--upload-file
  write: -o|--output -D|--dump-header -c|--cookie-jar --trace --trace-ascii --stderr --output-dir --etag-save --libcurl --hsts --alt-svc
  key: --cacert --capath -E|--cert --key --netrc-file --pubkey --proxy-cacert
  path: --unix-socket
  codefile: -K|--config --request-target --expand-url
  secret: -u|--user -U|--proxy-user --oauth2-bearer --pass
  rooted: -b|--cookie
  text: >-
    --data-raw --form-string -A|--user-agent -e|--referer -m|--max-time --connect-timeout --retry --retry-delay
    --retry-max-time -r|--range -C|--continue-at --limit-rate --max-redirs --max-filesize --proto --noproxy -z
    --interface -Y -y --cert-type --key-type --ciphers --aws-sigv4 --proxy-header --mail-from --mail-rcpt
  switches: -O|--remote-name|--remote-name-all -k|--insecure -L|--location -s|--silent -G|--get -f|--fail
  with:
    -d --data-binary --data-urlencode --data-raw --json -F -T --form-string: {access: write}
    -G: {access: read}
    -O: {cwd: write}
wget:
  operands: url*
  access: read
  cwd: write
  write: -O|--output-document -o|--output-file -a|--append-output -P|--directory-prefix --save-cookies
  read: --post-file --body-file --load-cookies
  codefile: -i|--input-file
  key: --ca-certificate --certificate --private-key
  method: --method
  setting: -e|--execute
  secret: --password --http-password
  text: >-
    --post-data --body-data --header -U|--user-agent --user --http-user -t|--tries -T|--timeout -w|--wait -l|--level
    -A|--accept -R|--reject --referer --limit-rate -D|--domains -X -I
  with: {-O -P --spider: {cwd: none}, --post-data --post-file --body-data --body-file: {access: write}}
http https xh:
  operands: url item*
  write: -o|--output
  secret: -a|--auth
  link: --proxy
  text: -A|--auth-type -p|--print --timeout --session
  commands:
    GET HEAD get head: {access: read}
    POST PUT PATCH post put patch: {access: write}
    DELETE delete: {access: delete}
lynx w3m links: {operands: url*, access: read, long: true}
aria2c: {operands: url*, access: read, cwd: write, chdir: -d|--dir, write: -o|--out, text: -x -s -j}
ssh autossh mosh:
  operands: host line*
  wrapper: true
  remote: true
  stdin: shell
  port: -p
  key: -i -F
  write: -E
  host: -J
  forward: -L -R -W
  setting: -o
  text: -l -b -c -D -e -m -M -O -Q -S -w -B
  switches: -4 -6 -A -a -C -f -G -g -K -k -M -N -n -q -s -T -t -V -v -X -x -Y -y
scp:
  operands: read* into
  remote: true
  key: -i -F
  host: -J
  setting: -o
  shell: -S
  text: -P -c -l
  with: {-r: {recursive: true}}
sftp ftp lftp: {operands: host text*, key: -i -F, setting: -o, text: -P -u, codefile: -b, code: -e -c, stdin: code}
rsync:
  operands: read* into
  remote: true
  shell: -e|--rsh --rsync-path
  read: --exclude-from --include-from --link-dest --compare-dest
  codefile: --files-from
  write: --log-file --backup-dir -T|--temp-dir
  key: --password-file
  text: --exclude --include -f|--filter --chmod --chown --bwlimit --timeout --port --max-size --min-size --suffix --info --out-format -B
  switches: -r|--recursive -a|--archive -n|--dry-run --delete|--del|--delete-after|--delete-before|--delete-during|--delete-excluded --remove-source-files
  with:
    -r -a: {recursive: true}
    --delete: {mirrors: true}
    -R --relative: {nests: true}
    --remove-source-files: {operands: move* into}
rclone:
  operands: path*
  recursive: true
  remote: true
  text: --exclude --include --transfers
  key: --config
  commands:
    copy copyto: {operands: read* into}
    sync: {operands: read* into, mirrors: true}
    move moveto: {operands: move* into}
    ls lsd lsl lsf cat size check: {operands: read*}
    delete purge: {operands: delete*}
smbclient: {operands: host text*, code: -c|--command, text: -U|--user -W, stdin: code}
sshfs: {operands: path*, remote: true, recursive: true, setting: -o, text: -p}
ssh-keygen: {operands: key*, default: ~/.ssh, path: -f, key: -s, text: -t -b -C -R -F -E -m -I -n -V -a -O -Y, secret: -N -P, with: {-f: {default: "-"}}}
ssh-add: {operands: key*}
ssh-copy-id: {operands: host*, key: -i, port: -p, setting: -o}
ssh-keyscan: {operands: host*, access: read, port: -p, text: -t -T, read: -f}
ping ping6 traceroute traceroute6 tracepath mtr whois: {operands: host*, access: read, text: -c -i -W -w -s -t -I -m -p -l -Q -M}
dig nslookup host: {operands: host*, access: read, text: -t -p -c, host: -x, read: -f}
nc ncat netcat telnet: {operands: host port*, text: -w -p -s -i -q -X, host: -x, shell: -e -c|--sh-exec --exec, with: {-l: {operands: text*}, -U: {operands: path*}}}
nmap masscan: {operands: host*, long: true, text: -p --script, read: -iL, write: -oN -oX -oG -oA}
socat: {operands: code*}
ab wrk hey siege: {operands: url*, text: -n -c -t -d -H -m -T, read: -p -s -D}
grpcurl: {operands: host text*, long: true, text: -d -H, read: -proto -import-path, key: -cacert -cert -key}
mail mailx sendmail mutt: {operands: address*, text: -s -r -f, address: -c -b, read: -a -A|--attach}
openssl:
  operands: rooted*
  long: true
  read: -in -config -extfile
  key: -key -inkey -CAfile -CA -CAkey -cert -signkey
  write: -out -keyout
  host: -connect
  secret: -pass -passin -passout -k
  text: -subj -addext -servername -days -newkey
  commands: {dgst md5 sha1 sha256 sha512 verify: {operands: read*}}
gpg: {write: -o|--output, text: -r|--recipient -u|--local-user, secret: --passphrase, host: --keyserver, with: {-o -d --decrypt --verify --import --dearmor --show-keys: {access: read}}}

psql pgcli:
  operands: database text*
  dialect: postgres
  stdin: sql
  sql: -c|--command
  codefile: -f|--file
  database: -d|--dbname
  host: -h|--host
  port: -p|--port
  output: -o|--output
  write: -L|--log-file
  text: -U|--username -v|--set|--variable -F|--field-separator -P|--pset -R -T
pg_dump pg_dumpall:
  operands: database*
  access: read
  tables: read
  table: -t|--table
  database: -d|--dbname -n|--schema
  host: -h|--host
  port: -p|--port
  write: -f|--file
  text: -U|--username -F|--format -j|--jobs -Z -T|--exclude-table -N|--exclude-schema -E
  with: {-t: {tables: none}}
pg_restore:
  operands: read*
  tables: unknown
  write: -f|--file
  database: -d|--dbname
  host: -h|--host
  text: -p|--port -U|--username -F|--format -j|--jobs
  with: {-l --list: {tables: none}}
createdb: {operands: database text*, access: write, host: -h|--host, text: -p|--port -U|--username -O|--owner -E, database: -T|--template}
dropdb: {operands: database*, access: delete, tables: delete, host: -h|--host, text: -p|--port -U|--username}
vacuumdb reindexdb clusterdb pgbench: {operands: database*, access: write, host: -h|--host, database: -d|--dbname, text: -p|--port -U|--username -j|--jobs -c -T -s -t, codefile: --file}
pg_isready: {operands: text*, access: read, host: -h|--host, database: -d|--dbname, text: -p|--port -U|--username -t}
mysql mariadb mycli:
  operands: database*
  dialect: mysql
  stdin: sql
  sql: -e|--execute --init-command
  shell: --pager
  write: --tee
  attached: -p --password --pager
  database: -D|--database
  host: -h|--host
  port: -P|--port
  path: -S|--socket
  key: --defaults-file --defaults-extra-file --ssl-ca --ssl-cert --ssl-key
  text: -u|--user
  secret: -p|--password
mysqlimport mariadb-import: {operands: database read*, access: write, tables: unknown, host: -h|--host, text: -u|--user -P, secret: -p|--password, attached: -p --password}
mysqlshow mysqlcheck: {operands: database text*, access: read, host: -h|--host, text: -u|--user -P, secret: -p|--password, attached: -p --password}
mysqldump mariadb-dump mysqlpump:
  operands: database table*
  access: read
  tables: read
  host: -h|--host
  write: -r|--result-file
  text: -u|--user -P|--port -w|--where --ignore-table
  secret: -p|--password
  attached: -p --password
  switches: -B|--databases
  with: {-B: {operands: database*}}
mysqladmin: {operands: text*, host: -h|--host, text: -u|--user -P, secret: -p|--password, attached: -p --password, commands: {drop: {operands: database*, access: delete, tables: delete}}}
sqlite litecli: {operands: store sql*, dialect: sqlite, stdin: sql, long: true, sql: -cmd, codefile: -init, text: -separator -nullvalue -newline}
duckdb: {operands: store sql*, dialect: duckdb, stdin: sql, long: true, sql: -c -s -cmd, codefile: -init -f, text: -separator -nullvalue}
sqlcmd: {operands: text*, dialect: tsql, stdin: sql, sql: -Q -q, codefile: -i, host: -S, database: -d, write: -o, text: -U, secret: -P}
snowsql: {operands: text*, dialect: snowflake, stdin: sql, sql: -q|--query, codefile: -f|--filename, database: -d|--dbname -s|--schemaname, text: -a -u -w -r -c -o}
clickhouse-client: {operands: text*, dialect: clickhouse, stdin: sql, sql: -q|--query, codefile: --queries-file, host: -h|--host, database: -d|--database, text: -u|--user --port, secret: --password}
clickhouse: {commands: {client local: {dialect: clickhouse, stdin: sql, sql: -q|--query, codefile: --queries-file, host: -h|--host, database: -d|--database}}}
trino presto: {dialect: trino, stdin: sql, sql: --execute, codefile: -f|--file, host: --server, database: --catalog --schema}
spark-sql hive beeline: {dialect: spark, stdin: sql, sql: -e, codefile: -f, host: -u, database: --database}
cockroach: {host: --host --url, database: -d|--database, commands: {sql: {dialect: postgres, stdin: sql, sql: -e|--execute, codefile: -f|--file}}}
snow: {commands: {sql: {dialect: snowflake, stdin: sql, sql: -q|--query, codefile: -f|--filename, database: --database --schema}}}
usql: {dialect: any, stdin: sql, sql: -c|--command, codefile: -f|--file}
sqlplus: {long: true, dialect: oracle, stdin: sql}
bq:
  operands: rooted*
  text: --project_id --location --format -n|--max_rows
  commands:
    query: {operands: sql*, dialect: bigquery, stdin: sql, table: --destination_table}
    rm: {operands: table*, access: delete}
    head: {operands: table*, access: read}
    load: {operands: table rooted*, access: write}
    cp extract mk update: {operands: table*}
redis-cli valkey-cli: {operands: text*, stop: true, host: -h -u, port: -p, text: -n --user --pattern, secret: -a|--pass, write: --rdb, codefile: --eval}
mongo mongosh: {operands: database codefile*, stdin: code, code: --eval, codefile: -f|--file, host: --host, text: --port -u|--username, secret: -p|--password}
mongodump mongoexport: {operands: database*, access: read, tables: read, database: -d|--db --uri, host: -h|--host, write: -o|--out}
