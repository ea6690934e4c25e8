# ---- Folding and scrubbing

SCRUB='
function times(pattern, n,   all) { while (n-- > 0) all = all pattern; return all }
# Replaces the value that follows each match of `lead`, which is tested in lower case.
function hide(line, lead, value,   done) {
  while (match(tolower(line), lead)) {
    done = done substr(line, 1, RSTART + RLENGTH - 1)
    line = substr(line, RSTART + RLENGTH)
    if (match(line, "^" value)) { done = done "[redacted]"; line = substr(line, RLENGTH + 1) }
  }
  return done line
}
function scrub(line,   done, word) {
  gsub(/:\/\/[^\/ "]*@/, "://[redacted]@", line)
  gsub(/eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_.-]+|k8s-aws-v1\.[A-Za-z0-9_-]+|K10[0-9a-f]+::[^ "]+/, "[redacted]", line)
  gsub(/-----BEGIN[A-Z ]*PRIVATE KEY-----.*/, "[redacted]", line)
  if (tolower(line) ~ SECRET "|sig|credential|bearer|basic| -u |--user") {
    line = hide(line, "(" SECRET "|signature|[?&]sig|credential)=" QUOTES, VALUE "+")
    line = hide(line, "--[a-z-]*" SECRET " +" QUOTES, VALUE "+")
    line = hide(line, SECRET "\\\\*[\"\047] *[:=] *" QUOTES, VALUE "+")
    line = hide(line, SECRET " *[:=] +" QUOTES, "(" times(VALUE, 16) "+|" VALUE "*[0-9]" VALUE "*" QUOTES "$)")
    line = hide(line, "password: +" QUOTES, VALUE "+" QUOTES "$")
    line = hide(line, "(bearer|authorization: *(basic|token)) +", times(VALUE, 8) "+")
    line = hide(line, " (-u|--user) +" QUOTES "[^ :]+:", VALUE "+")
  }
  while (match(line, /[A-Za-z0-9+\/]+(\.[a-z0-9]+)?/)) {
    word = substr(line, RSTART, RLENGTH)
    done = done substr(line, 1, RSTART - 1)
    line = substr(line, RSTART + RLENGTH)
    if (length(word) == 23 && word ~ /^[a-z0-9]+\./ && index(word, ".") == 7 && word ~ /[0-9]/) word = "[redacted]"
    # Base64 mixes cases and digits far more than a path does.
    else if (length(word) >= 60 && gsub(/[A-Z]/, "&", word) > length(word) / 5) word = "[redacted]"
    done = done word
  }
  return done line
}
BEGIN {
  SECRET = "(token|password|passwd|secret|(secret|access|api|private|certificate)[_-]?key|key-data)"
  QUOTES = "[\\\\\"\047]*"
  VALUE = "[^ \\\\\"\047&]"
}
'

# Of lines that differ only in their numbers, the first and the last stay, each in its place, so a failure and a
# later success keep their order. Lines are then priced, the most useful cheapest.
FOLD='
function shorten(line, most) {
  return length(line) <= most ? line : substr(line, 1, most / 2) " [...] " substr(line, length(line) - most / 2 + 1)
}
function admit(i, free) {
  if (!(i in text) || (i in cost) || (spent > limit && !free)) return 0
  text[i] = shorten(scrub(text[i]), 1000)
  if (!free) spent += length(text[i]) + 1
  cost[i] = free ? 0 : spent
  return 1
}
/-----BEGIN[A-Z ]*PRIVATE KEY-----/ && !/-----END/ { key_lines = 100; next }
key_lines > 0 && /-----END|(^| )[A-Za-z0-9+\/=]+$/ { key_lines = /-----END/ ? 0 : key_lines - 1; next }
/^ *$/ || $0 !~ only { next }
/^-- (Boot|Reboot)/ { split("", count) }
{
  line = $0
  gsub(/\033\[[0-9;?]*[A-Za-z]|\033/, "", line)
  n++
  if (match(line, ENVIRON["PINNED"])) {
    pinned[substr(line, RSTART, RLENGTH < 16 ? RLENGTH : 16)] = n
    if (length(line) > 1000) line = shorten(substr(line, 1, RSTART - 1), 200) shorten(substr(line, RSTART), 780)
  }
  text[n] = shape = shorten(line, 4000)
  status = match(shape, /[ =:"(](20[06]|40[0-9]|410|429|451|50[0-9])([ ",:)]|$)/) ? substr(shape, RSTART + 1, 3) : ""
  gsub(/[0-9][0-9a-f]*/, "", shape)
  gsub(/  +/, " ", shape)
  shape = status shape
  if (++count[shape] > 2) { delete text[last[shape]]; repeats[n] = count[shape] }
  last[shape] = n
}
END {
  for (phrase in pinned) admit(pinned[phrase], 1)
  for (i = n; i > 0 && newest < 8; i--) newest += admit(i)
  for (i in text) {
    line = tolower(text[i])
    if (line ~ /success|succeeded|finished|complete|is ready|joined/) good[i] = 1
    if (line ~ /error|fail|fatal|panic|denied|forbidden|refused|unable|cannot|invalid|timed? ?out|no space|killed|unauthorized|x509/) bad[i] = 1
  }
  # A failure must not outlive the success that cancels it, nor late symptoms crowd out the first errors.
  for (i = n; i > 0 && successes < 12; i--) if (i in good) successes += admit(i)
  for (i = n; i > 0; i--) {
    if (((i in bad) || (i in good)) && admit(i) && ++taken % 3 == 0) {
      while (++early < i) if (((early in bad) || (early in good)) && admit(early)) break
    }
  }
  for (i = n; i > 0; i--) admit(i)
  for (i = 1; i <= n; i++) if (i in cost) {
    print name "\t" cost[i] "\t" text[i]
    if (i in repeats) print name "\t" cost[i] "\t[joinwatch: " repeats[i] " lines like the one above]"
  }
}
'

plain() { tr '\r\t' '\n ' | tr -d '\000-\010\013-\032\034-\037\177'; }

# Turns a log into the records of section $1, keeping only the lines that match $2.
fold_log() {
  plain | awk -v name="$1" -v only="${2:-.}" -v limit="$SECTION_BYTES" "$SCRUB$FOLD"
}

# For the script's own short findings, which are never folded and the last to be cut.
record() {
  plain | awk -v name="$1" "$SCRUB"'NF { line = substr(scrub($0), 1, 700); print name "\t" int((spent += length(line)) / 8) "\t" line }'
}
