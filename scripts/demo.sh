#!/usr/bin/env bash
# Set up, then train a tiny model on a generated corpus and show what it copies.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=${1:-$root/work/demo}

"$root/scripts/setup.sh"
export PYTHON=$root/.venv/bin/python

"$PYTHON" -m pointer_generator_src.corpora.builtin "$work/corpus"
PRESET=tiny "$root/scripts/xsum.sh" "$work/corpus" "$work"

printf '\nThe model has never seen these names. [Brackets] mark the words that it copied.\n\n'
head -n 4 "$work/corpus/test.document" |
  "$PYTHON" -m pointer_generator_src.cli summarize --model "$work/model" --lines --mark |
  awk 'NR == FNR { document[FNR] = $0; next } { print "  " document[FNR] "\n  => " $0 "\n" }' \
    "$work/corpus/test.document" -

paste "$work/summaries.txt" "$work/corpus/test.names" | awk -F '\t' '
  {
    sub(/\.$/, "", $1)
    for (i = 2; i <= NF; i++) { total++; exact += index(" " $1 " ", " " $i " ") > 0 }
  }
  END { printf "%d of %d unseen names and figures came out exactly (%.1f%%).\n", exact, total, 100 * exact / total }'
printf '\nTry your own text, in a file or in a browser:\n'
printf '  %q summarize --model %q article.txt\n' "$root/.venv/bin/pgsum" "$work/model"
printf '  %q serve --model %q\n' "$root/.venv/bin/pgsum" "$work/model"
