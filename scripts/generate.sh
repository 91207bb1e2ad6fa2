#!/usr/bin/env bash
# Stage 3: summarize the test documents into WORK/summaries.txt, one line for each.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $# -ge 1 ]] || fail "usage: $0 WORK [FAIRSEQ_INTERACTIVE_FLAGS...]"
open_work_folder "$1"
shift
checkpoint=$(best_checkpoint)
if ! stamp_follows "$work/checkpoints/stamp" "$prepared/stamp" || [[ ! -f $checkpoint ]]; then
  fail "$work holds no model trained on its prepared data; run train.sh WORK first"
fi

settings=(
  --task pointer_generator --source-lang src --target-lang tgt
  --beam "$BEAM" --max-len-a 0 --max-len-b "$MAX_LENGTH" --lenpen "$LENGTH_PENALTY"
  --no-repeat-ngram-size "$NO_REPEAT_NGRAM_SIZE"
  --batch-size "$BATCH_SIZE" --buffer-size $((BATCH_SIZE * 16)) "$@"
)
stamp="$(<"$work/checkpoints/stamp")
$(cksum <"$checkpoint")
${settings[*]}"

if [[ -f $work/summaries.txt ]] && stamp_matches "$work/summaries.stamp" "$stamp"; then
  echo "$work/summaries.txt is up to date"
  exit
fi
rm -f "$work"/{summaries.txt,summaries.stamp,scores.json}

documents=$prepared/bin/test.document
fairseq-interactive "$prepared/bin" --user-dir "$(pgsum user-dir)" --path "$checkpoint" \
  --input "$documents" "${settings[@]}" >"$work/generate.out" 2>"$work/generate.log" ||
  stop_with_log fairseq-interactive "$work/generate.log"
postprocess.py --restored --source "$documents" \
  --target "$work/generate.out" --target-out "$work/summaries.txt"
write_stamp "$work/summaries.stamp" "$stamp"
echo "$(($(wc -l <"$work/summaries.txt"))) summaries are in $work/summaries.txt"
