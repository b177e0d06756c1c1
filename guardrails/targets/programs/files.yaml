# Programs that work on files and text. docs/shell-and-sql.md describes the format.

# Readers
cat: {operands: read*, prints: stdin, with: {-n -b -v -A -e -t -E -T: {prints: unknown}}}
tac: {operands: read*, text: -s|--separator, prints: lines}
zcat bzcat xzcat zstdcat gzcat zless zmore rev sum cksum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum strings tsort ldd nm objdump readelf size lsattr getfacl identify pdfinfo ffprobe mediainfo:
  operands: read*
md5: {operands: read*, text: -s}
shasum: {operands: read*, text: -a|--algorithm}
less more most bat batcat: {operands: startup*, access: read, text: -p|--pattern -l|--language -r|--line-range -P, write: -o|--log-file}
head: {operands: read*, text: -n|--lines -c|--bytes, prints: lines, with: {-c: {prints: unknown}}}
tail: {operands: read*, text: -n|--lines -c|--bytes -s|--sleep-interval --pid, prints: lines, with: {-c: {prints: unknown}}}
wc: {operands: read*, codefile: --files0-from}
nl: {operands: read*, text: -b -d -f -h -i -l -n -s -v -w}
od: {operands: read*, text: -A -j -N -S -t|--format}
hexdump hd: {operands: read*, text: -e -n -s, read: -f}
xxd: {operands: read write, text: -c -g -l -s -o}
base64 base32: {operands: read*, text: -w|--wrap -b, write: -o}
cut: {operands: read*, text: -d|--delimiter -f|--fields -c|--characters -b|--bytes --output-delimiter}
paste: {operands: read*, text: -d|--delimiters}
column: {operands: read*, text: -s|--separator -c -o|--output-separator -N}
fold fmt pr: {operands: read*, text: -w|--width -l -h}
expand unexpand: {operands: read*, text: -t|--tabs}
sort:
  operands: read*
  text: -k|--key -t|--field-separator -S|--buffer-size --parallel
  write: -o|--output -T|--temporary-directory
  shell: --compress-program
  codefile: --files0-from
  prints: lines
uniq: {operands: read write, text: -f -s -w, prints: lines, with: {-c --count: {prints: unknown}}}
shuf: {operands: read*, text: -n|--head-count -i|--input-range, write: -o|--output, prints: lines, with: {-e -i: {operands: text*, prints: unknown}}}
comm cmp: {operands: read*, text: --output-delimiter}
join: {operands: read*, text: -1 -2 -j -a -v -e -o -t}
diff colordiff sdiff diff3:
  operands: read*
  text: -I -x|--exclude -U -C -W|--width -L|--label -F --line-format --old-line-format --new-line-format --unchanged-line-format
  read: -X|--exclude-from --from-file --to-file
  switches: -r|--recursive
  with: {-r: {recursive: true}}
file: {operands: read*, read: -f|--files-from -m, text: -F -e}
stat: {operands: read*, text: -c|--format --printf}
pv: {operands: read*, text: -s|--size -L|--rate-limit -N -i, prints: stdin}
iconv: {operands: read*, text: -f|--from-code -t|--to-code, write: -o|--output}
ls dir vdir exa eza lsd:
  operands: read*
  default: .
  text: -I|--ignore --hide -w|--width --sort --time-style --format --block-size
  switches: -R|--recursive|--tree
  with: {-R: {recursive: true}}
tree: {operands: read*, default: ., recursive: true, text: -L -I -P -H --filelimit --charset, write: -o}
du ncdu dust cloc tokei:
  operands: read*
  default: .
  recursive: true
  text: -d|--max-depth --exclude -B|--block-size -t|--threshold --exclude-dir
df: {operands: read*, text: -t|--type -x -B|--block-size}
readlink: {operands: read*, with: {-f -e -m: {prints: realpath}}}
realpath: {operands: read*, text: --relative-to, prints: realpath, with: {--relative-to: {prints: unknown}}}
namei mountpoint: {operands: read*}
"test [": {reader: test}

# Searching
grep egrep fgrep zgrep zegrep bzgrep xzgrep agrep pcregrep:
  operands: text read*
  text: -e|--regexp -A|--after-context -B|--before-context -C|--context -m|--max-count -d|--directories -D --exclude --exclude-dir --label --binary-files
  read: -f|--file --exclude-from
  name: --include
  switches: -r|-R|--recursive|--dereference-recursive -o|--only-matching -c|--count -n|--line-number -l|--files-with-matches -H -b
  prints: lines
  with:
    -e -f: {operands: read*}
    -r: {recursive: true, default: .}
    -d: {recursive: true}
    -o -c -n -l -L -H -b: {prints: unknown}
rg ag ack:
  operands: text read*
  default: .
  recursive: true
  text: -e|--regexp -A|--after-context -B|--before-context -C|--context -m|--max-count -t|--type -T|--type-not -r|--replace -j|--threads -M|--max-columns -d|--max-depth -E --ignore --ignore-dir --color --sort --type-add --max-filesize -G
  read: -f|--file --ignore-file
  name: -g|--glob --iglob
  shell: --pre
  with: {-e -f --files: {operands: read*}}
find gfind:
  reader: find
  long: true
  text: >-
    -type -xtype -size -perm -user -group -uid -gid -mtime -atime -ctime -mmin -amin -cmin -newermt -newerct -newerat
    -regex -iregex -regextype -lname -ilname -links -inum -mindepth -printf -fstype -used -context
fd fdfind:
  operands: text read*
  default: .
  recursive: true
  text: -e|--extension -t|--type -E|--exclude -d|--max-depth -S|--size --changed-within
  code: -x|--exec -X|--exec-batch
  chdir: --base-directory
locate mlocate plocate: {operands: text*, read: -d|--database}

# Stream editors
sed gsed:
  operands: sed read*
  sed: -e|--expression
  scriptfile: -f|--file
  text: -l|--line-length
  switches: -i|--in-place|-I -n|--quiet|--silent -E|-r|--regexp-extended
  attached: -i -I
  with: {-e -f: {operands: read*}, -i: {operands: sed edit*}, -i&-e -i&-f: {operands: edit*}}
awk gawk mawk nawk:
  operands: awk read*
  awk: -e|--source
  scriptfile: -f|--file -E
  text: -F|--field-separator -v|--assign -i|--include
  with: {-e -f -E: {operands: read*}, -i: {operands: awk edit*}, -i&-e -i&-f: {operands: edit*}}
jq gojq:
  operands: text read*
  read: -f|--from-file -L
  text: --indent
  pair: --arg --argjson
  filepair: --slurpfile --rawfile
  with: {-f: {operands: read*}, --args --jsonargs: {operands: text*}}
yq:
  operands: yq read*
  yq: --expression
  scriptfile: --from-file
  text: -o|--output-format -p|--input-format -I|--indent
  switches: -i|--inplace|--in-place
  with: {-i: {operands: yq edit*}, --expression --from-file: {operands: read*}, -i&--expression -i&--from-file: {operands: edit*}}
  commands: {eval|e eval-all|ea: }
sd: {operands: text text edit*}
tr: {operands: text*, opaque: true}

# Writers
tee: {operands: write*, prints: stdin}
sponge mkfifo: {operands: write*}
touch: {operands: write*, text: -d|--date -t, read: -r|--reference, prints: nothing}
mkdir: {operands: write*, text: -m|--mode, switches: -p|--parents, prints: nothing}
truncate fallocate: {operands: write*, text: -s|--size -l, read: -r|--reference}
mktemp: {operands: write*, write: -p --tmpdir, attached: --tmpdir, text: --suffix, prints: temporary, with: {-t --tmpdir: {operands: text*}}}
cp gcp:
  operands: read* into
  into: -t|--target-directory
  text: -S|--suffix
  switches: -r|-R|--recursive -a|--archive -f|--force -T|--no-target-directory
  prints: nothing
  with: {-r -a: {recursive: true}, -t: {operands: read*}, -T: {spills: true}, --parents: {nests: true}}
mv:
  operands: move* into
  recursive: true
  into: -t|--target-directory
  text: -S|--suffix
  switches: -f|--force -T|--no-target-directory
  prints: nothing
  with: {-t: {operands: move*}, -T: {spills: true}}
ln link:
  operands: read* into
  into: -t|--target-directory
  switches: -s|--symbolic -f|--force
  with: {-t: {operands: read*}}
install:
  operands: read* into
  into: -t|--target-directory
  text: -m|--mode -o|--owner -g|--group
  switches: -d|--directory
  with: {-t: {operands: read*}, -d: {operands: write*}}
rm:
  operands: delete*
  switches: -r|-R|--recursive -f|--force -d|--dir -v|--verbose
  prints: nothing
  with: {-r: {recursive: true}}
rmdir unlink: {operands: delete*}
trash trash-put rimraf srm: {operands: delete*, recursive: true}
shred: {operands: delete*, text: -n|--iterations -s|--size}
chmod:
  operands: text write*
  read: --reference
  switches: -R|--recursive
  with: {-R: {recursive: true}, --reference -x -w -r: {operands: write*}}
chown chgrp chattr chflags:
  operands: text write*
  read: --reference
  switches: -R|--recursive
  with: {-R: {recursive: true}, --reference -i -a: {operands: write*}}
setfacl: {operands: write*, text: -m|--modify -x|--remove, switches: -R|--recursive, with: {-R: {recursive: true}}}
dd: {operands: text*, read: if=, write: of=}
split: {operands: read write, cwd: write, text: -l|--lines -b|--bytes -n|--number -a|--suffix-length -C --additional-suffix, shell: --filter}
csplit: {operands: read text*, cwd: write, write: -f|--prefix, text: -b -n}
rename: {operands: sed move*, sed: -e, with: {-e: {operands: move*}}}
dos2unix unix2dos nano pico code: {operands: edit*}
emacs: {operands: edit*, code: --eval|--execute}
vi vim nvim view ex ed: {operands: startup*, access: write, code: -c --cmd, codefile: -S, stdin: code}
patch:
  operands: edit read
  cwd: write
  stdin: patch
  read: -i|--input
  write: -o|--output -r
  chdir: -d|--directory
  strip: -p|--strip
apply_patch applypatch: {operands: patch*, stdin: patch}

# Archives
tar gtar bsdtar:
  operands: read*
  bundled: true
  recursive: true
  store: -f|--file
  access: read
  base: -C|--directory
  read: -X|--exclude-from
  write: -g|--listed-incremental --index-file
  codefile: -T|--files-from
  text: --exclude --transform --strip-components --owner --group --mode --mtime -b --format -N|--newer
  shell: -I|--use-compress-program --to-command --rsh-command -F|--info-script
  setting: --checkpoint-action
  switches: -c|--create -x|--extract|--get -t|--list -r|--append -u|--update -O|--to-stdout -P|--absolute-names --remove-files --delete
  with:
    -c -r -u --delete: {access: write}
    -t: {operands: text*}
    -x: {operands: write*, cwd: fill, recursive: false}
    -x&-P: {cwd: escape}
    -O: {operands: text*, cwd: none}
    --remove-files: {operands: move*}
zip:
  operands: write read*
  switches: -r|--recurse-paths -m|--move
  secret: -P|--password
  rest: -x|--exclude
  shell: -TT|--unzip-command
  write: -O|--out|--output-file
  with: {-@: {stdin: files}, -r: {recursive: true}, -m: {operands: write move*}}
unzip:
  operands: read write*
  cwd: fill
  fill: -d
  secret: -P
  with: {-d -l -t -p -v -Z: {cwd: none, operands: read text*}, "-:": {cwd: escape}}
zipinfo: {operands: read text*}
gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz compress uncompress lzma:
  operands: edit*
  text: -S|--suffix -T|--threads
  write: -o
  switches: -c|--stdout|--to-stdout -l|--list -t|--test -r|--recursive
  with: {-c -l -t -o: {operands: read*}, -r: {recursive: true}, --rm: {operands: move*}}
cpio:
  operands: fill*
  path: -F|--file
  read: -I
  write: -O
  text: -H|--format -R
  switches: -i|--extract -o|--create -p|--pass-through -t|--list
  with: {-o -p: {stdin: files}, -i: {operands: text*, cwd: escape}, -i&--no-absolute-filenames: {cwd: fill}, -t: {cwd: none}}
7z 7za rar unrar jar ar: {operands: text path*, recursive: true, commands: {x e xf xvf: {operands: read path*, cwd: fill}}}

# Disks
mount: {operands: path*, remote: true, text: -t|--types -o|--options -L -U}
umount mkswap swapon swapoff fdisk parted wipefs mkfs mkfs.ext4 mkfs.xfs mkfs.vfat fsck: {operands: rooted*, access: write}
